#include "api/ray/columns.h"

#include "tests/support/testing.h"

static void whole_numbers_get_a_point_and_nothing_else_changes(void **state)
{
    static const struct {
        const char *json, *copy, *rest;
    } cases[] = {
        {"{}", "{}", ""},
        {"{\"CPU\":1,\"GPU\":0.5,\"x\":-2,\"y\":1e+20}",
         "{\"CPU\":1.0,\"GPU\":0.5,\"x\":-2.0,\"y\":1e+20}", ""},
        {"{\"7\":7},{\"CPU\":8}]", "{\"7\":7.0}", ",{\"CPU\":8}]"},
        {"{\"a\\\":1,}\\\\\":\"NaN\",\"b\":null}]", "{\"a\\\":1,}\\\\\":\"NaN\",\"b\":null}", "]"},
        {"{\"cut\\", "{\"cut\\", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(buffer) copy = {0};
        assert_string_equal(copy_with_floats(&(struct jw){&copy}, cases[i].json), cases[i].rest);
        assert_string_equal(buffer_text(&copy), cases[i].copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_get_a_point_and_nothing_else_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
