#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/encoding.h"
#include "store/rows/compression.h"

#define DEATH_CAUSE                                                                               \
    "{\"actor_died_error_context\":{\"error_message\":\"The actor is dead because it was killed " \
    "by `ray.kill`.\",\"pid\":693,\"never_started\":false,\"reason\":\"RAY_KILL\"}}"

static void any_text_comes_back_as_it_was(void **state)
{
    static const char *const pieces[] = {"(", "\"pid\":", "{", "é", "0", "task:execute", "x", " "};
    struct dice dice = {1};
    for (size_t i = 0; i < 2000; i++) {
        SCOPED(arena) arena = {0};
        SCOPED(buffer) text = {0};
        for (size_t count = dice_roll(&dice, i + 1); count > 0; count--)
            buffer_puts(&text, pieces[dice_roll(&dice, COUNT(pieces))]);
        const struct value given = value_text(buffer_text(&text));
        struct value value = value_compress(given, &arena);
        assert_true(value.size <= given.size);
        assert_true(value_decompress(&value, &arena));
        assert_true(value_equal(value, given));
        assert_string_equal(value.text, given.text);
    }
}

static void what_was_once_stored_stays_readable(void **state)
{
    static const char stored[] = "28b52ffd209b850000183639330310091931234900b22c0502";
    SCOPED(arena) arena = {0};
    SCOPED(buffer) bytes = {0};
    assert_true(hex_decode(&bytes, stored, strlen(stored)));
    struct value value = value_bytes(bytes.data, bytes.size);
    assert_true(value_decompress(&value, &arena));
    assert_string_equal(value.text, DEATH_CAUSE);
}

static void a_frame_that_is_cut_short_is_damaged(void **state)
{
    SCOPED(arena) arena = {0};
    const struct value whole = value_compress(value_text(DEATH_CAUSE), &arena);
    assert_in_range(whole.size, 1, strlen(DEATH_CAUSE) / 2);
    for (uint32_t size = sizeof(uint32_t); size < whole.size; size++)
        assert_false(
            value_decompress(&(struct value){VALUE_BYTES, size, .text = whole.text}, &arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_comes_back_as_it_was),
        cmocka_unit_test(what_was_once_stored_stays_readable),
        cmocka_unit_test(a_frame_that_is_cut_short_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
