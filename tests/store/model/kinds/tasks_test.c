/* Tasks arrive as deltas from several machines, and follow Ray's own rule. */
#include "tests/support/events.h"

static void deltas_make_one_task(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "FINISHED", .at = 30);
    given_task(world, .id = "7a", .state = "RUNNING", .at = 20, .node = "0e");
    given_task(world, .id = "7a", .state = "PENDING_ARGS_AVAIL", .at = 10, .name = "train",
               .job = "01000000");

    const struct reply *task = get(world, "/api/v1/tasks/7a.0");
    assert_field(task, "timeline.*.status", "PENDING_ARGS_AVAIL RUNNING FINISHED");
    assert_field(task, "func_or_class_name", "train");
    assert_field(task, "node_id", "0e");
    assert_field(task, "job_id", "01000000");
    assert_time(task, "creation_time", 10);
    assert_time(task, "start_time", 20);
    assert_time(task, "end_time", 30);
}

static void the_highest_state_wins_whatever_the_clocks_say(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "FINISHED", .at = 10);
    given_task(world, .id = "7a", .state = "RUNNING", .at = 20);

    const struct reply *task = get(world, "/api/v1/tasks/7a.0");
    assert_field(task, "status", "FINISHED");
    assert_field(task, "duration_s", "0");
}

static void failed_outranks_finished(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "FAILED", .at = 10);
    given_task(world, .id = "7a", .state = "FINISHED", .at = 20);
    given_task(world, .id = "7b", .state = "FINISHED", .at = 10);
    given_task(world, .id = "7b", .state = "FAILED", .at = 20);
    assert_field(get(world, "/api/v1/tasks"), "items.*.status", "FAILED FAILED");
}

static void no_open_state_outranks_an_end(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "FINISHED", .at = 20);
    given_task(world, .id = "7a", .state = "GETTING_AND_PINNING_ARGS", .at = 10);
    assert_field(get(world, "/api/v1/tasks/7a.0"), "status", "FINISHED");
}

static void each_attempt_is_a_task_of_its_own(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "FAILED", .at = 10);
    given_task(world, .id = "7a", .state = "RUNNING", .at = 20, .more = "'attempt_number': 1");
    given_task(world, .id = "7a7a", .state = "RUNNING", .at = 30);

    const struct reply *attempts = get(world, "/api/v1/tasks?task_id=7a");
    assert_ids(attempts, "7a.1 7a.0");
    assert_field(attempts, "items.*.status", "RUNNING FAILED");
}

static void a_task_with_no_state_yet_is_nil(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .at = 10, .name = "train");
    assert_field(get(world, "/api/v1/tasks/7a.0"), "status", "NIL");
}

static void profile_spans_are_shown_in_their_task_once(void **state)
{
    struct world *world = *state;
    const char *spans = event_line(world, task, .id = "7a", .at = 11,
                                   .more = "'profile_events': {'events': [{'event_name': "
                                           "'execute', 'start_time': '1800000010000000000'}]}");
    given(world, spans);
    assert_ids(get(world, "/api/v1/tasks"), "");

    given_task(world, .id = "7a", .state = "RUNNING", .at = 10);
    given(world, spans);
    assert_field(get(world, "/api/v1/tasks/7a.0"), "profile_events.*.events.*.event_name",
                 "execute");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(deltas_make_one_task),
        WORLD_TEST(the_highest_state_wins_whatever_the_clocks_say),
        WORLD_TEST(failed_outranks_finished),
        WORLD_TEST(no_open_state_outranks_an_end),
        WORLD_TEST(each_attempt_is_a_task_of_its_own),
        WORLD_TEST(a_task_with_no_state_yet_is_nil),
        WORLD_TEST(profile_spans_are_shown_in_their_task_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
