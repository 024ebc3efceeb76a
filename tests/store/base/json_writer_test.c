#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/json_writer.h"
#include "store/base/text.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *read_back(const struct buffer *text)
{
    json_t *json = json_loadb(text->data, text->size,
                              JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    assert_non_null(json);
    return json;
}

static void commas_go_between_values_only(void **state)
{

    SCOPED(buffer) text = {0};
    struct jw out = {&text};

    jw_begin_object(&out);
    jw_begin_array(jw_key(&out, "a"));
    jw_int(&out, INT64_MIN);
    jw_begin_object(&out);
    jw_end_object(&out);
    jw_string(&out, NULL);
    jw_end_array(&out);
    jw_bool(jw_key(&out, "\"\n"), true);
    jw_end_object(&out);

    assert_string_equal(buffer_text(&text),
                        "{\"a\":[-9223372036854775808,{},null],\"\\\"\\n\":true}");
}

static void what_json_has_no_number_for_is_a_string(void **state)
{

    SCOPED(buffer) text = {0};
    struct jw out = {&text};

    jw_real(&out, NAN);
    jw_real(&out, INFINITY);
    jw_real(&out, -INFINITY);
    jw_real(&out, 0.1);

    assert_string_equal(buffer_text(&text), "\"NaN\",\"Infinity\",\"-Infinity\",0.1");
}

static void any_finite_number_reads_back(void **state)
{

    struct dice dice = {1};
    for (int i = 0; i < 5000; i++) {
        const union {
            uint64_t bits;
            double real;
        } number = {dice_bits(&dice)};
        SCOPED(buffer) text = {0};
        jw_real(&(struct jw){&text}, number.real);
        json_auto_t *json = read_back(&text);
        assert_true(!isfinite(number.real) || json_number_value(json) == number.real);
    }
}

static void any_bytes_become_the_strict_json_of_their_clean_text(void **state)
{

    struct dice dice = {1};
    for (int round = 0; round < 5000; round++) {
        char bytes[50];
        const size_t rarity = 1 + dice_roll(&dice, 20);
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(dice_roll(&dice, rarity) ? 'a' : 1 + dice_roll(&dice, 255));
        SCOPED(buffer) text = {0};
        SCOPED(buffer) clean = {0};
        jw_text(&(struct jw){&text}, bytes, sizeof bytes);
        text_put_clean(&clean, bytes, sizeof bytes);
        json_auto_t *json = read_back(&text);
        assert_string_equal(json_string_value(json), buffer_text(&clean));
    }
}

static void seconds_are_written_as_printf_would(void **state)
{
    struct dice dice = {1};
    for (int i = 0; i < 100000; i++) {
        const int64_t nanoseconds = (int64_t)(dice_bits(&dice) >> (15 + dice_roll(&dice, 48)));
        const double seconds = (double)nanoseconds / 1e9;
        SCOPED(buffer) ours = {0};
        SCOPED(buffer) printed = {0};
        jw_real(&(struct jw){&ours}, seconds);
        buffer_printf(&printed, "%.15g", seconds);
        assert_string_equal(buffer_text(&ours), buffer_text(&printed));
    }
}

static void a_real_has_the_fewest_digits_that_read_back(void **state)
{
    struct dice dice = {1};
    for (int round = 0; round < 20000; round++) {
        char text[32];
        const double any = (double)dice_bits(&dice) * pow(10, -25 + (int)dice_roll(&dice, 23));
        snprintf(text, sizeof text, "%.*g", 1 + (int)dice_roll(&dice, 17), any);
        const double number = strtod(text, NULL);
        int precision = 15;
        do
            snprintf(text, sizeof text, "%.*g", precision++, number);
        while (strtod(text, NULL) != number);
        SCOPED(buffer) ours = {0};
        jw_real(&(struct jw){&ours}, number);
        assert_string_equal(buffer_text(&ours), text);
    }
}

static void plain_text_ends_at_any_special_byte_in_any_place(void **state)
{
    for (int byte = 0; byte < 256; byte++) {
        const bool is_plain = byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
        for (size_t place = 0; place < 19; place++) {
            char text[] = "! #[]~! #[]~! #[]~!";
            text[place] = (char)byte;
            assert_int_equal(json_count_plain(text, 19), is_plain ? 19 : place);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_go_between_values_only),
        cmocka_unit_test(what_json_has_no_number_for_is_a_string),
        cmocka_unit_test(any_finite_number_reads_back),
        cmocka_unit_test(any_bytes_become_the_strict_json_of_their_clean_text),
        cmocka_unit_test(seconds_are_written_as_printf_would),
        cmocka_unit_test(a_real_has_the_fewest_digits_that_read_back),
        cmocka_unit_test(plain_text_ends_at_any_special_byte_in_any_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
