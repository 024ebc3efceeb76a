/* What progress shows of a run: stalls, and the work that was lost. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/events/progress_events.h"
#include "tests/support/events.h"

#define RUN "/api/v1/runs/r"
#define ACTOR(n) "a" #n "000000000000000000000001000000"

static void given_open_run(struct world *world, int64_t start)
{
    assert_status(post(world, "/api/v1/runs",
                       text_of(world, "{'id': 'r', 'start_time': '%s'}", time_text(world, start))),
                  201);
}

static void given_ended_attempt(struct world *world, const char *id, const char *status,
                                int64_t start, int64_t end)
{
    assert_status(post(world, RUN "/attempts",
                       text_of(world,
                               "{'id': '%s', 'status': '%s', 'start_time': '%s', 'end_time': '%s',"
                               " 'resources': [{'GPU': 4}]}",
                               id, status, time_text(world, start), time_text(world, end))),
                  201);
}

/* Each second is its own step. */
static void given_reports(struct world *world, int64_t first, int64_t last, int64_t gap)
{
    SCOPED(buffer) body = {0};
    for (int64_t at = first; at <= last; at += gap)
        buffer_printf(&body, "{'step': %" PRId64 ", 'time': %" PRId64 ", 'metrics': {'x': 1}}\n",
                      at + EPOCH, at + EPOCH);
    assert_status(post(world, RUN "/metrics", buffer_text(&body)), 200);
}

static void given_checkpoint(struct world *world, int64_t at)
{
    assert_status(
        post(world, RUN "/checkpoints",
             text_of(world, "{'path': '/c/%" PRId64 "', 'time': %" PRId64 "}", at, at + EPOCH)),
        201);
}

static const char *figures(struct world *world)
{
    const struct reply *run = get(world, RUN);
    return text_of(world, "stalled %s for %s, lost %s", reply_field(run, "stalled"),
                   reply_field(run, "stalled_s"), reply_field(run, "lost_s"));
}

#define assert_figures(world, expected) assert_string_equal(figures(world), expected)

static void assert_share(struct world *world, const char *field, double expected)
{
    assert_float_equal(strtod(reply_field(get(world, RUN), field), NULL), expected, 1e-6);
}

static void a_run_stalls_by_the_clock_alone_and_recovers_with_its_next_point(void **state)
{
    struct world *world = *state;
    given_open_run(world, NOW - 100);
    assert_figures(world, "stalled null for null, lost null");
    given_reports(world, NOW - 100, NOW, 10);

    pass_seconds(world, STALL_AFTER - 1);
    assert_figures(world, "stalled false for 0, lost 0");
    pass_seconds(world, 1);
    assert_figures(world, "stalled true for 600, lost 0");
    pass_seconds(world, 300);
    assert_share(world, "effective_goodput", 0.1);
    assert_field(get(world, RUN), "goodput", "1");
    assert_field(get(world, RUN), "stalls.*.end_time", "null");
    assert_ids(get(world, "/api/v1/runs?stalled=true&stalled_s.gte=900&effective_goodput.lte=0.11"),
               "r");
    assert_contains(get(world, "/api/v1/runs?format=table")->body.data, "RUNNING (stalled)");
    assert_contains(get(world, "/metrics")->body.data,
                    "runledger_train_run_stalled{cluster=\"default\",ray_train_run_id=\"r\","
                    "ray_train_run_name=\"\"} 1\n");

    given_reports(world, NOW + 900, NOW + 900, 1);
    pass_seconds(world, 100);
    assert_figures(world, "stalled false for 900, lost 0");
    assert_time(get(world, RUN), "stalls.0.start_time", NOW);
    assert_time(get(world, RUN), "stalls.0.end_time", NOW + 900);
    assert_string_equal(
        sql_column(world, "SELECT stalled FROM changes WHERE stalled IS NOT NULL ORDER BY serial"),
        "1 0");
}

static void a_slow_run_has_five_of_its_usual_gaps(void **state)
{
    struct world *world = *state;
    given_open_run(world, NOW - 400000);
    given_reports(world, NOW - 400000, NOW, 1000); /* more gaps than a digest lists */

    pass_seconds(world, 4999);
    assert_figures(world, "stalled false for 0, lost 0");
    pass_seconds(world, 1);
    assert_figures(world, "stalled true for 5000, lost 0");
}

