#include "api/http/access.h"
#include "api/router.h"

#include "store/base/text.h"
#include "tests/support/requests.h"

#define READER                          \
    {                                   \
        "Authorization", "Bearer reads" \
    }
#define WRITER                           \
    {                                    \
        "Authorization", "Bearer writes" \
    }
#define FOREIGN                           \
    {                                     \
        "Origin", "https://other.example" \
    }
#define WRITERS_PASSWORD                          \
    {                                             \
        "Authorization", "Basic cmF5OndyaXRlcw==" \
    } /* ray:writes */

static const struct access open_access = {0}, with_tokens = {"reads", "writes"};

static enum error_kind judge(const struct access *access, enum right needed, struct pair *headers,
                             size_t count)
{
    struct error err;
    const struct request request = {.headers = headers, .header_count = count};
    return access_check(access, &request, needed, &(struct caller){0}, NULL, &err) ? ERROR_NONE
                                                                                   : err.kind;
}

#define assert_verdict(verdict, access, needed, ...) \
    assert_int_equal(judge(access, needed, SLICE(((struct pair[]){__VA_ARGS__}))), verdict)

static void every_route_but_the_open_ones_needs_its_token(void **state)
{
    struct world *world = *state;
    world->api.access = with_tokens;
    SCOPED(buffer) open = {0};
    for (const struct route *route = routes; route < routes + route_count; route++) {
        const char *pattern = route->pattern, *brace = strchr(pattern, '{');
        const char *path = brace ? text_of(world, "%.*sx%s", (int)(brace - pattern), pattern,
                                           strchr(brace, '}') + 1)
                                 : pattern;
        if (request(world, route->method, path)->status != 401)
            buffer_put_listed(&open, pattern);
        if (!text_equal(route->method, "GET"))
            assert_problem(request(world, route->method, path, .header = READER), 403,
                           "only reads");
    }
    assert_string_equal(buffer_text(&open), "/, /web/{path}, /healthz, /readyz");
}

static void a_stranger_learns_nothing_from_a_bad_request(void **state)
{
    struct world *world = *state;
    world->api.access = with_tokens;
    assert_problem(get(world, "/nowhere"), 401, "needs a token");
    assert_problem(get(world, "/clusters/unknown/api/jobs"), 401, "needs a token");
    assert_problem(request(world, "PUT", "/api/v1/runs"), 401, "needs a token");
    assert_problem(request(world, "PUT", "/api/v1/runs", .header = READER), 405, "takes GET");
}

static void only_rays_routes_make_a_browser_prompt(void **state)
{
    struct world *world = *state;
    world->api.access = with_tokens;
    assert_true(
        text_starts_with(reply_header(get(world, "/api/v1/runs"), "WWW-Authenticate"), "Bearer "));
    assert_true(
        text_starts_with(reply_header(get(world, "/clusters/c/"), "WWW-Authenticate"), "Basic "));
}

static void a_token_comes_in_any_of_three_ways(void **state)
{
    assert_verdict(ERROR_NONE, &with_tokens, RIGHT_INGEST, WRITER);
    assert_verdict(ERROR_NONE, &with_tokens, RIGHT_READ, WRITER);
    assert_verdict(ERROR_NONE, &with_tokens, RIGHT_READ, {"authorization", "bearer  reads "});
    assert_verdict(ERROR_NONE, &with_tokens, RIGHT_INGEST, WRITERS_PASSWORD);
    assert_verdict(ERROR_NONE, &with_tokens, RIGHT_READ, {"Authorization", "Bearer of-a-proxy"},
                   {"x-ray-authorization", "Bearer reads"});
}

static void nothing_but_the_whole_token_passes(void **state)
{
    static const char *const guesses[] = {
        "",
        "Bearer",
        "Bearer ",
        "Bearer read",
        "Bearer readsreads",
        "Bearer Reads",
        "Bearerreads",
        "reads",
        "Basic reads",
        "Basic ",
        "Basic !",
        "Basic Og==",
        "Basic cmVhZHM=",
        "Basic OnJlYWRzAA==", /* the token and a NUL */
    };
    for (size_t i = 0; i < COUNT(guesses); i++)
        assert_verdict(ERROR_UNAUTHORIZED, &with_tokens, RIGHT_READ, {"Authorization", guesses[i]});
}

static void one_token_closes_everything(void **state)
{
    const struct access only_write = {.write_token = "writes"}, only_read = {"reads"};
    assert_verdict(ERROR_UNAUTHORIZED, &only_write, RIGHT_READ, {"Authorization", "Bearer "});
    assert_verdict(ERROR_UNAUTHORIZED, &only_read, RIGHT_INGEST, {"Authorization", "Bearer "});
    assert_verdict(ERROR_FORBIDDEN, &only_read, RIGHT_INGEST, READER);
}

