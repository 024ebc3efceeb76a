/* Fields whose columns do not hold them as they are. */
#include "tests/support/events.h"

#define TASKS "/api/v1/tasks"

static void assert_tasks_have_their_ids(struct world *world)
{
    assert_field(get(world, TASKS "?sort=task_id"), "items.*.task_id", "0a 0a01 b2");
    assert_ids(get(world, TASKS "?task_id=0a"), "0a.0");
    assert_ids(get(world, TASKS "?task_id!=0a&sort=-task_id"), "b2.0 0a01.0");
    assert_field(get(world, "/api/v1/summary/tasks?group_by=task_id"), "groups.*.key",
                 "0a 0a01 b2");
}

static void a_task_id_is_stored_once_and_reads_as_if_twice(void **state)
{
    struct world *world = *state;
    given_task(world, "b2", "RUNNING", 1);
    given_task(world, "0a01", "RUNNING", 2);
    given_task(world, "0a", "RUNNING", 3);
    given_task(world, "0a", "FINISHED", 4);

    assert_string_equal(sql_column(world, "SELECT DISTINCT task_id FROM tasks"), ".");
    assert_tasks_have_their_ids(world);

    /* As release 0.1.0 stored it. */
    sql_write(world, "UPDATE tasks SET task_id = ?1 WHERE id = '0a01.0'", value_text("0a01"));
    given_task(world, "0a01", "FINISHED", 5);
    assert_tasks_have_their_ids(world);
}

static const char *last_words(struct world *world, int actor)
{
    return text_of(world, "%s%d", repeated(world, "so long ", 10), actor / 2);
}

static void each_record_of_a_batch_gets_its_own_compressed_value(void **state)
{
    enum { ACTORS = 40 };
    struct world *world = *state;
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < ACTORS; i++) {
        const char *cause =
            text_of(world, "'death_cause': {'actor_died_error_context': {'error_message': '%s'}}",
                    last_words(world, i));
        buffer_puts(&lines,
                    event_line(world, actor, text_of(world, "%02x", i), "DEAD", 1, .more = cause));
    }
    given(world, buffer_text(&lines));

    for (int i = 0; i < ACTORS; i++)
        assert_field(get(world, text_of(world, "/api/v1/actors/%02x", i)),
                     "death_cause.actor_died_error_context.error_message", last_words(world, i));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_task_id_is_stored_once_and_reads_as_if_twice),
        WORLD_TEST(each_record_of_a_batch_gets_its_own_compressed_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
