#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/text.h"

static void a_character_is_read_with_its_length(void **state)
{
    uint32_t character;
    assert_true(utf8_decode("ab", 2, &character) == 1 && character == 'a');
    assert_true(utf8_decode("\xF0\x9F\x94\xA5!", 5, &character) == 4 && character == 0x1F525);
    assert_int_equal(utf8_decode("\xF0\x9F\x94\xA5", 3, &character), 0);
    assert_int_equal(utf8_decode("\xED\xA0\x80", 3, &character), 0); /* a surrogate */
}

static void a_list_holds_whole_words_and_needs_no_last_space(void **state)
{
    assert_true(text_lists("db poll", "poll") && text_lists("db, poll ", "db"));
    assert_false(text_lists("db poll-every", "poll") || text_lists("db poll", "poll-every"));
    assert_false(text_lists("", "db") || text_lists("db ", ""));
}

static void overlong_cut_and_stray_bytes_are_not_clean(void **state)
{

    static const char *const texts[] = {
        "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xE2\x82", "\xE2\x82x",
        "\x80",     "\xFF"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_false(text_is_clean(texts[i], strlen(texts[i])));
    assert_false(text_is_clean("a\0b", 3));
}

static void cleaning_replaces_only_the_bad_bytes(void **state)
{

    SCOPED(buffer) clean = {0};
    text_put_clean(&clean, "é\0x\xFF", 5);
    assert_string_equal(buffer_text(&clean), "é" REPLACEMENT_CHARACTER "x" REPLACEMENT_CHARACTER);
}

static void a_number_is_the_whole_text_or_nothing(void **state)
{

    static const char *const neither[] = {"", "-", " 1", "1 ", "0x10", "nan", "inf", "1e999"};
    int64_t integer;
    double real;
    for (size_t i = 0; i < COUNT(neither); i++) {
        assert_false(text_to_int(neither[i], &integer));
        assert_false(text_to_real(neither[i], &real));
    }
    assert_false(text_to_int("9223372036854775808", &integer));
    assert_true(text_to_int("-9223372036854775808", &integer) && integer == INT64_MIN);
    assert_true(text_to_real("-2.5e1", &real) && real == -25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_character_is_read_with_its_length),
        cmocka_unit_test(a_list_holds_whole_words_and_needs_no_last_space),
        cmocka_unit_test(overlong_cut_and_stray_bytes_are_not_clean),
        cmocka_unit_test(cleaning_replaces_only_the_bad_bytes),
        cmocka_unit_test(a_number_is_the_whole_text_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
