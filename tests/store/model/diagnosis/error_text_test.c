/* The message in an error text, and its signature. */
#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/diagnosis/first_cause.h"

#define FRAMES "Traceback (most recent call last):\n  File \"t.py\", line 3, in f\n    g()\n"
#define CUT "...\n... (Output truncated. See individual worker logs for full details) ...\n"

static struct first_cause read_error(const char *text, struct arena *arena)
{
    const struct failed_processes all = processes_of_text(rulebook_built_in(), text, arena);
    return find_first_cause(&all, NULL, arena);
}

static void the_message_is_the_exception_that_was_raised_last(void **state)
{
    static const char *const cases[][2] = {
        {FRAMES "KeyError: 1\n\nDuring handling:\n\n" FRAMES "Stop: 2\nHint: 3\n", "Stop: 2"},
        {FRAMES "\x1b[31mValueError\x1b[0m: red\r\n", "ValueError: red"},
        {FRAMES "KeyError: 1\n" CUT "ne 7, in f\n    g()\ndata.BadShard: 2\n", "data.BadShard: 2"},
        {FRAMES "ValueError: a lo" CUT "ng story\n", "ValueError: a lo..."},
        {FRAMES "  File \"u" CUT "the end of a long story\n", "the end of a long story"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct first_cause error = read_error(cases[i][0], &arena);
        assert_string_equal(error.finding.message, cases[i][1]);
        assert_true(error.was_raised);
    }
}

static void without_an_exception_the_message_is_the_first_line(void **state)
{
    SCOPED(arena) arena = {0};
    const struct first_cause error = read_error("\n  note: it broke\nbadly", &arena);

    assert_string_equal(error.finding.message, "note: it broke");
    assert_false(error.was_raised);
    assert_int_equal(error.finding.rank, -1);
    assert_null(read_error(NULL, &arena).finding.message);
}

static void a_text_cut_anywhere_still_gives_one_line_of_it(void **state)
{
    static const char text[] =
        "Training failed due to worker errors:\n[Rank 0,2 Error Snippet]:\n" FRAMES CUT
        "OSError: x\nRank 1 worker raised an error.\n" FRAMES "Stop";
    SCOPED(arena) arena = {0};
    for (size_t size = 0; size < sizeof text; size++) {
        const char *start = arena_copy(&arena, text, size);
        const char *message = read_error(start, &arena).finding.message;
        assert_contains(start, message ? message : "");
        assert_lacks(message ? message : "", "\n");
    }
}

static void a_long_line_is_cut_between_characters(void **state)
{
    SCOPED(arena) arena = {0};
    const char *start = arena_printf(&arena, "%299s", "x");
    assert_string_equal(error_one_line(arena_printf(&arena, "%s损失", start), &arena),
                        arena_printf(&arena, "%s...", start));
}

static void a_line_is_masked_before_it_is_cut(void **state)
{
    SCOPED(arena) arena = {0};
    const char *line = arena_printf(&arena, "OSError: https://me:x%0400d@host/a\nmore", 7);
    assert_string_equal(error_one_line(line, &arena), "OSError: https://me:[redacted]@host/a");
}

static void ids_numbers_and_paths_do_not_change_a_signature(void **state)
{
    static const char *const pairs[][2] = {
        {"ValueError: nan at step 1742", "ValueError: nan at step -3.5e-07"},
        {"OSError: no file '/data/a/b.npy'", "OSError: no file 'C:\\data\\train'"},
        {"OSError: s3://bucket/key is gone", "OSError: gs://other/deep/key is gone"},
        {"actor 4703388c802e6693 (pid=10) died", "actor deadbeefdeadbeef (pid=7) died"},
        {"Tried to allocate 20.00 MiB", "Tried to allocate 1.50 GiB"},
        {"<Foo at 0x7f3a> on 10.0.0.1:80", "<Foo at 0x55ee01> on 192.168.7.9:4711"},
        {"ranks [1] are missing", "ranks [2, 3, 17] are missing"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(error_signature("c", pairs[i][0], &arena),
                            error_signature("c", pairs[i][1], &arena));
}

static void different_errors_have_different_signatures(void **state)
{
    static const char *const pairs[][2] = {
        {"ValueError: bad", "TypeError: bad"},
        {"KeyError: 'loss'", "KeyError: 'label'"},
        {"S3UploadError: failed", "H5Error: failed"},
        {"a before b", "b before a"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_not_equal(error_signature("c", pairs[i][0], &arena),
                                error_signature("c", pairs[i][1], &arena));
    assert_string_not_equal(error_signature("c", "", &arena), error_signature("d", "", &arena));
    assert_int_equal(strlen(error_signature("c", "", &arena)), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_message_is_the_exception_that_was_raised_last),
        cmocka_unit_test(without_an_exception_the_message_is_the_first_line),
        cmocka_unit_test(a_text_cut_anywhere_still_gives_one_line_of_it),
        cmocka_unit_test(a_long_line_is_cut_between_characters),
        cmocka_unit_test(a_line_is_masked_before_it_is_cut),
        cmocka_unit_test(ids_numbers_and_paths_do_not_change_a_signature),
        cmocka_unit_test(different_errors_have_different_signatures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
