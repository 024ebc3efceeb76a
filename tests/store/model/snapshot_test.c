/* How the rows that a poll finds fold, with each other and with events. */
#include <inttypes.h>

#include "tests/support/events.h"

#define ACTOR "/api/v1/actors/a1"
#define JOB "/api/v1/jobs/s"
#define RUN "/api/v1/runs/r"

static const char *actor_row(struct world *world, int64_t at, int window, const char *state,
                             const char *more)
{
    return row_line(world, "actors", at, window,
                    text_of(world, "'actor_id': 'a1', 'state': '%s'%s", state, more));
}

static void poll_actor(struct world *world, int64_t at, int window, const char *state)
{
    given(world, actor_row(world, at, window, state, ""));
}

static int64_t milliseconds_at(int64_t seconds)
{
    return seconds ? time_at(seconds) / MILLISECOND : 0;
}

static void poll_job(struct world *world, int64_t at, const char *status, int64_t start,
                     int64_t end, const char *more)
{
    given(world, row_line(world, "jobs", at, 10,
                          text_of(world,
                                  "'submission_id': 's', 'status': '%s', 'start_time': %" PRId64
                                  ", 'end_time': %" PRId64 "%s",
                                  status, milliseconds_at(start), milliseconds_at(end), more)));
}

static void poll_run(struct world *world, int64_t at, int window, const char *status)
{
    given(world, row_line(world, "runs", at, window,
                          text_of(world, "'id': 'r', 'controller_actor_id': 'a1', 'status': '%s'",
                                  status)));
}

static void a_first_poll_does_not_know_when_anything_happened(void **state)
{
    struct world *world = *state;
    poll_actor(world, 10, FIRST_POLL, "DEAD");
    assert_field(get(world, ACTOR), "status", "DEAD");
    assert_field(get(world, ACTOR), "start_time", "null");
    assert_field(get(world, ACTOR), "end_time", "null");
}

static void later_polls_date_what_they_find(void **state)
{
    struct world *world = *state;
    poll_actor(world, 10, 10, "ALIVE");
    poll_actor(world, 40, 10, "DEAD");
    restart_store(world);
    assert_field(get(world, ACTOR), "timeline.*.status", "ALIVE DEAD");
    assert_field(get(world, ACTOR), "duration_s", "30");
}

static void a_row_that_is_repeated_for_ever_takes_no_more_room(void **state)
{
    struct world *world = *state;
    size_t sizes[2];
    for (int round = 0, at = 10; round < 2; round++) {
        for (int i = 0; i < 30; i++, at += 10)
            poll_actor(world, at, 10, "ALIVE");
        sizes[round] = strlen(sql_column(world, "SELECT history FROM actors"));
    }
    assert_in_range(sizes[1], sizes[0] - 4, sizes[0] + 4);
    assert_field(get(world, "/api/v1/export?history=true&kind=actors"), "*.source_type",
                 "EXPORT_ACTOR");
}

static void a_repeated_row_counts_when_an_older_one_arrives_after_it(void **state)
{
    struct world *world = *state;
    poll_actor(world, 10, 10, "ALIVE");
    poll_actor(world, 30, 10, "ALIVE");
    poll_actor(world, 20, 10, "RESTARTING");
    assert_field(get(world, ACTOR), "status", "ALIVE");
    assert_field(get(world, ACTOR), "timeline.*.status", "ALIVE RESTARTING ALIVE");
}

static void a_row_that_ray_goes_on_listing_still_grows_old(void **state)
{
    struct world *world = *state;
    poll_actor(world, 10, 10, "DEAD");
    poll_actor(world, NOW, FIRST_POLL, "DEAD");
    assert_status(post(world, "/api/v1/prune?retain=10m", ""), 200);
    assert_ids(get(world, "/api/v1/actors"), "");
}

static void a_row_never_takes_a_status_backwards(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    poll_actor(world, 20, 10, "PENDING_CREATION");
    assert_field(get(world, ACTOR), "timeline.*.status", "ALIVE");
}

