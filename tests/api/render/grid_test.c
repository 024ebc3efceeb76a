/* Tables and CSV. */
#include "tests/support/events.h"

static void given_named_run(struct world *world, const char *id, const char *name)
{
    given_run(world, .id = id, .name = name, .state = "FINISHED", .at = 20, .start = 10, .end = 20);
}

static void a_table_is_aligned_by_the_width_of_its_characters(void **state)
{
    struct world *world = *state;
    given_named_run(world, "r1", "日本語");
    given_named_run(world, "r2", NULL);

    assert_string_equal(
        get(world, "/api/v1/runs?format=table&fields=name,duration_s,start_time")->body.data,
        "NAME    DURATION_S  START_TIME\n"
        "日本語        10.0  2027-01-15T08:00:10Z\n"
        "-             10.0  2027-01-15T08:00:10Z\n");
}

static void nothing_in_a_table_can_steer_a_terminal(void **state)
{
    struct world *world = *state;
    given_named_run(world, "r\r", "\x1b[2J\n\t\x7f\xc2\x9b\xe2\x80\xa8");
    assert_string_equal(get(world, "/api/v1/runs?format=table&fields=id,name")->body.data,
                        "ID     NAME\nr\\x0d  \\x1b[2J\\n\\t\\x7f\\x9b\\u2028\n");
}

static void a_table_cuts_long_text_but_never_an_id(void **state)
{
    struct world *world = *state;
    const char *id = repeated(world, "i", 100);
    given_named_run(world, id, repeated(world, "é", 100));
    assert_contains(get(world, "/api/v1/runs?format=table&fields=id,name")->body.data,
                    text_of(world, "%s  %s...\n", id, repeated(world, "é", 60)));
}

static void no_csv_cell_becomes_a_formula(void **state)
{
    struct world *world = *state;
    static const struct pair cells[] = {
        {"=1+1", "'=1+1"},    {"+1", "'+1"},
        {"-1", "'-1"},        {"@SUM(A1)", "'@SUM(A1)"},
        {" =1", "' =1"},      {"\t1", "\"'\t1\""},
        {"a;=1", "\"a;=1\""}, {"say \"a,b\"\n", "\"say \"\"a,b\"\"\n\""},
        {"a=1", "a=1"}};
    for (size_t i = 0; i < COUNT(cells); i++) {
        given_named_run(world, text_of(world, "r%zu", i), cells[i].name);
        assert_string_equal(
            get(world, text_of(world, "/api/v1/runs?format=csv&fields=name&id=r%zu", i))->body.data,
            text_of(world, "name\r\n%s\r\n", cells[i].value));
    }
}

static void a_negative_number_in_csv_stays_a_number(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 5,
                     .more = "'driver_exit_code': -9");

    const struct reply *csv = request(world, "GET", "/api/v1/jobs?fields=driver_exit_code,message",
                                      .header = {"Accept", "text/csv"});
    assert_string_equal(csv->content_type, "text/csv; charset=utf-8");
    assert_string_equal(csv->body.data, "driver_exit_code,message\r\n-9,\r\n");
}

static void a_summary_has_a_column_for_each_status_that_occurs(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1, .name = "A");
    given_actor(world, .id = "a2", .state = "DEAD", .at = 1, .name = "=B");

    assert_string_equal(get(world, "/api/v1/summary/actors?format=csv")->body.data,
                        "class_name,total,ALIVE,DEAD\r\n'=B,1,0,1\r\nA,1,1,0\r\n");
    assert_contains(get(world, "/api/v1/summary/actors?format=table")->body.data,
                    "(all)           2      1     1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_table_is_aligned_by_the_width_of_its_characters),
        WORLD_TEST(nothing_in_a_table_can_steer_a_terminal),
        WORLD_TEST(a_table_cuts_long_text_but_never_an_id),
        WORLD_TEST(no_csv_cell_becomes_a_formula),
        WORLD_TEST(a_negative_number_in_csv_stays_a_number),
        WORLD_TEST(a_summary_has_a_column_for_each_status_that_occurs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
