/* Evidence on which more records rest than one transaction takes. */
#include "tests/support/events.h"
#include "tests/support/state.h"

enum { TASKS = 5300 };

/* Many share a time, so a slice ends among them. */
static void given_running_tasks(struct world *world, int count)
{
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < count; i++)
        buffer_puts(&lines, event_line(world, task, text_of(world, "%06x", i), "RUNNING", 1 + i % 3,
                                       .node = "0e"));
    given(world, buffer_text(&lines));
}

static const char *failed_tasks(struct world *world)
{
    return sql_column(world, "SELECT count(*) FROM tasks WHERE status = 'FAILED'");
}

static void every_slice_is_taken_even_across_a_restart(void **state)
{
    struct world *world = *state;
    given_running_tasks(world, TASKS);
    given_node(world, "0e", "DEAD", 9, 1, 9);
    restart_store(world);

    pass_seconds(world, GRACE - 1);
    assert_string_equal(failed_tasks(world), "0");
    pass_seconds(world, 1);

    assert_string_equal(failed_tasks(world), text_of(world, "%d", TASKS));
    assert_string_equal(sql_column(world, "SELECT kind FROM sweeps"), "");
    assert_counters_are_exact(world);
}

static void a_label_on_a_run_of_an_ended_cluster_leaves_the_other_records_alone(void **state)
{
    struct world *world = *state;
    given_running_tasks(world, 3);
    given_run(world, "r", "RUNNING", 1, 1);
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    pass_seconds(world, GRACE);
    const char *tasks = sql_column(world, "SELECT history FROM tasks ORDER BY id");

    assert_field(patch(world, "/api/v1/runs/r", "{'labels': {'a': 'b'}}"), "status", "ABORTED");
    pass_seconds(world, GRACE);

    assert_string_equal(sql_column(world, "SELECT history FROM tasks ORDER BY id"), tasks);
    assert_string_equal(failed_tasks(world), "3");
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ENDED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_slice_is_taken_even_across_a_restart),
        WORLD_TEST(a_label_on_a_run_of_an_ended_cluster_leaves_the_other_records_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
