/* What the silence of a collector, or of a cluster with no head, proves. */
#include "tests/support/events.h"

#include <inttypes.h>

#define HEAD "'is_head_node': true"
#define TOLD_TO_STOP ", 'death_info': {'reason': 'EXPECTED_TERMINATION'}"
#define CRASHED ", 'death_info': {'reason': 'UNEXPECTED_TERMINATION'}"

struct feed_spec {
    const char *status, *error;
    const char *collector; /* with none, it is the server's own */
    bool polls;
    bool is_unanswered; /* so it does not say that it has heard anything */
    bool has_no_cluster;
};

static void report_feed(struct world *world, struct feed_spec spec)
{
    const int64_t now = store_now(world->api.store);
    const char *heard = time_text(world, now / SECOND - EPOCH);
    const char *event =
        text_of(world,
                "{'source_type': 'RUNLEDGER_FEED', 'timestamp_ns': %" PRId64 ", 'event_data': "
                "{'id': '%son %s', 'status': '%s', 'type': '%s'%s%s%s%s}}",
                now, spec.polls ? "poll " : "", spec.collector ? spec.collector : "the server",
                spec.status, spec.polls ? "POLL" : "FOLLOW",
                spec.is_unanswered ? "" : text_of(world, ", 'last_heard_time': '%s'", heard),
                spec.collector ? text_of(world, ", 'collector': '%s'", spec.collector) : "",
                spec.error ? text_of(world, ", 'error': '%s'", spec.error) : "",
                spec.has_no_cluster ? ", 'cluster_name': 'prod'" : "");
    const char *target = spec.has_no_cluster ? "/api/v1/events" : "/api/v1/events?cluster=c1";
    assert_field(post(world, target, event), "errors", "[]");
}

#define given_feed(world, ...) report_feed(world, (struct feed_spec){__VA_ARGS__})

static void given_heartbeat(struct world *world, const char *collector)
{
    given_feed(world, "ACTIVE", .collector = collector);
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

static bool is_scraped(struct world *world, const char *text)
{
    return bytes_contain(get(world, "/metrics")->body, text);
}

static void a_cluster_is_ended_if_its_collector_took_leave_and_stays_away(void **state)
{
    struct world *world = given_collected_run(state);
    assert_true(is_scraped(world, "feed=\"on head\""));
    given_feed(world, "STOPPED", .collector = "head");
    assert_false(is_scraped(world, "feed=\"on head\""));
    pass_seconds(world, LOST_AFTER - 1);
    assert_cluster(world, "ACTIVE");

    pass_seconds(world, 1);
    assert_cluster(world, "ENDED");
    assert_field(get(world, "/api/v1/clusters/c1"), "inferred.reason", "collector_stopped");
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.status", "STOPPED");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r1"), "inferred.reason", "cluster_ended");
}

static void a_collector_that_restarts_ends_nothing_under_any_host_name(void **state)
{
    struct world *world = given_collected_run(state);
    static const char *const collectors[] = {"head", "head", "another"};
    for (size_t i = 1; i < COUNT(collectors); i++) {
        given_feed(world, "STOPPED", .collector = collectors[i - 1]);
        pass_seconds(world, LOST_AFTER - 1);
        assert_cluster(world, "ACTIVE");
        given_heartbeat(world, collectors[i]);
        pass_with_heartbeats(world, 2 * (int64_t)LOST_AFTER, collectors[i]);
        assert_cluster(world, "ACTIVE");
        assert_field(get(world, "/api/v1/runs/r1"), "status", "RUNNING");
    }
}

static void one_that_comes_back_late_undoes_the_end_and_can_then_be_lost(void **state)
{
    struct world *world = given_collected_run(state);
    given_feed(world, "STOPPED", .collector = "head");
    pass_seconds(world, LOST_AFTER);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r1"), "status", "ABORTED");
    given_heartbeat(world, "head");
    assert_cluster(world, "ACTIVE");
    assert_field(get(world, "/api/v1/runs/r1"), "status", "RUNNING");
    pass_seconds(world, LOST_AFTER);
    assert_cluster(world, "LOST");
}

static void the_leave_of_one_collector_does_not_excuse_the_later_silence_of_another(void **state)
{
    struct world *world = given_collected_run(state);
    given_feed(world, "STOPPED", .collector = "worker");
    pass_with_heartbeats(world, 2 * (int64_t)LOST_AFTER, "head");
    assert_cluster(world, "ACTIVE");
    pass_seconds(world, LOST_AFTER);
    assert_cluster(world, "LOST");
}

static void a_followers_leave_does_not_explain_why_ray_stopped_answering(void **state)
{
    struct world *world = given_collected_run(state);
    given_feed(world, "ACTIVE", .collector = "head", .polls = true);
    given_feed(world, "FAILING", "no route", "head", .polls = true, .is_unanswered = true);
    given_feed(world, "STOPPED", .collector = "head");
    pass_seconds(world, LOST_AFTER);
    assert_cluster(world, "LOST");
    assert_field(get(world, "/api/v1/feeds?status=lost"), "items.*.error", "no route");
}

