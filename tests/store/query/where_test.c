#include "tests/support/events.h"

static void a_search_finds_a_run_by_the_errors_of_its_own_attempts(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "retried", .state = "FINISHED", .at = 9, .start = 1, .end = 9);
    given_run(world, .id = "smooth", .state = "FINISHED", .at = 9, .start = 1, .end = 9);
    given_run(world, .id = "retried", .state = "FINISHED", .at = 9, .cluster = "c2");
    for (int i = 1; i <= 2; i++)
        given_attempt(world, .id = text_of(world, "a%d", i), .run = "retried", .state = "ERRORED",
                      .at = 1 + i, .start = i, .end = 1 + i,
                      .more = "'status_detail': 'OSError: Shard 0042 is missing'");

    assert_field(get(world, "/api/v1/runs?q=shard%200042"), "items.*.cluster", "c1");
    assert_ids(get(world, "/api/v1/runs?q=shard%200042"), "retried");
    assert_ids(get(world, "/api/v1/runs?q=shard_0042"), "");
    assert_field(get(world, "/api/v1/summary/runs?q=shard%200042"), "total", "1");
    assert_field(get(world, "/api/v1/insights/usage?q=shard%200042"), "total", "1");
    assert_field(get(world, "/api/v1/insights/failures?q=shard%200042"), "failures", "2");
    assert_field(get(world, "/api/v1/insights/failures?q=shard%200042&group_by=node"), "failures",
                 "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_search_finds_a_run_by_the_errors_of_its_own_attempts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
