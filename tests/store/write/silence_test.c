/* What the silence of a collector, or of a cluster with no head, proves. */
#include "tests/support/events.h"

#include <inttypes.h>

#define HEAD "'is_head_node': true"

/* With no collector, it is the server's own follower. */
static void given_heartbeat(struct world *world, const char *collector)
{
    const int64_t now = store_now(world->api.store);
    const char *heard = time_text(world, now / SECOND - EPOCH);
    const char *whose = collector ? text_of(world, ", 'collector': '%s'", collector) : "";
    const char *event =
        text_of(world,
                "{'source_type': 'RUNLEDGER_FEED', 'timestamp_ns': %" PRId64 ", 'event_data': "
                "{'id': 'on %s', 'status': 'ACTIVE', 'type': 'FOLLOW', 'last_heard_time': '%s'%s}}",
                now, collector ? collector : "the server", heard, whose);
    given(world, double_quoted(world, event));
}

static struct world *given_collected_run(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r1", .state = "RUNNING", .at = 10, .start = 10);
    given_heartbeat(world, "head");
    return world;
}

static void pass_with_heartbeats(struct world *world, int64_t seconds, const char *collector)
{
    for (int quarter = 0; quarter < 4; quarter++) {
        pass_seconds(world, seconds / 4);
        given_heartbeat(world, collector);
    }
}

#define assert_cluster(world, status) \
    assert_field(get(world, "/api/v1/clusters/c1"), "status", status)

static void a_cluster_is_lost_when_its_collector_has_been_silent_for_lost_after(void **state)
{
    struct world *world = given_collected_run(state);
    pass_with_heartbeats(world, 2 * (int64_t)LOST_AFTER, "head");
    pass_seconds(world, LOST_AFTER - 1);
    assert_cluster(world, "ACTIVE");

    pass_seconds(world, 1);
    assert_cluster(world, "LOST");
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.status", "LOST");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r1"), "inferred.reason", "cluster_lost");
    assert_time(get(world, "/api/v1/runs/r1"), "end_time", 10);
}

static void a_collector_that_returns_or_is_replaced_undoes_it_each_time(void **state)
{
    struct world *world = given_collected_run(state);
    static const char *const collectors[] = {"head", "another", "head"};
    for (size_t i = 0; i < COUNT(collectors); i++) {
        pass_seconds(world, LOST_AFTER);
        pass_seconds(world, GRACE);
        assert_field(get(world, "/api/v1/runs/r1"), "status", "ABORTED");
        given_heartbeat(world, collectors[i]);
        assert_cluster(world, "ACTIVE");
        assert_field(get(world, "/api/v1/runs/r1"), "status", "RUNNING");
    }
}

static void one_collector_of_several_is_enough(void **state)
{
    struct world *world = given_collected_run(state);
    pass_with_heartbeats(world, 2 * (int64_t)LOST_AFTER, "worker");
    assert_ids(get(world, "/api/v1/feeds?status=LOST"), "on head");
    assert_cluster(world, "ACTIVE");
}

static void events_from_elsewhere_put_it_off(void **state)
{
    struct world *world = given_collected_run(state);
    pass_seconds(world, LOST_AFTER - 1);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 20);
    pass_seconds(world, LOST_AFTER - 1);
    assert_cluster(world, "ACTIVE");
    pass_seconds(world, 1);
    assert_cluster(world, "LOST");
}

static void the_servers_downtime_is_not_silence(void **state)
{
    struct world *world = given_collected_run(state);
    stop_store(world);
    pass_seconds(world, 10 * (int64_t)LOST_AFTER);
    restart_store(world);
    pass_seconds(world, LOST_AFTER - 1);
    assert_cluster(world, "ACTIVE");
    pass_seconds(world, 1);
    assert_cluster(world, "LOST");
}

static void the_servers_own_follower_may_be_quiet(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    given_heartbeat(world, NULL);
    pass_seconds(world, 10 * (int64_t)LOST_AFTER);
    assert_cluster(world, "ACTIVE");
}

static void no_heartbeat_revives_an_ended_cluster(void **state)
{
    struct world *world = given_collected_run(state);
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    pass_with_heartbeats(world, LOST_AFTER, "head");
    assert_cluster(world, "ENDED");
    pass_seconds(world, LOST_AFTER);
    given_heartbeat(world, "head");
    assert_cluster(world, "ENDED");
}

static void no_heartbeat_delays_or_undoes_the_end_of_a_headless_cluster(void **state)
{
    struct world *world = given_collected_run(state);
    given_node(world, .id = "e1", .state = "DEAD", .at = 20, .more = HEAD);
    pass_with_heartbeats(world, LOST_AFTER - 4, "head");
    assert_cluster(world, "ACTIVE");
    pass_seconds(world, 4);
    assert_cluster(world, "ENDED");
    given_heartbeat(world, "another");
    assert_field(get(world, "/api/v1/clusters/c1"), "inferred.reason", "head_node_died");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_cluster_is_lost_when_its_collector_has_been_silent_for_lost_after),
        WORLD_TEST(a_collector_that_returns_or_is_replaced_undoes_it_each_time),
        WORLD_TEST(one_collector_of_several_is_enough),
        WORLD_TEST(events_from_elsewhere_put_it_off),
        WORLD_TEST(the_servers_downtime_is_not_silence),
        WORLD_TEST(the_servers_own_follower_may_be_quiet),
        WORLD_TEST(no_heartbeat_revives_an_ended_cluster),
        WORLD_TEST(no_heartbeat_delays_or_undoes_the_end_of_a_headless_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