static void a_head_that_was_told_to_stop_ends_its_cluster_soon_and_with_no_alert(void **state)
{
    struct world *world = given_collected_run(state);
    given_feed(world, "ACTIVE", .polls = true);
    given_feed(world, "FAILING", "no route", .polls = true, .is_unanswered = true);
    assert_true(is_scraped(world, "reason=\"no route\"} 1"));
    given_node(world, .id = "e1", .state = "DEAD", .at = 20, .more = HEAD TOLD_TO_STOP);
    assert_false(is_scraped(world, "feed=\""));
    given_feed(world, "STOPPED", .collector = "head");
    pass_seconds(world, GRACE - 1);
    assert_cluster(world, "ACTIVE");
    pass_seconds(world, 1);
    assert_cluster(world, "ENDED");
    pass_seconds(world, 2 * (int64_t)LOST_AFTER);
    assert_field(get(world, "/api/v1/clusters/c1"), "inferred.reason", "head_node_died");
}

static void a_head_that_crashed_or_left_workers_behind_has_time_to_be_replaced(void **state)
{
    struct world *crashed = given_collected_run(state), *left = another_world(crashed);
    given_node(crashed, .id = "e1", .state = "DEAD", .at = 20, .more = HEAD CRASHED);
    assert_true(is_scraped(crashed, "feed=\"on head\""));
    pass_seconds(crashed, LOST_AFTER - 1);
    assert_cluster(crashed, "ACTIVE");

    given_node(left, .id = "e2", .state = "ALIVE", .at = 10);
    given_node(left, .id = "e1", .state = "DEAD", .at = 20, .more = HEAD TOLD_TO_STOP);
    pass_seconds(left, LOST_AFTER - 1);
    assert_cluster(left, "ACTIVE");
    pass_seconds(left, 1);
    assert_cluster(left, "ENDED");
}

static void a_heads_death_that_is_read_late_turns_lost_into_ended(void **state)
{
    struct world *world = given_collected_run(state);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 30);
    pass_seconds(world, LOST_AFTER);
    assert_cluster(world, "LOST");
    given_node(world, .id = "e1", .state = "DEAD", .at = 20, .more = HEAD TOLD_TO_STOP);
    assert_cluster(world, "ENDED");
}

static void a_refusal_is_an_answer_and_its_reason_lasts_until_the_poll_works(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    for (int i = 0; i < 4; i++) {
        given_feed(world, "FAILING", "403", .polls = true);
        pass_seconds(world, LOST_AFTER - 1);
        assert_cluster(world, "ACTIVE");
    }
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.error", "403");
    given_feed(world, "ACTIVE", .polls = true);
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.error", "null");
}

static void a_poll_that_restarts_and_gets_no_answer_revives_nothing(void **state)
{
    struct world *world = given_collected_run(state);
    given_feed(world, "ACTIVE", .polls = true);
    pass_seconds(world, LOST_AFTER);
    given_feed(world, "FAILING", "no route", .polls = true, .is_unanswered = true);
    assert_cluster(world, "LOST");
}

static void a_poll_with_no_cluster_shows_on_the_open_ones_of_its_name(void **state)
{
    struct world *world = given_collected_run(state);
    const char *actor = event_line(world, actor, .id = "a1", .state = "ALIVE", .at = 10);
    assert_status(post(world, "/api/v1/events?cluster=c1&cluster_name=prod", actor), 200);
    assert_status(post(world, "/api/v1/events?cluster=c2&cluster_name=test", actor), 200);
    given_feed(world, "FAILING", "401", .polls = true, .has_no_cluster = true);
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.status", "ACTIVE FAILING");
    assert_field(get(world, "/api/v1/clusters/c2"), "feeds", "[]");
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    assert_field(get(world, "/api/v1/clusters/c1"), "feeds.*.status", "ACTIVE");
}

static void its_record_goes_when_it_works_stops_or_is_silent(void **state)
{
    struct world *world = *state;
    for (int way = 0; way < 3; way++) {
        given_feed(world, "FAILING", "401", .polls = true, .has_no_cluster = true);
        assert_ids(get(world, "/api/v1/feeds?cluster_name=prod"), "poll on the server");
        if (way == 0)
            pass_seconds(world, LOST_AFTER);
        else if (way == 1)
            given_feed(world, "STOPPED", .polls = true, .has_no_cluster = true);
        else
            given_feed(world, "ACTIVE", .polls = true);
        assert_field(get(world, "/api/v1/feeds?cluster_name=prod"), "items", "[]");
    }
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
        WORLD_TEST(a_cluster_is_ended_if_its_collector_took_leave_and_stays_away),
        WORLD_TEST(a_collector_that_restarts_ends_nothing_under_any_host_name),
        WORLD_TEST(one_that_comes_back_late_undoes_the_end_and_can_then_be_lost),
        WORLD_TEST(the_leave_of_one_collector_does_not_excuse_the_later_silence_of_another),
        WORLD_TEST(a_followers_leave_does_not_explain_why_ray_stopped_answering),
        WORLD_TEST(a_head_that_was_told_to_stop_ends_its_cluster_soon_and_with_no_alert),
        WORLD_TEST(a_head_that_crashed_or_left_workers_behind_has_time_to_be_replaced),
        WORLD_TEST(a_heads_death_that_is_read_late_turns_lost_into_ended),
        WORLD_TEST(a_refusal_is_an_answer_and_its_reason_lasts_until_the_poll_works),
        WORLD_TEST(a_poll_that_restarts_and_gets_no_answer_revives_nothing),
        WORLD_TEST(a_poll_with_no_cluster_shows_on_the_open_ones_of_its_name),
        WORLD_TEST(its_record_goes_when_it_works_stops_or_is_silent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
