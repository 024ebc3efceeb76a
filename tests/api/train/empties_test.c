#include "tests/support/requests.h"

static void given_full_run(struct world *world)
{
    assert_status(post(world, "/api/v1/runs",
                       "{'id': 'r', 'name': 'n', 'job_id': '01', 'framework_versions': {'a': '1'}, "
                       "'labels': {'a': 'b'}, 'status_detail': 'd', 'resources': [{'GPU': 1}], "
                       "'workers': [{'local_rank': 0}, {'local_rank': 1, 'node_id': 'ab'}]}"),
                  201);
}

static void a_patch_that_would_be_ignored_is_refused_whole(void **state)
{
    struct world *world = *state;
    static const struct pair refusals[] = {
        {"{'name': '', 'labels': {}}", "name: once set, it can be changed but not made empty"},
        {"{'job_id': ''}", "job_id: once set"},
        {"{'framework_versions': {}}", "framework_versions: once set"},
        {"{'name': 'other', 'resources': []}", "resources: once set"},
        {"{'name': 'other', 'workers': [{'world_rank': 1, 'node_id': ''}]}",
         "world_rank 1: node_id: once set"},
    };
    given_full_run(world);
    const char *before = get(world, "/api/v1/export?history=true")->body.data;

    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_problem(patch(world, "/api/v1/runs/r", refusals[i].name), 400, refusals[i].value);
    assert_problem(patch(world, "/api/v1/attempts/r", "{'workers': [{}, {'local_rank': 0}]}"), 400,
                   "world_rank 1: local_rank: once set, it can be changed but not made zero");

    assert_string_equal(get(world, "/api/v1/export?history=true")->body.data, before);
}

static void a_patch_may_empty_what_is_empty_or_is_replaced_whole(void **state)
{
    struct world *world = *state;
    given_full_run(world);

    const struct reply *run =
        patch(world, "/api/v1/runs/r",
              "{'labels': {}, 'status_detail': '', 'controller_actor_id': '', "
              "'workers': [{'local_rank': 0, 'node_id': ''}]}");

    assert_field(run, "labels", "{}");
    assert_field(run, "status_detail", "");
    assert_field(run, "controller_actor_id", "null");
    assert_field(get(world, "/api/v1/workers?sort=world_rank"), "items.*.node_id", "null ab");
}

static void a_run_that_is_sent_again_keeps_what_comes_empty(void **state)
{
    struct world *world = *state;
    given_full_run(world);
    const struct reply *run = post(world, "/api/v1/runs", "{'id': 'r', 'name': '', 'job_id': ''}");
    assert_field(run, "name", "n");
    assert_field(run, "job_id", "01");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_patch_that_would_be_ignored_is_refused_whole),
        WORLD_TEST(a_patch_may_empty_what_is_empty_or_is_replaced_whole),
        WORLD_TEST(a_run_that_is_sent_again_keeps_what_comes_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
