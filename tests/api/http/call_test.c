/* The dispatcher, and the routes that say how the service is. */
#include "tests/support/events.h"

static void an_unknown_route_is_a_problem_that_points_to_the_list(void **state)
{
    struct world *world = *state;
    const struct reply *reply = get(world, "/api/v1/nothing");
    assert_problem(reply, 404, "no route /api/v1/nothing; /api/v1/openapi.json lists them");
    assert_string_equal(reply_field(reply, "title"), "Not Found");
    assert_problem(get(world, "/api/v1/runs/r/extra"), 404, "no route");
    assert_problem(get(world, "/\xff\"\x01"), 404, "no route");
}

static void a_wrong_method_is_told_the_right_ones(void **state)
{
    struct world *world = *state;
    const struct reply *reply = request(world, "DELETE", "/api/v1/runs/r");
    assert_problem(reply, 405, "not DELETE");
    assert_string_equal(reply_header(reply, "Allow"), "GET, HEAD, PATCH");
}

static void head_and_a_final_slash_are_let_pass(void **state)
{
    struct world *world = *state;
    assert_status(request(world, "HEAD", "/api/v1/runs"), 200);
    assert_ids(get(world, "/api/v1/runs/"), "");
}

static void an_unknown_record_is_named(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);

    assert_problem(get(world, "/api/v1/actors/a2"), 404, "no actor 'a2'");
    assert_problem(get(world, "/api/v1/actors/a1?cluster=c2"), 404,
                   "no actor 'a1' in cluster 'c2'");
    assert_field(get(world, "/api/v1/actors/A1"), "id", "a1");
}

static void an_unknown_parameter_is_told_the_known_ones(void **state)
{
    struct world *world = *state;
    assert_problem(get(world, "/api/v1/runs/r?clustr=a"), 400,
                   "unknown parameter 'clustr'; this route takes cluster, format");
    assert_problem(get(world, "/healthz?a=1"), 400, "takes none");
}

static void the_service_says_how_it_is(void **state)
{
    struct world *world = *state;
    assert_field(get(world, "/healthz"), "status", "ok");
    assert_field(get(world, "/readyz"), "status", "ready");
    assert_field(get(world, "/api/v1/version"), "version", RUNLEDGER_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_unknown_route_is_a_problem_that_points_to_the_list),
        WORLD_TEST(a_wrong_method_is_told_the_right_ones),
        WORLD_TEST(head_and_a_final_slash_are_let_pass),
        WORLD_TEST(an_unknown_record_is_named),
        WORLD_TEST(an_unknown_parameter_is_told_the_known_ones),
        WORLD_TEST(the_service_says_how_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
