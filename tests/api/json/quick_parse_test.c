/* The quick parser gives jansson's very tree, or leaves the text to jansson. */
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "api/json/quick_parse.h"

/* Says whether it took the text. The copy ends where the text does, so a sanitizer sees an overrun.
 */
static bool agrees(const char *text, size_t size)
{
    char *exact = memcpy(heap_alloc(size), text, size);
    json_auto_t *quick = json_quick_parse(exact, size);
    free(exact);
    if (!quick)
        return false;
    json_auto_t *theirs = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    assert_non_null(theirs);
    /* As text, which also shows the order of keys, and tells 1 from 1.0. */
    char *ours_dumped = json_dumps(quick, JSON_ENCODE_ANY);
    char *theirs_dumped = json_dumps(theirs, JSON_ENCODE_ANY);
    assert_string_equal(ours_dumped, theirs_dumped);
    free(ours_dumped);
    free(theirs_dumped);
    return true;
}

static const char *const ordinary[] = {
    "{}",
    " [ ] ",
    "{\"a\" : 1 ,\r\n\t\"b\" : [ true , false , null ] }",
    "{\"a\":1,\"b\":2,\"a\":{\"\":\"\"}}",
    "{\"k\\u0065y\\n\":\"v\\talue\",\"\\\\\":{\"\\\"\":\"\\/\\b\\f\\r\"}}",
    "\"caf\xC3\xA9 \xE2\x82\xAC \xF0\x9F\x99\x82 \x7F, and sixteen plain bytes\"",
    "\"\\u00e9\\u20AC\\uffff\"",
    "[0,-0,-0.0,1.5,1e3,1E+3,2.5e-3,1e-999,9223372036854775807,-9223372036854775808]",
};

static void ordinary_json_is_taken(void **state)
{
    for (size_t i = 0; i < COUNT(ordinary); i++)
        assert_true(agrees(ordinary[i], strlen(ordinary[i])));
}

static void the_rest_is_left_to_jansson(void **state)
{
    static const char *const texts[] = {
        "",
        " ",
        "[1,]",
        "{\"a\":1,}",
        "{\"a\"}",
        "{a:1}",
        "[1 2]",
        "{} {}",
        "[1}",
        "nul",
        "truer",
        "01",
        "-",
        "+1",
        "1.",
        ".5",
        "1e",
        "1e+-1",
        "1e999",
        "NaN",
        "9223372036854775808",
        "\"open",
        "\"\\",
        "\"\\x\"",
        "\"\\u12\"",
        "\"\\u0000\"",
        "\"\\ud83d\\ude42\"",
        "\"\n\"",
        "\"\xC3\"",
        "\"\xC0\x80\"",
        "\"\xED\xA0\x80\"",
        "\"\xF4\x90\x80\x80\"",
        "\xEF\xBB\xBF{}",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_false(agrees(texts[i], strlen(texts[i])));
}

static void nesting_stops_at_the_limit(void **state)
{
    char text[2 * (JSON_MAX_DEPTH + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_false(agrees(text, sizeof text));
    assert_true(agrees(text + 1, sizeof text - 2));
}

static void damaged_texts_never_read_differently(void **state)
{
    static const char bytes[] = "\"\\{}[],:. \n-+019eEudntf\0\x1F\x7F\x80\xC3\xED\xFF";
    struct dice dice = {1};
    int taken = 0;
    for (int round = 0; round < 100000; round++) {
        char text[128];
        const size_t size =
            (size_t)snprintf(text, sizeof text, "%s", ordinary[dice_roll(&dice, COUNT(ordinary))]);
        for (size_t left = 1 + dice_roll(&dice, 2); left; left--)
            text[dice_roll(&dice, size)] = bytes[dice_roll(&dice, sizeof bytes - 1)];
        taken += agrees(text, dice_roll(&dice, 8) ? size : dice_roll(&dice, size));
    }
    assert_in_range(taken, 5000, 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_json_is_taken),
        cmocka_unit_test(the_rest_is_left_to_jansson),
        cmocka_unit_test(nesting_stops_at_the_limit),
        cmocka_unit_test(damaged_texts_never_read_differently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
