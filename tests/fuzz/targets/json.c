/* The quick parser agrees with jansson, repair leaves valid JSON as it is, and what we write reads
 * back the same. */
#include "tests/fuzz/fuzz.h"

#include "api/json/json.h"
#include "api/json/quick_parse.h"

/* jansson tells 1 from 1.0, which we write alike. */
static json_t *read_strictly(const char *text, size_t size)
{
    return json_loadb(text, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
}

static void check(const char *data, size_t size, enum json_leniency leniency, struct arena *arena)
{
    struct error err;
    json_auto_t *valid = json_loadb(data, size, JSON_DECODE_ANY, NULL);
    json_auto_t *parsed = json_parse(data, size, leniency, &err);
    if (!parsed) {
        assert_contains(err.message, valid ? "nests deeper" : "JSON");
        return;
    }
    assert_true(!valid || json_equal(valid, parsed));

    const struct value written = json_to_text(parsed, arena);
    json_auto_t *again = json_loadb(written.text, written.size, JSON_DECODE_ANY, NULL);
    assert_non_null(again);
    assert_in_range(json_depth(written.text, written.size), 0, JSON_MAX_DEPTH);
    json_auto_t *before = read_strictly(data, size);
    json_auto_t *after = read_strictly(written.text, written.size);
    assert_true(!valid || json_equal(before, after));
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    json_auto_t *quick = json_quick_parse(data, size);
    json_auto_t *valid = json_loadb(data, size, JSON_DECODE_ANY, NULL);
    assert_true(!quick || json_equal(quick, valid));
    check(data, size, JSON_STRICT_NUMBERS, arena);
    check(data, size, JSON_PYTHON_NUMBERS, arena);
}
