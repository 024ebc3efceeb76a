#include "api/router.h"
#include "store/base/text.h"
#include "tests/support/events.h"

static const struct reply *send_as(struct world *world, const struct route *route,
                                   const char *encoding, struct bytes body)
{
    const char *braces = strstr(route->pattern, "{id}");
    const char *path = braces ? text_of(world, "%.*sr%s", (int)(braces - route->pattern),
                                        route->pattern, braces + strlen("{id}"))
                              : route->pattern;
    return request(world, route->method, path, body, {"Content-Encoding", encoding});
}

static void every_write_obeys_the_header(void **state)
{
    struct world *world = *state;
    const struct bytes plain = bytes_of("{}"), packed = gzipped(world, plain);
    size_t writes = 0;
    for (const struct route *route = routes; route < routes + route_count; route++) {
        if (text_equal(route->method, "GET"))
            continue;
        writes++;
        assert_problem(send_as(world, route, "br", plain), 415, "expected gzip, not 'br'");
        assert_problem(send_as(world, route, "gzip, gzip", packed), 415, "expected gzip once");
        assert_problem(send_as(world, route, "gzip", plain), 400, "the body is not");
        assert_problem(send_as(world, route, "gzip", (struct bytes){packed.data, packed.size - 1}),
                       400, "cut off");
    }
    assert_true(writes >= 10);
    assert_ids(get(world, "/api/v1/runs"), "");
}

static void the_write_api_takes_gzip(void **state)
{
    struct world *world = *state;
    const struct bytes run = gzipped(world, bytes_of("{\"id\": \"r\", \"name\": \"packed\"}"));
    assert_field(request(world, "POST", "/api/v1/runs", run, {"Content-Encoding", "X-GZIP"}),
                 "name", "packed");
    assert_field(request(world, "PATCH", "/api/v1/runs/r", bytes_of("{\"status\": \"FINISHED\"}"),
                         {"Content-Encoding", "identity"}),
                 "status", "FINISHED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_write_obeys_the_header),
        WORLD_TEST(the_write_api_takes_gzip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
