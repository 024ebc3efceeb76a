/* Who is hung up on, and when. */
#include "server/http/connections.h"

#include <sys/socket.h>
#include <unistd.h>

#include "store/base/macros.h"
#include "store/base/timestamp.h"
#include "tests/support/testing.h"

#define TIMEOUT MINUTE

enum { CAP = 3 };

struct peer {
    int client, server;
    struct connection *connection;
};

static struct {
    int64_t now;
    struct connections *connections;
    struct peer peers[8];
    size_t count;
} fixture;

static int64_t read_clock(void)
{
    return fixture.now;
}

static void pass(int64_t duration)
{
    fixture.now += duration;
    connections_dismiss_overdue(fixture.connections);
}

static struct peer *dial(void)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct peer *peer = &fixture.peers[fixture.count++];
    *peer = (struct peer){ends[0], ends[1], connections_join(fixture.connections, ends[1])};
    return peer;
}

static struct peer *begin_request(void)
{
    struct peer *peer = dial();
    assert_true(connection_begin_request(peer->connection));
    return peer;
}

static bool is_dismissed(const struct peer *peer)
{
    return client_has_hung_up(peer->client);
}

static void a_silent_client_has_the_timeout_from_its_last_reply(void **state)
{
    struct peer *silent = dial(), *served = begin_request();
    pass(TIMEOUT - 1);
    connection_end_request(served->connection);
    assert_false(is_dismissed(silent));
    pass(1);
    assert_true(is_dismissed(silent));
    assert_false(is_dismissed(served));
    pass(TIMEOUT);
    assert_true(is_dismissed(served));
}

static void a_steady_upload_outlasts_the_timeout_and_a_trickle_does_not(void **state)
{
    struct peer *steady = begin_request(), *trickle = begin_request();
    for (int second = 0; second < 600; second++) {
        connection_note_received(steady->connection, KIB(16));
        connection_note_received(trickle->connection, KIB(8));
        pass(SECOND);
        if (second == 100)
            assert_false(is_dismissed(trickle));
    }
    assert_false(is_dismissed(steady));
    assert_true(is_dismissed(trickle));
}

static void a_burst_earns_no_more_than_the_timeout(void **state)
{
    struct peer *peer = begin_request();
    connection_note_received(peer->connection, MIB(100));
    pass(TIMEOUT);
    assert_true(is_dismissed(peer));
}

static void our_own_turn_is_not_counted_and_a_reply_earns_time_by_its_size(void **state)
{
    struct peer *peer = begin_request();
    connection_excuse(peer->connection);
    pass(DAY);
    connection_expect_to_read(peer->connection, KIB(160));
    pass(TIMEOUT + 9 * SECOND);
    assert_false(is_dismissed(peer));
    pass(SECOND);
    assert_true(is_dismissed(peer));
}

static void an_abandoned_upload_is_let_go_at_once_unless_it_was_whole(void **state)
{
    struct peer *partial = begin_request(), *whole = begin_request();
    connection_note_received(partial->connection, 1);
    connection_note_received(whole->connection, 1);
    connection_excuse(whole->connection);
    shutdown(partial->client, SHUT_WR);
    shutdown(whole->client, SHUT_WR);
    pass(2 * SECOND);
    assert_true(is_dismissed(partial));
    assert_false(is_dismissed(whole));
}

static void at_the_cap_the_idlest_gives_way_once_it_has_rested(void **state)
{
    struct peer *busy = begin_request(), *idle = begin_request(), *idlest = dial();
    pass(MILLISECOND);
    connection_end_request(idle->connection);
    assert_false(connection_begin_request(dial()->connection));

    pass(2 * SECOND);
    begin_request();
    assert_true(is_dismissed(idlest));
    assert_false(is_dismissed(busy) || is_dismissed(idle));
}

static int set_up(void **state)
{
    fixture.now = DAY;
    fixture.connections = connections_new(CAP, TIMEOUT, read_clock);
    return 0;
}

static int tear_down(void **state)
{
    while (fixture.count) {
        const struct peer *peer = &fixture.peers[--fixture.count];
        connection_leave(peer->connection);
        close(peer->client);
        close(peer->server);
    }
    connections_free(fixture.connections);
    return 0;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_silent_client_has_the_timeout_from_its_last_reply),
        TEST(a_steady_upload_outlasts_the_timeout_and_a_trickle_does_not),
        TEST(a_burst_earns_no_more_than_the_timeout),
        TEST(our_own_turn_is_not_counted_and_a_reply_earns_time_by_its_size),
        TEST(an_abandoned_upload_is_let_go_at_once_unless_it_was_whole),
        TEST(at_the_cap_the_idlest_gives_way_once_it_has_rested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
