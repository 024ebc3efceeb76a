/* A secret in `env_vars` is removed, whatever surrounds it. The input's first $ marks its place. */
#include "tests/fuzz/fuzz.h"

#include "api/json/json.h"
#include "api/json/secrets.h"

#define SECRET "hunter2"

enum { SHORT_TEXT = 200 };

static const char *redacted(json_t *json, struct arena *arena)
{
    secrets_redact(json, &(struct kept_env){0});
    return json_to_text(json, arena).text;
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    char *after = arena_copy(arena, data, size);
    const char *before = strsep(&after, "$");
    /* A backslash would make it another key, and one of ours could be spelt with escapes. */
    if (!after || (*before && before[strlen(before) - 1] == '\\') ||
        memmem(data, size, "hunt", 4) || memmem(data, size, "ter2", 4))
        return;
    const char *text =
        arena_printf(arena, "%s\"env_vars\":{\"K\":\"" SECRET "\"}%s", before, after);

    SCOPED(buffer) unparsed = {0};
    assert_true(secrets_put_unparsed(&unparsed, text, strlen(text)));
    assert_lacks(buffer_text(&unparsed), SECRET);

    struct error err;
    json_auto_t *tree = json_parse(text, strlen(text), JSON_STRICT_NUMBERS, &err);
    assert_lacks(tree ? redacted(tree, arena) : err.message, SECRET);

    static const char *const keys[] = {"serialized_runtime_env", "other"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        json_auto_t *event = json_pack("{ss}", keys[i], text);
        if (!event)
            return; /* it is not UTF-8, as every parsed string is */
        const char *once = redacted(event, arena);
        assert_lacks(once, SECRET);
        /* Or else importing an export would change the record. In a longer text, what is removed
         * can bring an @ within the reach of a password. */
        if (size < SHORT_TEXT)
            assert_string_equal(redacted(event, arena), once);
    }
}
