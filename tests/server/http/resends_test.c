/* Which requests run, and which are given the answer to another. */
#include "server/http/resends.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/base/timestamp.h"
#include "tests/support/testing.h"

struct push {
    struct call call; /* first, so that a call leads back to its push */
    struct resendable request;
    int client, server;
    bool runs;
    int answers;
};

struct fixture {
    struct resends *resends;
    int64_t now;
    struct push pushes[16];
    size_t count;
};

struct push_spec {
    const char *body, *cluster;
    struct pair header;
    bool has_no_room;
};

static void note_answer(struct call *call)
{
    ((struct push *)call)->answers++;
}

static struct push *arrive_as(struct fixture *fixture, struct push_spec spec)
{
    struct push *push = &fixture->pushes[fixture->count++];
    struct pair cluster = {"cluster", spec.cluster};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    *push = (struct push){.client = ends[0], .server = ends[1]};
    push->call = (struct call){.request = {"POST", "/events", &cluster, spec.cluster != NULL,
                                           &spec.header, spec.header.name != NULL},
                               .finished = note_answer,
                               .parameters = &cluster};
    resendable_begin(&push->request, &push->call, push->server);
    resendable_add(&push->request, spec.body, strlen(spec.body));
    push->call.request = (struct request){0};
    push->call.parameters = NULL;
    push->runs = !resends_match(fixture->resends, &push->request, !spec.has_no_room, fixture->now);
    return push;
}

#define arrive(...) arrive_as(*state, (struct push_spec){__VA_ARGS__})

static struct push *abandoned(struct push *push)
{
    shutdown(push->client, SHUT_RDWR);
    return push;
}

static void finish(struct fixture *fixture, struct push *push, int status)
{
    assert_true(push->runs);
    push->call.response.status = status;
    buffer_puts(&push->call.response.body, "receipt");
    call_add_header(&push->call, "Vary", "Origin");
    resends_finish(fixture->resends, &push->request, fixture->now);
    response_release(&push->call.response);
    arena_release(&push->call.arena);
}

static void assert_answered(struct push *push, int status)
{
    assert_false(push->runs);
    assert_int_equal(push->answers, 1);
    assert_int_equal(push->call.response.status, status);
    assert_string_equal(buffer_text(&push->call.response.body), "receipt");
    assert_string_equal(push->call.response.headers[0].value, "Origin");
}

static void resends_wait_for_the_request_that_was_abandoned(void **state)
{
    struct push *first = abandoned(arrive("a"));
    struct push *second = abandoned(arrive("a")), *third = arrive("a");
    assert_int_equal(second->answers + third->answers, 0);
    finish(*state, first, 200);
    assert_answered(second, 200);
    assert_answered(third, 200);
    assert_true(arrive("a")->runs);
}

static void an_answer_that_nobody_took_is_given_once(void **state)
{
    finish(*state, abandoned(arrive("a")), 200);
    assert_answered(arrive("a"), 200);
    assert_true(arrive("a")->runs);
}

static void a_client_that_is_still_there_has_not_resent(void **state)
{
    struct push *first = arrive("a");
    assert_true(arrive("a")->runs);
    finish(*state, first, 200);
    assert_true(arrive("a")->runs);
}

static void a_failure_is_passed_on_but_not_kept(void **state)
{
    struct push *first = abandoned(arrive("a")), *second = abandoned(arrive("a"));
    finish(*state, first, 503);
    assert_answered(second, 503);
    assert_true(arrive("a")->runs);
}

static void a_resend_needs_no_room_and_a_refused_request_is_not_waited_for(void **state)
{
    abandoned(arrive("a", .has_no_room = true));
    struct push *first = abandoned(arrive("a")), *second = arrive("a", .has_no_room = true);
    finish(*state, first, 200);
    assert_answered(second, 200);
}

static void a_resend_is_the_same_in_all_that_bears_on_its_meaning(void **state)
{
    finish(*state, abandoned(arrive("a", "c1")), 200);
    assert_true(arrive("b", "c1")->runs);
    assert_true(arrive("a", "c2")->runs);
    assert_true(arrive("1a", "c")->runs);
    assert_true(arrive("a")->runs);
    assert_true(arrive("a", "c1", {"Content-Type", TYPE_APPLICATION_PROTOBUF})->runs);
    assert_true(arrive("a", "c1", {HEADER_LIVE, "false"})->runs);
    assert_answered(arrive("a", "c1", {"X-Request-Id", "7"}), 200);
}

static void an_answer_is_kept_for_a_minute_or_until_a_deletion(void **state)
{
    struct fixture *fixture = *state;
    finish(fixture, abandoned(arrive("a")), 200);
    finish(fixture, abandoned(arrive("b")), 200);
    fixture->now = MINUTE - 1;
    assert_answered(arrive("a"), 200);
    fixture->now = MINUTE;
    finish(fixture, abandoned(arrive("b")), 200);
    resends_forget(fixture->resends);
    assert_true(arrive("b")->runs);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = heap_alloc(sizeof *fixture);
    fixture->resends = resends_new();
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    for (struct push *push = fixture->pushes; push < fixture->pushes + fixture->count; push++) {
        close(push->client);
        close(push->server);
        response_release(&push->call.response);
        arena_release(&push->call.arena);
    }
    resends_free(fixture->resends);
    free(fixture);
    return 0;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(resends_wait_for_the_request_that_was_abandoned),
        TEST(an_answer_that_nobody_took_is_given_once),
        TEST(a_client_that_is_still_there_has_not_resent),
        TEST(a_failure_is_passed_on_but_not_kept),
        TEST(a_resend_needs_no_room_and_a_refused_request_is_not_waited_for),
        TEST(a_resend_is_the_same_in_all_that_bears_on_its_meaning),
        TEST(an_answer_is_kept_for_a_minute_or_until_a_deletion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
