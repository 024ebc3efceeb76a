/* Reaching records in the ways that the dashboard's links do. */
#include "tests/support/events.h"

#define OF_OPERATOR "'task_info': {'labels': {'__data_operator_id': 'map'}}"

static void given_run_posted(struct world *world, const char *query, const char *members)
{
    assert_status(
        post(world, text_of(world, "/api/v1/runs?%s", query), text_of(world, "{%s}", members)),
        201);
}

static void an_id_of_dots_is_written_after_an_equals_sign(void **state)
{
    struct world *world = *state;
    given_run_posted(world, "", "'id': '.'");
    given_run_posted(world, "", "'id': '..'");
    given_run_posted(world, "", "'id': '=.'");
    given_run_posted(world, "", "'id': '='");
    assert_field(get(world, "/api/v1/runs/=."), "id", ".");
    assert_field(get(world, "/api/v1/runs/=.."), "id", "..");
    assert_field(get(world, "/api/v1/runs/%3D."), "id", "=.");
    assert_field(get(world, "/api/v1/runs/="), "id", "=");
    assert_status(get(world, "/api/v1/runs/=./export"), 200);
}

static void a_search_finds_a_job_by_the_id_of_any_driver(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .submission = "etl", .at = 1, .start = 1);
    given_driver(world, .id = "02000000", .submission = "etl", .at = 2, .start = 2);
    given_driver(world, .id = "03000000", .submission = "other", .at = 3, .start = 3);
    assert_ids(get(world, "/api/v1/jobs?q=01000000"), "etl");
}

static void records_sort_by_the_name_of_their_cluster_and_then_its_id(void **state)
{
    struct world *world = *state;
    given_run_posted(world, "cluster=a&cluster_name=prod-2", "'id': '1'");
    given_run_posted(world, "cluster=c&cluster_name=prod", "'id': '2'");
    given_run_posted(world, "cluster=b&cluster_name=prod", "'id': '3'");
    given_run_posted(world, "cluster=nameless", "'id': '4'");
    const struct reply *first = get(world, "/api/v1/runs?sort=cluster_name&limit=2");
    assert_ids(first, "4 3");
    assert_ids(get(world, text_of(world, "/api/v1/runs?sort=cluster_name&after=%s",
                                  reply_field(first, "next"))),
               "2 1");
    assert_ids(get(world, "/api/v1/clusters?sort=-cluster_name"), "a c b nameless");
}

static void a_member_is_found_wherever_its_name_is_split(void **state)
{
    static const char *const configs[] = {
        "{'e': {'a/b': 1}}", "{'e/a': {'b': 2}}", "{'e': {'a': 0}, 'e/a': {'b': 3}}",
        "{'e': {'a': {'b': 0}}, 'e/a/b': 4}", "{'e': 5, '': [5], 'e/': {'a/b': 5}}"};
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(configs); i++)
        given_run_posted(world, "",
                         text_of(world, "'id': '%zu', 'run_settings': {'train_loop_config': %s}",
                                 i + 1, configs[i]));
    assert_ids(get(world, "/api/v1/runs?config.e/a/b=1,2,3,4,5&sort=-config.e/a/b"), "4 3 2 1");
    assert_field(get(world, "/api/v1/runs?id=1&fields=config.e/a/b"), "items.0",
                 "{'config.e/a/b':1}");
}

static void an_operators_tasks_include_the_calls_to_its_pool(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "01", .state = "FINISHED", .at = 1, .actor = "aa", .more = OF_OPERATOR);
    given_task(world, .id = "02", .state = "FAILED", .at = 2, .actor = "aa");
    given_task(world, .id = "03", .state = "FINISHED", .at = 3, .actor = "bb");
    given_task(world, .id = "04", .state = "FINISHED", .at = 4, .actor = "aa", .cluster = "c2");
    assert_ids(get(world, "/api/v1/tasks?operator_id=map"), "01.0");
    assert_ids(get(world, "/api/v1/tasks?of_operator=map&sort=id"), "01.0 02.0");
    assert_field(get(world, "/api/v1/summary/tasks?of_operator=map&status=failed"), "total", "1");
    assert_problem(get(world, "/api/v1/actors?of_operator=map"), 400, "unknown parameter");
}

static void a_run_can_count_its_workers_in_place_of_listing_them(void **state)
{
    struct world *world = *state;
    given_run_posted(world, "", "'id': 'r', 'workers': [{'world_rank': 0}, {'world_rank': 1}]");
    const struct reply *reply = get(world, "/api/v1/runs/r?workers=false");
    assert_field(reply, "attempts.0.worker_count", "2");
    assert_field(reply, "attempts.0.workers", "(missing)");
    assert_field(get(world, "/api/v1/runs/r"), "attempts.0.workers.*.world_rank", "0 1");
    assert_problem(get(world, "/api/v1/runs/r?workers=some"), 400,
                   "workers: expected true or false");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_id_of_dots_is_written_after_an_equals_sign),
        WORLD_TEST(a_search_finds_a_job_by_the_id_of_any_driver),
        WORLD_TEST(records_sort_by_the_name_of_their_cluster_and_then_its_id),
        WORLD_TEST(a_member_is_found_wherever_its_name_is_split),
        WORLD_TEST(an_operators_tasks_include_the_calls_to_its_pool),
        WORLD_TEST(a_run_can_count_its_workers_in_place_of_listing_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
