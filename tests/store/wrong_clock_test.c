/* An event that is dated years ahead is kept, and sets the time of nothing else. */
#include "tests/support/events.h"

enum { YEARS_AHEAD = 300000000, HOUR_S = 3600 };

#define EIGHT_GPUS "'resources': [{'resources': {'GPU': 8}}]"

static void given_an_hour_of_training(struct world *world)
{
    given_run(world, "r", "RUNNING", 1, 1);
    given_attempt(world, "t", "RUNNING", 1, 1, .run = "r", .more = EIGHT_GPUS);
    given_node(world, "0e", "ALIVE", 1 + HOUR_S, 1);
}

static void end_cluster(struct world *world)
{
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    pass_seconds(world, GRACE);
}

static void assert_it_ended_in_time_and_can_be_pruned(struct world *world)
{
    pass_seconds(world, HOUR_S);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ENDED");
    assert_time(get(world, "/api/v1/clusters/c1"), "end_time", 1 + HOUR_S);
    assert_field(get(world, "/api/v1/runs/r"), "status", "ABORTED");
    assert_field(get(world, "/api/v1/runs/r"), "gpu_hours", "8");

    const char *foreseen =
        reply_field(post(world, "/api/v1/prune?retain=1m&dry_run=true", ""), "total");
    assert_field(post(world, "/api/v1/prune?retain=1m", ""), "total", foreseen);
    assert_ids(get(world, "/api/v1/clusters"), "");
}

static void one_on_a_new_record_before_the_end(void **state)
{
    struct world *world = *state;
    given_actor(world, "a1", "ALIVE", YEARS_AHEAD);
    given_an_hour_of_training(world);
    end_cluster(world);
    assert_field(get(world, "/api/v1/actors/a1"), "status", "DEAD");
    assert_time(get(world, "/api/v1/actors/a1"), "timeline.0.time", YEARS_AHEAD);
    assert_it_ended_in_time_and_can_be_pruned(world);
}

static void one_on_the_run_itself_after_the_end(void **state)
{
    struct world *world = *state;
    given_an_hour_of_training(world);
    end_cluster(world);
    given_run(world, "r", "RESTARTING", YEARS_AHEAD, 1);
    assert_status(patch(world, "/api/v1/runs/r", "{'labels': {'a': 'b'}}"), 200);
    assert_it_ended_in_time_and_can_be_pruned(world);
}

static void a_cluster_with_no_other_event_exists_and_has_no_times(void **state)
{
    struct world *world = *state;
    given_actor(world, "a1", "ALIVE", YEARS_AHEAD);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ACTIVE");
    assert_field(get(world, "/api/v1/clusters/c1"), "last_event_time", "null");
    end_cluster(world);
    assert_field(get(world, "/api/v1/actors/a1"), "status", "DEAD");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(one_on_a_new_record_before_the_end),
        WORLD_TEST(one_on_the_run_itself_after_the_end),
        WORLD_TEST(a_cluster_with_no_other_event_exists_and_has_no_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