static void a_row_goes_on_where_the_events_stop(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    poll_actor(world, 20, 10, "DEAD");
    assert_field(get(world, ACTOR), "timeline.*.status", "ALIVE DEAD");
    assert_field(get(world, ACTOR), "inferred", "null");
}

static void a_row_adds_to_an_event_but_does_not_contradict_it(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .more = "'pid': 9");
    given(world, actor_row(world, 20, 10, "ALIVE", ", 'pid': 7, 'call_site': 'main.py'"));
    assert_field(get(world, ACTOR), "pid", "9");
    assert_field(get(world, ACTOR), "call_site", "main.py");
}

static void a_row_counts_the_restarts_that_events_missed(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    given(world, actor_row(world, 20, 10, "ALIVE", ", 'num_restarts': '1'"));
    given(world, actor_row(world, 30, 10, "ALIVE", ", 'num_restarts': '3'"));
    assert_field(get(world, ACTOR), "num_restarts", "3");
}

static void events_have_the_last_word_in_any_order(void **state)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct world *world = *state;
        const char *lines[] = {
            event_line(world, actor, .id = "a1", .state = "ALIVE", .at = 10),
            event_line(world, actor, .id = "a1", .state = "RESTARTING", .at = 20),
            event_line(world, actor, .id = "a1", .state = "ALIVE", .at = 21, .more = "'pid': 9"),
            event_line(world, actor, .id = "a1", .state = "DEAD", .at = 30),
            actor_row(world, 15, FIRST_POLL, "ALIVE", ", 'pid': 7"),
            actor_row(world, 23, 8, "RESTARTING", ", 'pid': 7"),
            actor_row(world, 32, 9, "ALIVE", ", 'pid': 9"),
            actor_row(world, 40, 8, "DEAD", ", 'pid': 9"),
        };
        dice_shuffle(&(struct dice){seed}, SLICE(lines));
        const char *cluster = text_of(world, "c%" PRIu64, seed);
        for (size_t i = 0; i < COUNT(lines); i++)
            assert_field(request(world, "POST",
                                 text_of(world, "/api/v1/events?cluster=%s", cluster),
                                 bytes_of(lines[i])),
                         "errors", "[]");

        const struct reply *actor = get(world, text_of(world, ACTOR "?cluster=%s", cluster));
        assert_field(actor, "timeline.*.status", "ALIVE RESTARTING ALIVE DEAD");
        assert_field(actor, "pid", "9");
        assert_field(actor, "num_restarts", "1");
        assert_time(actor, "start_time", 10);
        assert_time(actor, "end_time", 30);
    }
}

static void a_poll_reopens_what_a_poll_closed_if_it_saw_it_change(void **state)
{
    struct world *world = *state;
    poll_actor(world, 10, 10, "DEAD");
    poll_actor(world, 20, FIRST_POLL, "ALIVE");
    assert_field(get(world, ACTOR), "status", "DEAD");
    poll_actor(world, 30, 10, "ALIVE");
    assert_field(get(world, ACTOR), "timeline.*.status", "DEAD ALIVE");
    assert_field(get(world, ACTOR), "end_time", "null");
}

/* A poller that restarts guesses Ray's clock afresh, to within a second or two. */
static void an_end_counts_even_if_the_poll_before_it_is_stamped_later(void **state)
{
    struct world *world = *state;
    poll_run(world, 21, 10, "RUNNING");
    poll_run(world, 20, FIRST_POLL, "ERRORED");
    assert_field(get(world, RUN), "status", "ERRORED");
}

static void of_two_polled_ends_the_first_stands(void **state)
{
    struct world *world = *state;
    poll_job(world, 30, "SUCCEEDED", 10, 20, ", 'entrypoint': 'true', 'message': 'done'");
    poll_job(world, 40, "FAILED", 0, 35, ", 'entrypoint': 'not found', 'error_type': 'GONE'");

    const struct reply *job = get(world, JOB);
    assert_field(job, "timeline.*.status", "SUCCEEDED");
    assert_field(job, "entrypoint", "true");
    assert_field(job, "error_type", "null");
    assert_time(job, "end_time", 20);
}