static void a_checkpoint_is_progress_too(void **state)
{
    struct world *world = *state;
    given_open_run(world, 0);
    given_reports(world, 2000, NOW - 1000, 10);
    assert_figures(world, "stalled true for 1000, lost 0");
    given_checkpoint(world, NOW - 500);
    assert_figures(world, "stalled false for 0, lost 0");
}

static void the_time_that_the_server_was_down_is_no_stall(void **state)
{
    struct world *world = *state;
    given_open_run(world, NOW - 100);
    given_reports(world, NOW - 100, NOW, 10);
    stop_store(world);
    pass_seconds(world, 5000);
    restart_store(world);

    pass_seconds(world, STALL_AFTER - 1);
    assert_figures(world, "stalled false for 0, lost 0");
    pass_seconds(world, 1);
    assert_figures(world, "stalled true for 600, lost 0");

    stop_store(world);
    pass_seconds(world, 5000);
    restart_store(world);
    assert_figures(world, "stalled true for 600, lost 0");
}

static void posted_progress_renews_a_lease(void **state)
{
    struct world *world = *state;
    post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 100}");
    pass_seconds(world, 90);
    given_reports(world, NOW + 90, NOW + 90, 1);
    pass_seconds(world, 90);

    assert_field(get(world, RUN), "status", "RUNNING");
}

/* The first attempt saves at 400, hangs from 1000, and fails at 2000. The second saves nothing. */
static void given_part_of_a_troubled_run(struct world *world, char part)
{
    if (part == 'a')
        given_ended_attempt(world, "a1", "ERRORED", 0, 2000);
    else if (part == 'b')
        given_ended_attempt(world, "a2", "ERRORED", 2100, 2300);
    else if (part == 'c')
        given_ended_attempt(world, "a3", "FINISHED", 2400, NOW);
    else if (part == 'd')
        given_checkpoint(world, 400);
    else if (part == 'e')
        given_reports(world, 10, 1000, 90);
    else if (part == 'f')
        given_reports(world, 2410, 2500, 10);
    else
        given_reports(world, 3200 + part - 'g', NOW, 20);
}

