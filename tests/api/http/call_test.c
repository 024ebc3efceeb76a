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

static void a_target_in_absolute_form_is_its_path_and_its_host(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);
    assert_ids(get(world, "http://localhost:8270/api/v1/actors?status=ALIVE"), "a1");
    assert_ids(get(world, "HTTPS://[::1]/api/v1/actors?status=DEAD"), "");
    assert_int_equal(get(world, "http://localhost")->status, get(world, "/")->status);
    assert_problem(get(world, "http:///healthz"), 400, "expected a path, or a URL");
    assert_problem(get(world, "http://me@localhost/healthz"), 400, "no user or password");

    world->api.base_path = "/tools";
    assert_ids(get(world, "http://localhost/tools/api/v1/actors"), "a1");
}

static void a_duration_that_is_too_long_is_told_the_limit(void **state)
{
    struct world *world = *state;
    const char *limit = "'20001d' is longer than the limit of 20000d";
    assert_problem(get(world, "/api/v1/runs?start_time.gte=20001d"), 400, limit);
    assert_problem(get(world, "/api/v1/export?since=20001d"), 400, limit);
    assert_problem(post(world, "/api/v1/prune?retain=20001d", ""), 400, limit);
    assert_status(get(world, "/api/v1/runs?start_time.gte=20000d"), 200);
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
        WORLD_TEST(a_target_in_absolute_form_is_its_path_and_its_host),
        WORLD_TEST(a_duration_that_is_too_long_is_told_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
