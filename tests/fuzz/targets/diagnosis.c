/* Any text, as a record's, as a log or as a site's rules, gives a well-formed diagnosis, which
 * calls nothing the user's error that it does not blame on the user. */
#include "tests/fuzz/fuzz.h"

#include "store/base/text.h"
#include "store/model/kinds.h"
#include "tests/support/failure_cases.h"

static void check(const struct rulebook *book, const struct kind *kind, const char *detail,
                  const char *log, struct arena *arena)
{
    struct record record = record_new(kind, "c", "id", arena);
    record.values[kind->detail_field] = value_text(detail);
    const struct output outputs[] = {output_of_text(arena, -1, log), output_of_text(arena, 1, log)};
    const struct failure_evidence evidence = {&record, .outputs = outputs, COUNT(outputs)};
    const struct diagnosis found = diagnose(book, &evidence, arena);

    json_auto_t *failure = json_loads(found.json, JSON_REJECT_DUPLICATES, NULL);
    assert_string_equal(json_string_value(json_object_get(failure, "category")), found.category);
    assert_true(json_is_string(json_object_get(failure, "advice")));
    assert_true(text_equal(found.blame, "user") || !text_equal(found.cause, "user_error"));
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *text = arena_copy(arena, data, size);
    check(rulebook_built_in(), &attempt_kind, text, "", arena);
    check(rulebook_built_in(), &attempt_kind, text, text, arena);
    check(rulebook_built_in(), &run_kind, NULL, text, arena);
    check(rulebook_built_in(), &job_kind, text, text, arena);

    struct rulebook *book;
    struct error err;
    if (!rulebook_new(&book, text, &err)) {
        assert_contains(err.message, "line ");
        return;
    }
    check(book, &attempt_kind, text, text, arena);
    rulebook_free(book);
}