static void without_tokens_a_foreign_page_is_refused(void **state)
{
    const struct pair host = {"Host", "localhost:8270"};
    assert_verdict(ERROR_FORBIDDEN, &open_access, RIGHT_READ, host, FOREIGN);
    assert_verdict(ERROR_FORBIDDEN, &open_access, RIGHT_INGEST, host, FOREIGN, WRITER);
    assert_verdict(ERROR_FORBIDDEN, &open_access, RIGHT_INGEST, host, {"Origin", "null"});
    assert_verdict(ERROR_FORBIDDEN, &open_access, RIGHT_INGEST, host,
                   {"Origin", "http://localhost:3000"});
    assert_verdict(ERROR_FORBIDDEN, &open_access, RIGHT_INGEST, host,
                   {"Origin", "https://localhost:8270"}, {"Sec-Fetch-Site", "cross-site"});
    assert_verdict(ERROR_NONE, &open_access, RIGHT_INGEST, host,
                   {"Origin", "http://localhost:8270"});
}

static void our_own_page_is_known_behind_a_proxy(void **state)
{
    const struct pair host = {"Host", "127.0.0.1:8270"};
    assert_verdict(ERROR_NONE, &open_access, RIGHT_INGEST, host, FOREIGN,
                   {"Sec-Fetch-Site", "same-origin"});
    assert_verdict(ERROR_NONE, &open_access, RIGHT_INGEST, host, FOREIGN,
                   {"X-Forwarded-Host", "other.example"});
}

static void a_remembered_password_is_of_no_use_to_a_foreign_page(void **state)
{
    const struct access shared = {"reads", "writes", {(const char *[]){"*"}, 1}};
    assert_verdict(ERROR_FORBIDDEN, &shared, RIGHT_INGEST, WRITERS_PASSWORD, FOREIGN);
    assert_verdict(ERROR_NONE, &shared, RIGHT_INGEST, WRITER, FOREIGN);
}

static void without_tokens_only_private_and_given_names_are_ours(void **state)
{
    static const char *const ours[] = {
        "localhost",    "localhost.:1",      "127.0.0.1:8270",    "[::1]:8270",
        "runledger:80", "a.localhost",       "runledger.ray.svc", "runledger.ray.svc.cluster.local",
        "a.INTERNAL",   "a.corp.example:443"};
    static const char *const others[] = {"other.example",     "other.example.:80",
                                         "127.0.0.1.example", "localhost.example",
                                         "a.notlocal",        "acorp.example"};
    const struct access named = {.hosts = {(const char *[]){"*.corp.example"}, 1}};
    for (size_t i = 0; i < COUNT(ours); i++)
        assert_verdict(ERROR_NONE, &named, RIGHT_READ, {"Host", ours[i]});
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_verdict(ERROR_FORBIDDEN, &named, RIGHT_READ, {"Host", others[i]});
        assert_verdict(ERROR_NONE, &with_tokens, RIGHT_READ, {"Host", others[i]}, READER);
    }
    /* Cut to the longest a name can be, this one would look private. */
    const char *padded =
        text_of((struct world *)*state, "%s.local.example", repeated(*state, "a", 249));
    assert_verdict(ERROR_FORBIDDEN, &named, RIGHT_READ, {"Host", padded});
}

static void a_base_path_moves_every_route_and_leaves_the_probes(void **state)
{
    struct world *world = *state;
    world->api.base_path = "/a/b";
    const struct reply *run = post(world, "/a/b/api/v1/runs?cluster=c", "{'id':'r','name':'n'}");
    assert_field(get(world, reply_header(run, "Location")), "id", "r");
    assert_status(get(world, "/a/b/api/v0/actors"), 200);
    assert_status(get(world, "/a/b/healthz"), 200);
    assert_status(get(world, "/readyz"), 200);
    assert_string_equal(reply_header(get(world, "/a/b"), "Location"), "./b/");
    assert_problem(get(world, "/api/v1/runs"), 404, "under /a/b/");
    assert_problem(get(world, "/a/bc/api/v1/runs"), 404, "under /a/b/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_route_but_the_open_ones_needs_its_token),
        WORLD_TEST(a_stranger_learns_nothing_from_a_bad_request),
        WORLD_TEST(only_rays_routes_make_a_browser_prompt),
        cmocka_unit_test(a_token_comes_in_any_of_three_ways),
        cmocka_unit_test(nothing_but_the_whole_token_passes),
        cmocka_unit_test(one_token_closes_everything),
        cmocka_unit_test(without_tokens_a_foreign_page_is_refused),
        cmocka_unit_test(our_own_page_is_known_behind_a_proxy),
        cmocka_unit_test(a_remembered_password_is_of_no_use_to_a_foreign_page),
        WORLD_TEST(without_tokens_only_private_and_given_names_are_ours),
        WORLD_TEST(a_base_path_moves_every_route_and_leaves_the_probes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
