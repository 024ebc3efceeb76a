/* The fold: how reports on one record make its state. */
#include "tests/support/events.h"

static void a_late_report_does_not_revive_a_dead_actor(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);

    restart_store(world);

    const struct reply *actor = get(world, "/api/v1/actors/a1");
    assert_field(actor, "status", "DEAD");
    assert_field(actor, "timeline.*.status", "ALIVE DEAD");
    assert_time(actor, "start_time", 10);
    assert_time(actor, "end_time", 20);
    assert_field(actor, "duration_s", "10");
}

static void a_report_in_the_second_of_an_end_does_not_reopen_the_record(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 20);
    assert_field(get(world, "/api/v1/actors/a1"), "timeline.*.status", "ALIVE DEAD");
}

static void a_strictly_newer_report_reopens_an_ended_record(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20,
                .more = "'death_cause': {'oom_context': {'error_message': 'no memory'}}");
    assert_field(get(world, "/api/v1/actors/a1"), "exit_detail", "no memory");

    given_actor(world, .id = "a1", .state = "RESTARTING", .at = 21);

    const struct reply *actor = get(world, "/api/v1/actors/a1");
    assert_field(actor, "timeline.*.status", "ALIVE DEAD RESTARTING");
    assert_field(actor, "end_time", "null");
    assert_field(actor, "exit_detail", "null");
    assert_field(actor, "death_cause", "null");
    assert_time(actor, "start_time", 10);
}

static void repeating_reports_changes_nothing(void **state)
{
    struct world *world = *state;
    const char *alive = event_line(world, actor, .id = "a1", .state = "ALIVE", .at = 10);
    const char *restarting = event_line(world, actor, .id = "a1", .state = "RESTARTING", .at = 10);
    given(world, alive);
    given(world, restarting);
    const struct reply *before = get(world, "/api/v1/actors/a1");

    given(world, restarting);
    given(world, alive);

    assert_string_equal(get(world, "/api/v1/actors/a1")->body.data, before->body.data);
    assert_field(before, "status", "RESTARTING");
}

static void reports_within_one_second_keep_the_order_of_their_source(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    given_actor(world, .id = "a1", .state = "RESTARTING", .at = 10);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);

    const struct reply *actor = get(world, "/api/v1/actors/a1");
    assert_field(actor, "timeline.*.status", "ALIVE RESTARTING ALIVE");
    assert_field(actor, "num_restarts", "1");
}

static void a_report_that_omits_a_field_keeps_the_old_value(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .name = "Trainer", .node = "0e",
                .more = "'pid': 7, 'name': 'main', 'labels': {'a': 'b'}");
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20, .more = "'pid': 0, 'node_id': ''");

    const struct reply *actor = get(world, "/api/v1/actors/a1");
    assert_field(actor, "class_name", "Trainer");
    assert_field(actor, "name", "main");
    assert_field(actor, "node_id", "0e");
    assert_field(actor, "pid", "7");
    assert_field(actor, "labels", "{'a':'b'}");
}

static void the_newest_value_wins_whenever_it_arrives(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 30, .more = "'pid': 9");
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .more = "'pid': 7");
    assert_field(get(world, "/api/v1/actors/a1"), "pid", "9");
}

static void of_two_reported_ends_the_first_stands(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 50, .start = 1, .end = 50,
                     .more = "'message': 'deleted'");
    given_submission(world, .id = "s", .state = "SUCCEEDED", .at = 20, .start = 1, .end = 20,
                     .more = "'message': 'done'");

    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "timeline.*.status", "SUCCEEDED");
    assert_field(job, "message", "done");
    assert_time(job, "end_time", 20);
}

static void the_same_end_again_adds_to_it_but_does_not_move_it(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "ERRORED", .at = 20, .start = 1, .end = 20);
    given_run(world, .id = "r", .state = "ERRORED", .at = 30, .start = 1, .end = 30,
              .more = "'status_detail': 'why'");

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_time(run, "end_time", 20);
    assert_field(run, "status_detail", "why");
}

static void a_transition_that_looks_illegal_is_taken(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = 10, .start = 1);
    given_run(world, .id = "r", .state = "INITIALIZING", .at = 20, .start = 1);
    assert_field(get(world, "/api/v1/runs/r"), "timeline.*.status", "RUNNING INITIALIZING");
}

static void a_detail_goes_with_the_status_that_it_described(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RESTARTING", .at = 10, .start = 1,
              .more = "'status_detail': 'lost a worker'");
    given_run(world, .id = "r", .state = "RUNNING", .at = 20, .start = 1);
    assert_field(get(world, "/api/v1/runs/r"), "status_detail", "null");
}

static void an_open_record_lasts_until_now(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = NOW - 5, .start = NOW - 5);
    assert_field(get(world, "/api/v1/runs/r"), "duration_s", "5");
    pass_seconds(world, 10);
    assert_field(get(world, "/api/v1/runs/r"), "duration_s", "15");
}

static void no_duration_is_negative(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "backwards", .state = "FINISHED", .at = 20, .start = 20, .end = 10);
    given_run(world, .id = "future", .state = "RUNNING", .at = 20, .start = NOW + 99);
    assert_field(get(world, "/api/v1/runs"), "items.*.duration_s", "0 0");
    assert_ids(get(world, "/api/v1/runs?duration_s.lte=-0.1"), "");
}

static void an_end_time_of_zero_means_none(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "FINISHED", .at = 20, .start = 10,
              .more = "'end_time_ns': '0'");
    given_node(world, .id = "0e", .state = "ALIVE", .at = 10, .start = 10,
               .more = "'end_time_ms': '0'");
    assert_field(get(world, "/api/v1/runs/r"), "end_time", "null");
    assert_field(get(world, "/api/v1/runs/r"), "duration_s", "null");
    assert_field(get(world, "/api/v1/nodes/0e"), "end_time", "null");
}

static void times_keep_their_nanoseconds(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = 10,
              .more = "'start_time_ns': '1800000010123456789'");

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "start_time", "2027-01-15T08:00:10.123456789Z");
    assert_field(run, "timeline.0.time", "2027-01-15T08:00:10.123456789Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_late_report_does_not_revive_a_dead_actor),
        WORLD_TEST(a_report_in_the_second_of_an_end_does_not_reopen_the_record),
        WORLD_TEST(a_strictly_newer_report_reopens_an_ended_record),
        WORLD_TEST(repeating_reports_changes_nothing),
        WORLD_TEST(reports_within_one_second_keep_the_order_of_their_source),
        WORLD_TEST(a_report_that_omits_a_field_keeps_the_old_value),
        WORLD_TEST(the_newest_value_wins_whenever_it_arrives),
        WORLD_TEST(of_two_reported_ends_the_first_stands),
        WORLD_TEST(the_same_end_again_adds_to_it_but_does_not_move_it),
        WORLD_TEST(a_transition_that_looks_illegal_is_taken),
        WORLD_TEST(a_detail_goes_with_the_status_that_it_described),
        WORLD_TEST(an_open_record_lasts_until_now),
        WORLD_TEST(no_duration_is_negative),
        WORLD_TEST(an_end_time_of_zero_means_none),
        WORLD_TEST(times_keep_their_nanoseconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
