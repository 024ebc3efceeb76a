#include "api/ray/columns.h"

#include "tests/support/testing.h"

static void whole_numbers_get_a_point_and_nothing_else_changes(void **state)
{
    static const struct {
        const char *json, *written;
    } cases[] = {
        {"{}", "{}"},
        {"{\"CPU\":1,\"GPU\":0.5,\"x\":-2,\"y\":1e+20}",
         "{\"CPU\":1.0,\"GPU\":0.5,\"x\":-2.0,\"y\":1e+20}"},
        {"{\"7\":\"NaN\",\"b\":null}", "{\"7\":\"NaN\",\"b\":null}"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(buffer) out = {0};
        json_auto_t *json = json_loads(cases[i].json, 0, NULL);
        write_floats(&(struct jw){&out}, json);
        assert_string_equal(buffer_text(&out), cases[i].written);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_get_a_point_and_nothing_else_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
