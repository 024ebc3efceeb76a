#include "api/json/masking.h"

#include "tests/support/testing.h"

static void mask(struct buffer *out, struct buffer *text, const char *before)
{
    static const struct kept_env none;
    const char *bytes = buffer_text(text);
    mask_and_cut(out, bytes, text->size, (struct masking){&none, before});
}

/* Or else importing an export would change its records. */
static void masking_again_changes_nothing(void **state)
{
    static const char *const parts[] = {
        " ",   " ",  "'",  "\"",       "\\",    "=",         ":",         "@",
        "/",   "-",  "-e", "-e K=",    "--env", "--proxy",   "K",         "x",
        "/t/", "t/", "::", "https://", "conda", "channels:", "variables", "env_vars"};
    static const char *const befores[] = {NULL, "-e", "--proxy"};
    struct dice dice = {1};
    for (int round = 0; round < 20000; round++) {
        SCOPED(buffer) text = {0};
        SCOPED(buffer) once = {0};
        SCOPED(buffer) twice = {0};
        const char *before = befores[dice_roll(&dice, COUNT(befores))];
        for (size_t left = 1 + dice_roll(&dice, 10); left; left--)
            buffer_puts(&text, parts[dice_roll(&dice, COUNT(parts))]);
        mask(&once, &text, before);
        mask(&twice, &once, before);
        assert_string_equal(buffer_text(&twice), buffer_text(&once));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(masking_again_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
