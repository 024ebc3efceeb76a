#include "tests/support/events.h"
#include "tests/support/state.h"

static void given_actors(struct world *world)
{
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .name = "B", .job = "01000000",
                .more = "'pid': 7");
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 10, .name = "B", .job = "02000000");
    given_actor(world, .id = "a2", .state = "DEAD", .at = 20);
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 10, .name = "A", .job = "01000000",
                .cluster = "c2");
    given_actor(world, .id = "a4", .state = "DEAD", .at = 10);
}

static void an_empty_summary_has_its_shape(void **state)
{
    struct world *world = *state;
    assert_field(get(world, "/api/v1/summary/jobs"), "",
                 "{'total':0,'by_status':{},'group_by':'cluster','groups':[]}");
}

static void actors_are_grouped_by_class_with_the_largest_first(void **state)
{
    struct world *world = *state;
    given_actors(world);

    const struct reply *summary = get(world, "/api/v1/summary/actors");
    assert_field(summary, "total", "4");
    assert_field(summary, "by_status", "{'ALIVE':2,'DEAD':2}");
    assert_field(summary, "groups.*.key", "B A null");
    assert_field(summary, "groups.0", "{'key':'B','total':2,'by_status':{'ALIVE':1,'DEAD':1}}");
}

static void any_field_with_few_values_can_group(void **state)
{
    struct world *world = *state;
    given_actors(world);

    assert_field(get(world, "/api/v1/summary/actors?group_by=cluster"), "groups.*.total", "3 1");
    assert_field(get(world, "/api/v1/summary/actors?group_by=job_id"), "groups.*.key",
                 "01000000 02000000 null");
    assert_field(get(world, "/api/v1/summary/actors?group_by=pid"), "groups.*.key", "null 7");
    assert_problem(get(world, "/api/v1/summary/actors?group_by=start_time"), 400,
                   "differs for nearly every record");
    assert_problem(get(world, "/api/v1/summary/actors?limit=1"), 400, "unknown parameter 'limit'");
}

static void a_summary_counts_what_the_list_with_its_filters_shows(void **state)
{
    struct world *world = *state;
    static const char *const filters[] = {"status=dead",
                                          "status!=dead",
                                          "status=",
                                          "class_name=B",
                                          "class_name!=B",
                                          "class_name=",
                                          "class_name!=",
                                          "cluster=c2",
                                          "cluster!=c2",
                                          "job_id=01000000",
                                          "job_id!=01000000",
                                          "job_id=",
                                          "job_id=01000000&cluster=c1&status=alive",
                                          "job_id=nobody",
                                          "pid.gte=1",
                                          "q=b",
                                          "since=2027-01-15T08:00:15Z",
                                          "inferred=false"};
    given_actors(world);

    for (size_t i = 0; i < COUNT(filters); i++) {
        const struct reply *list =
            get_every_page(world, text_of(world, "/api/v1/actors?%s", filters[i]));
        assert_field(get(world, text_of(world, "/api/v1/summary/actors?%s", filters[i])), "total",
                     text_of(world, "%zu", json_array_size(list->json)));
    }
}

static void a_record_moves_to_its_group_when_we_learn_it(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "7a", .state = "RUNNING", .at = 10);
    given_task(world, .id = "7a", .at = 5, .name = "f", .job = "01000000");
    assert_field(get(world, "/api/v1/summary/tasks"), "groups.*.key", "f");
    assert_counters_are_exact(world);
}

static void a_record_without_a_status_is_counted_as_unknown(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .at = 10);
    assert_field(get(world, "/api/v1/summary/runs"), "by_status", "{'UNKNOWN':1}");
    given_run(world, .id = "known", .state = "RUNNING", .at = 10);
    assert_ids(get(world, "/api/v1/runs?status=unknown"), "r");
    assert_ids(get(world, "/api/v1/runs?status!=UNKNOWN"), "known");
    assert_field(get(world, "/api/v1/summary/runs?status=unknown"), "total", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_empty_summary_has_its_shape),
        WORLD_TEST(actors_are_grouped_by_class_with_the_largest_first),
        WORLD_TEST(any_field_with_few_values_can_group),
        WORLD_TEST(a_summary_counts_what_the_list_with_its_filters_shows),
        WORLD_TEST(a_record_moves_to_its_group_when_we_learn_it),
        WORLD_TEST(a_record_without_a_status_is_counted_as_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