static void time_that_is_both_lost_and_stalled_counts_once_in_any_order(void **state)
{
    const char *parts[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct dice dice = {3};
    for (int round = 0; round < 4; round++, dice_shuffle(&dice, parts, COUNT(parts))) {
        struct world *world = another_world(*state);
        given_open_run(world, 0);
        for (size_t i = 0; i < COUNT(parts); i++)
            given_part_of_a_troubled_run(world, *parts[i]);
        assert_status(patch(world, RUN, "{'status': 'FINISHED'}"), 200);

        const struct reply *run = get(world, RUN);
        assert_figures(world, "stalled false for 1700, lost 1800");
        assert_field(run, "running_s", "3400");
        assert_field(run, "lost_gpu_hours", "2");
        assert_field(run, "losses.*.attempt_id", "a1 a2");
        assert_field(run, "attempts.*.lost_s", "1600 200 null");
        assert_field(get(world, "/api/v1/insights/failures"), "lost_gpu_hours", "2");
        assert_field(get(world, "/api/v1/insights/failures"), "groups.*.lost_gpu_hours", "2");
        assert_time(run, "losses.0.start_time", 400);
        assert_field(run, "stalls.*.attempt_id", "a1 a3");
        assert_time(run, "last_progress_time", NOW);
        assert_share(world, "effective_goodput", (3400.0 - 1800 - 700) / 3600);
        assert_field(get(world, "/api/v1/insights/usage"), "lost_gpu_hours", "2");
        assert_field(get(world, "/api/v1/insights/usage"), "effective_goodput", "0.25");
    }
}

static void a_run_with_no_attempts_loses_what_it_had_not_saved(void **state)
{
    struct world *world = *state;
    given_open_run(world, NOW - 100);
    given_checkpoint(world, NOW - 30);
    patch(world, RUN, "{'status': 'ERRORED'}");

    assert_figures(world, "stalled false for 0, lost 30");
    assert_field(get(world, RUN), "losses.*.attempt_id", "null");
}

static const char *lines_of(struct world *world, const struct batch *batch)
{
    SCOPED(buffer) lines = {0};
    progress_events_write(batch, &lines);
    return text_of(world, "%s", buffer_text(&lines));
}

static const char *ray_point(struct world *world, const char *feed, int64_t at)
{
    SCOPED(batch) batch = {0};
    batch_add_points(&batch, &(struct reporter){"default", .actor_id = ACTOR(0), .feed = feed}, "x",
                     &(struct point){at, time_at(at), 1}, 1);
    return lines_of(world, &batch);
}

static const char *ray_checkpoint(struct world *world, struct reporter reporter, const char *folder,
                                  int64_t at, enum checkpoint_source source)
{
    SCOPED(batch) batch = {0};
    const char *path = text_of(world, "%s/checkpoint_2027-01-15_08-00-00.000001", folder);
    reporter.cluster = "default";
    batch_add_checkpoint(&batch, &reporter,
                         &(struct checkpoint){path, at, time_at(at), NULL, source});
    return lines_of(world, &batch);
}

static void given_ray_workers(struct world *world)
{
    assert_status(post(world, RUN "/attempts",
                       text_of(world,
                               "{'id': 'a1', 'start_time': '%s', 'workers': [{'actor_id': '%s'},"
                               " {'actor_id': '%s'}]}",
                               time_text(world, 0), ACTOR(0), ACTOR(1))),
                  201);
}

static void an_actors_progress_finds_its_run_whichever_comes_first(void **state)
{
    struct world *first = *state;
    const char *parts[] = {
        "workers",
        ray_point(first, NULL, 5),
        ray_checkpoint(first, (struct reporter){.actor_id = ACTOR(0)}, "/r", 10,
                       CHECKPOINT_OF_RANK_0),
        ray_checkpoint(first, (struct reporter){.actor_id = ACTOR(1)}, "/r", 11,
                       CHECKPOINT_OF_ANY_RANK),
        ray_checkpoint(first, (struct reporter){.run_id = "r"}, "/copy", 12, CHECKPOINT_LISTED),
    };
    struct dice dice = {5};
    for (int round = 0; round < 6; round++, dice_shuffle(&dice, parts, COUNT(parts))) {
        struct world *world = another_world(first);
        given_open_run(world, 0);
        for (size_t i = 0; i < COUNT(parts); i++) {
            if (*parts[i] == 'w')
                given_ray_workers(world);
            else
                given(world, parts[i]);
        }

        assert_field(get(world, "/api/v1/series?run_id=r"), "items.*.attempt_id", "a1");
        assert_field(get(world, "/api/v1/checkpoints?run_id=r"), "items.*.attempt_id", "a1");
        assert_field(get(world, RUN), "last_checkpoint.step", "10");
        assert_field(get(world, RUN), "last_metrics", "{'x':1}");
        /* It was imported, so its silence shows nothing. */
        assert_figures(world, "stalled false for 0, lost 0");
    }
}

static void given_feed(struct world *world, const char *status, int64_t read_until)
{
    given(world, double_quoted(world, text_of(world,
                                              "{'source_type': 'RUNLEDGER_FEED', 'timestamp': %d,"
                                              " 'cluster': 'default', 'event_data': {'id': 'f',"
                                              " 'status': '%s', 'progress_read_time': '%s'}}\n",
                                              EPOCH, status, time_text(world, read_until))));
}

static void a_silence_is_a_stall_only_as_far_as_its_feed_has_read(void **state)
{
    struct world *world = *state;
    given_open_run(world, 0);
    given_ray_workers(world);
    given(world, ray_point(world, "f", NOW));
    given_feed(world, "ACTIVE", NOW + 10);

    pass_seconds(world, 1000);
    assert_figures(world, "stalled false for 0, lost 0");
    given_feed(world, "ACTIVE", NOW + 1000);
    pass_seconds(world, 15);
    assert_figures(world, "stalled true for 1015, lost 0");
    pass_seconds(world, 2000);
    assert_figures(world, "stalled false for 1000, lost 0");
    patch(world, RUN, "{'status': 'FINISHED'}");
    assert_figures(world, "stalled false for 1000, lost 0");
}

static void a_feed_that_takes_over_from_an_import_shows_a_stall_until_it_stops(void **state)
{
    struct world *world = *state;
    given_open_run(world, 0);
    given_ray_workers(world);
    given(world, ray_point(world, NULL, NOW - 1000));

    given_feed(world, "ACTIVE", NOW);
    assert_figures(world, "stalled true for 1000, lost 0");
    given_feed(world, "STOPPED", NOW);
    assert_figures(world, "stalled false for 1000, lost 0");
}

static void a_stalled_run_names_the_ranks_that_went_quiet_first(void **state)
{
    static const char *const writers[] = {"0&stream=stderr", "1", "2", "0&stream=stdout"};
    struct world *world = *state;
    given_open_run(world, 0);
    given_ray_workers(world);
    given_reports(world, NOW, NOW, 1);
    for (size_t i = 0; i < COUNT(writers); i++) {
        post(world, text_of(world, RUN "/lines?attempt_id=a1&world_rank=%s", writers[i]), "hi\n");
        pass_seconds(world, 1);
    }
    assert_field(get(world, RUN), "quiet_ranks", "null");

    pass_seconds(world, STALL_AFTER);
    assert_field(get(world, RUN), "quiet_ranks.*.world_rank", "1 2 0");
    assert_time(get(world, RUN), "quiet_ranks.0.last_line_time", NOW + 1);
}

static void a_run_whose_transitions_were_not_seen_goes_by_its_attempts(void **state)
{
    struct world *world = *state;
    post(world, "/api/v1/runs",
         text_of(world, "{'id': 'r', 'status': 'FINISHED', 'start_time': '%s', 'end_time': '%s'}",
                 time_text(world, 0), time_text(world, 1000)));
    given_ended_attempt(world, "a1", "ERRORED", 100, 300);
    given_ended_attempt(world, "a2", "FINISHED", 500, 1000);
    assert_field(get(world, RUN), "goodput", "null");

    given_reports(world, 100, 1000, 50);
    assert_field(get(world, RUN), "goodput", "0.7");
    assert_field(get(world, RUN), "restarting_s", "200");
    assert_field(get(world, RUN), "effective_goodput", "0.5");
}

static void a_point_shows_that_an_attempt_ran_although_no_poll_did(void **state)
{
    struct world *world = *state;
    post(world, "/api/v1/runs",
         text_of(world, "{'id': 'r', 'status': 'ERRORED', 'start_time': '%s', 'end_time': '%s'}",
                 time_text(world, 0), time_text(world, 1000)));
    given_attempt(world, .id = "a1", .run = "r", .cluster = "default", .state = "PENDING", .at = 1,
                  .start = 1);
    given_attempt(world, .id = "a1", .run = "r", .cluster = "default", .state = "ERRORED",
                  .at = 1000, .end = 1000);
    given_reports(world, 800, 1000, 50);

    assert_field(get(world, RUN), "running_s", "200");
    assert_figures(world, "stalled false for 0, lost 200");
}

static void a_polled_attempt_runs_from_a_gap_before_its_first_point(void **state)
{
    struct world *world = *state;
    const char *ended = text_of(
        world, "'status': 'FINISHED', 'start_time_ns': %" PRId64 ", 'end_time_ns': %" PRId64,
        time_at(0), time_at(2000));
    given(world, row_line(world, "runs", NOW, FIRST_POLL, text_of(world, "'id': 'r', %s", ended)));
    given(world, row_line(world, "attempts", NOW, FIRST_POLL,
                          text_of(world, "'attempt_id': 'a1', 'run_id': 'r', %s", ended)));
    given_reports(world, 800, 2000, 300);

    assert_field(get(world, RUN), "scheduling_s", "500");
    assert_field(get(world, RUN), "effective_goodput", "0.75");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_run_stalls_by_the_clock_alone_and_recovers_with_its_next_point),
        WORLD_TEST(a_slow_run_has_five_of_its_usual_gaps),
        WORLD_TEST(a_checkpoint_is_progress_too),
        WORLD_TEST(the_time_that_the_server_was_down_is_no_stall),
        WORLD_TEST(posted_progress_renews_a_lease),
        WORLD_TEST(time_that_is_both_lost_and_stalled_counts_once_in_any_order),
        WORLD_TEST(a_run_with_no_attempts_loses_what_it_had_not_saved),
        WORLD_TEST(an_actors_progress_finds_its_run_whichever_comes_first),
        WORLD_TEST(a_silence_is_a_stall_only_as_far_as_its_feed_has_read),
        WORLD_TEST(a_feed_that_takes_over_from_an_import_shows_a_stall_until_it_stops),
        WORLD_TEST(a_stalled_run_names_the_ranks_that_went_quiet_first),
        WORLD_TEST(a_run_whose_transitions_were_not_seen_goes_by_its_attempts),
        WORLD_TEST(a_point_shows_that_an_attempt_ran_although_no_poll_did),
        WORLD_TEST(a_polled_attempt_runs_from_a_gap_before_its_first_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