static void a_row_that_starts_after_the_end_is_a_new_job(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 20, .start = 10, .end = 20,
                     .more = "'metadata': {'life': 'first'}");
    poll_job(world, 40, "RUNNING", 30, 0, "");
    assert_field(get(world, JOB), "status", "RUNNING");
    assert_field(get(world, JOB), "metadata", "null");
    assert_time(get(world, JOB), "start_time", 30);

    poll_job(world, 50, "SUCCEEDED", 30, 45, "");
    poll_job(world, 60, "SUCCEEDED", 52, 55, "");
    assert_field(get(world, JOB), "timeline.*.status", "FAILED RUNNING SUCCEEDED SUCCEEDED");
    assert_time(get(world, JOB), "start_time", 52);
    assert_time(get(world, JOB), "end_time", 55);
}

static void only_a_change_since_the_evidence_undoes_an_inferred_end(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "INITIALIZING", .at = 10, .actor = "a1");
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20);
    pass_seconds(world, GRACE);

    poll_run(world, 25, 10, "SCHEDULING");
    poll_run(world, 100, FIRST_POLL, "RUNNING");
    poll_run(world, 110, 10, "RUNNING");
    assert_field(get(world, RUN), "status", "ABORTED");
    assert_field(get(world, RUN), "inferred.reported_status", "RUNNING");

    poll_run(world, 120, 10, "RESTARTING");
    assert_field(get(world, RUN), "status", "RESTARTING");
    assert_field(get(world, RUN), "inferred", "null");
}

static void a_polled_end_replaces_an_inferred_one(void **state)
{
    struct world *world = *state;
    poll_run(world, 10, FIRST_POLL, "RUNNING");
    poll_actor(world, 10, FIRST_POLL, "DEAD");
    pass_seconds(world, GRACE);
    assert_field(get(world, RUN), "status", "ABORTED");

    poll_run(world, 100, FIRST_POLL, "FINISHED");
    assert_field(get(world, RUN), "timeline.*.status", "RUNNING FINISHED");
    assert_field(get(world, RUN), "inferred", "null");
}

static void a_process_dies_with_its_node_also_if_it_was_an_actors(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "0e", .state = "DEAD", .at = 20, .end = 20);
    given(world, row_line(world, "processes", 30, FIRST_POLL,
                          "'worker_id': '77', 'node_id': '0e', 'is_alive': true"));
    given(world, row_line(world, "actor_times", 30, FIRST_POLL,
                          "'actorId': 'a1', 'jobId': '01000000', 'state': 'DEAD',"
                          " 'endTime': 1800000020000, 'address': {'workerId': '77'}"));
    pass_seconds(world, GRACE);

    const struct reply *process = get(world, "/api/v1/processes/77");
    assert_field(process, "status", "DEAD");
    assert_field(process, "job_id", "01000000");
    assert_time(process, "end_time", 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_first_poll_does_not_know_when_anything_happened),
        WORLD_TEST(later_polls_date_what_they_find),
        WORLD_TEST(a_row_that_is_repeated_for_ever_takes_no_more_room),
        WORLD_TEST(a_repeated_row_counts_when_an_older_one_arrives_after_it),
        WORLD_TEST(a_row_that_ray_goes_on_listing_still_grows_old),
        WORLD_TEST(a_row_never_takes_a_status_backwards),
        WORLD_TEST(a_row_goes_on_where_the_events_stop),
        WORLD_TEST(a_row_adds_to_an_event_but_does_not_contradict_it),
        WORLD_TEST(a_row_counts_the_restarts_that_events_missed),
        WORLD_TEST(events_have_the_last_word_in_any_order),
        WORLD_TEST(a_poll_reopens_what_a_poll_closed_if_it_saw_it_change),
        WORLD_TEST(an_end_counts_even_if_the_poll_before_it_is_stamped_later),
        WORLD_TEST(of_two_polled_ends_the_first_stands),
        WORLD_TEST(a_row_that_starts_after_the_end_is_a_new_job),
        WORLD_TEST(only_a_change_since_the_evidence_undoes_an_inferred_end),
        WORLD_TEST(a_polled_end_replaces_an_inferred_one),
        WORLD_TEST(a_process_dies_with_its_node_also_if_it_was_an_actors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
