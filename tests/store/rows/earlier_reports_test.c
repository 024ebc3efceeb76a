/* A record that was written many times, as users see it. */
#include <stdlib.h>

#include "tests/support/events.h"
#include "tests/support/state.h"

#define RUN "/api/v1/runs/r"

enum { WRITES = 200 };

static void label_often(struct world *world, int from, int to)
{
    for (int step = from; step < to; step++)
        assert_status(patch(world, RUN, text_of(world, "{'labels': {'step': '%d'}}", step)), 200);
}

static void given_a_much_labelled_run(struct world *world)
{
    given_run(world, "r", "RUNNING", 1, 1, .name = "first");
    label_often(world, 0, WRITES);
}

static size_t exported_events(struct world *world)
{
    return json_array_size(get(world, "/api/v1/export?history=true&kind=runs")->json);
}

static void its_row_stays_small(void **state)
{
    struct world *world = *state;
    given_a_much_labelled_run(world);
    label_often(world, WRITES, 5 * WRITES);
    const char *size = sql_column(world, "SELECT length(history) FROM runs");
    assert_in_range(strtol(size, NULL, 10), 1, 2000);
    assert_field(get(world, RUN), "labels.step", "999");
    assert_field(get(world, RUN), "name", "first");
}

static void the_export_of_its_history_has_every_write(void **state)
{
    struct world *world = *state, *copy = another_world(world);
    given_a_much_labelled_run(world);
    restart_store(world);
    assert_int_equal(exported_events(world), 1 + WRITES);

    given(copy, get(world, "/api/v1/export?history=true")->body.data);
    assert_same_state(world, copy);
    assert_int_equal(exported_events(copy), 1 + WRITES);
}

static void a_late_event_takes_its_place_and_a_repeated_one_changes_nothing(void **state)
{
    struct world *world = *state;
    given_a_much_labelled_run(world);
    const char *late = event_line(world, run, "r", "RESTARTING", 2, 1);
    given(world, late);
    given(world, late);
    label_often(world, WRITES, WRITES + 1);

    assert_field(get(world, RUN), "timeline.*.status", "RUNNING RESTARTING");
    assert_int_equal(exported_events(world), 3 + WRITES);
}

static void what_it_set_aside_goes_with_it(void **state)
{
    struct world *world = *state;
    given_a_much_labelled_run(world);
    assert_string_equal(sql_column(world, "SELECT DISTINCT id FROM earlier_reports"), "r");
    assert_status(request(world, "DELETE", "/api/v1/clusters/c1"), 200);
    assert_string_equal(sql_column(world, "SELECT id FROM earlier_reports"), "");
}

static void damage_to_what_it_set_aside_fails_only_what_needs_that(void **state)
{
    struct world *world = *state;
    given_a_much_labelled_run(world);
    sql_write(world, "UPDATE earlier_reports SET reports = ?1", value_bytes("\xff", 1));

    label_often(world, WRITES, 2 * WRITES);
    assert_problem(post_events(world, event_line(world, run, "r", "RESTARTING", 2, 1)), 500,
                   "earlier history of run 'r' is damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(its_row_stays_small),
        WORLD_TEST(the_export_of_its_history_has_every_write),
        WORLD_TEST(a_late_event_takes_its_place_and_a_repeated_one_changes_nothing),
        WORLD_TEST(what_it_set_aside_goes_with_it),
        WORLD_TEST(damage_to_what_it_set_aside_fails_only_what_needs_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
