#include "server/feeds/followed_session.h"
#include "store/base/timestamp.h"
#include "tests/support/testing.h"

static int64_t interval_for(int64_t lost_after, int64_t stall_after)
{
    struct feeds feeds = {.options = &(struct options){.stall_after = stall_after}};
    return feed_heartbeat_interval(
        &(struct feed){&feeds, .sink = &(struct sink){.lost_after = lost_after}});
}

static void four_heartbeats_or_more_fit_in_the_receivers_patience(void **state)
{
    assert_int_equal(interval_for(2 * SECOND, 10 * MINUTE), 500 * MILLISECOND);
    assert_int_equal(interval_for(10 * MINUTE, 8 * SECOND), 2 * SECOND);
    assert_int_equal(interval_for(10 * MINUTE, 10 * MINUTE), 10 * SECOND);
    assert_int_equal(interval_for(0, 0), 10 * SECOND);
}

/* In a minute of scans, with a heartbeat due every 10 s. */
static int count_statuses(const char *collector, bool reads, bool is_over)
{
    struct feed feed = {&(struct feeds){.collector = collector}, "FOLLOW", .id = "follow ray"};
    struct followed_session session = {&feed, "c1", .has_events = true, .is_over = is_over};
    int count = 0;
    for (int64_t now = SECOND; now <= MINUTE; now += SECOND) {
        SCOPED(buffer) events = {0};
        session.has_read |= reads;
        followed_session_announce(&session, now, 10 * SECOND, &events);
        count += events.size > 0;
    }
    return count;
}

static void a_collector_beats_while_idle_until_the_cluster_has_ended(void **state)
{
    assert_int_equal(count_statuses("head", false, false), 6);
    assert_int_equal(count_statuses("head", false, true), 1);
}

static void the_servers_own_follower_beats_only_while_it_reads(void **state)
{
    assert_int_equal(count_statuses(NULL, true, false), 6);
    assert_int_equal(count_statuses(NULL, false, false), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_heartbeats_or_more_fit_in_the_receivers_patience),
        cmocka_unit_test(a_collector_beats_while_idle_until_the_cluster_has_ended),
        cmocka_unit_test(the_servers_own_follower_beats_only_while_it_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
