/* Stored histories name fields and states by position, and are folded again on each write. So a
 * failure here means that the databases of a release would be misread.
 *
 * With --list it prints the kinds.txt of a new release. */
#include "tests/support/testing.h"

#include <glob.h>
#include <stdio.h>

#include "store/base/buffer.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

static const char *const types[] = {
    [TYPE_TEXT] = "text", [TYPE_HEX] = "hex",   [TYPE_WORD] = "word", [TYPE_INT] = "int",
    [TYPE_REAL] = "real", [TYPE_BOOL] = "bool", [TYPE_TIME] = "time", [TYPE_JSON] = "json",
};
static const char *const merges[] = {
    [MERGE_LATEST] = "latest", [MERGE_REPLACE] = "replace",   [MERGE_WITH_STATUS] = "with_status",
    [MERGE_LEAST] = "least",   [MERGE_GREATEST] = "greatest",
};
static const char *const keepings[] = {
    [KEEP_HISTORY] = "history", [KEEP_NEWEST] = "newest", [KEEP_MERGED] = "merged"};

#define WORD(words, number) ((size_t)(number) < COUNT(words) ? (words)[number] : "unnamed")

static void describe(struct buffer *out, const struct kind *kind)
{
    buffer_printf(out, "%s keeps %s", kind->name, WORD(keepings, kind->keeps));
    if (kind->version_field)
        buffer_printf(out, " by %s", kind->fields[kind->version_field].name);
    buffer_printf(out, ", ordered by %s%s\n", kind->ordered_by_rank ? "rank" : "time",
                  kind->timed_by_reports ? ", timed by its reports" : "");
    for (size_t i = 0; i < kind->field_count; i++) {
        const struct field *field = &kind->fields[i];
        buffer_printf(out, "%s field %zu %s: %s, merge %s%s\n", kind->name, i, field->name,
                      WORD(types, field->type), WORD(merges, field->merge),
                      field->flags & IS_COMPRESSED ? ", compressed" : "");
    }
    for (size_t i = 0; i < kind->state_count; i++)
        buffer_printf(out, "%s state %zu %s: rank %d\n", kind->name, i, kind->states[i].name,
                      kind->states[i].rank);
}

static const char *describe_all(struct buffer *out)
{
    for (size_t i = 0; i < kind_count; i++)
        describe(out, all_kinds[i]);
    return buffer_text(out);
}

static void assert_still_holds(const char *path, const char *present)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t lines = 0, broken = 0;
    for (char line[200] = "\n"; fgets(line + 1, sizeof line - 1, file); lines++) {
        if (!strstr(present, line)) {
            print_error("%s has:%s", path, line);
            broken++;
        }
    }
    fclose(file);
    assert_true(lines > 0);
    assert_int_equal(broken, 0);
}

static void what_was_released_keeps_its_position_and_its_way_of_folding(void **state)
{
    SCOPED(buffer) present = {0};
    buffer_put(&present, '\n');
    describe_all(&present);
    glob_t lists;
    assert_int_equal(glob(SOURCE_DIR "/tests/fixtures/releases/*/kinds.txt", 0, NULL, &lists), 0);
    for (size_t i = 0; i < lists.gl_pathc; i++)
        assert_still_holds(lists.gl_pathv[i], buffer_text(&present));
    globfree(&lists);
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "--list")) {
        SCOPED(buffer) present = {0};
        return fputs(describe_all(&present), stdout) == EOF;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_released_keeps_its_position_and_its_way_of_folding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
