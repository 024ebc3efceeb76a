#include "api/json/json.h"

#include "api/json/quick_parse.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

int json_depth(const char *text, size_t size)
{
    int depth = 0, deepest = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"') {
            for (i++; i < size && text[i] != '"'; i++)
                i += text[i] == '\\';
        } else if (text[i] == '{' || text[i] == '[') {
            deepest = MAX(deepest, depth + 1);
            depth++;
        } else if (text[i] == '}' || text[i] == ']') {
            depth--;
        }
    }
    return deepest;
}

/* The code unit of the \uXXXX at `text`, or -1. */
static long escaped_unit(const char *text, const char *end)
{
    uint32_t unit;
    const bool is_escape = end - text >= 6 && text[0] == '\\' && text[1] == 'u';
    return is_escape && hex_to_number(text + 2, 4, &unit) ? (long)unit : -1;
}

static size_t repair_escape(struct buffer *out, const char *text, const char *end)
{
    const long unit = escaped_unit(text, end);
    const bool is_surrogate = unit >> 11 == 0xD800 >> 11;
    if (is_surrogate && unit < 0xDC00 && escaped_unit(text + 6, end) >> 10 == 0xDC00 >> 10) {
        buffer_append(out, text, 12);
        return 12;
    }
    if (unit == 0 || is_surrogate) {
        buffer_puts(out, "\\ufffd");
        return 6;
    }
    const size_t size = MIN(2, (size_t)(end - text));
    buffer_append(out, text, size);
    return size;
}

static size_t quote_python_number(struct buffer *out, const char *text)
{
    const size_t size = strspn(text, "+-.0123456789eENaInfity");
    SCOPED(buffer) token = {0};
    buffer_append(&token, text, size);
    const char *word = buffer_text(&token);
    int64_t integer;
    double real;
    const bool fits =
        strpbrk(word, ".eE") ? text_to_real(word, &real) : text_to_int(word, &integer);
    buffer_printf(out, fits ? "%s" : "\"%s\"", word);
    return size;
}

static void repair(struct buffer *out, const char *raw, size_t size, enum json_leniency leniency)
{
    SCOPED(buffer) clean = {0};
    text_put_clean(&clean, raw, size);
    const char *text = buffer_text(&clean), *end = text + clean.size;
    for (bool in_string = false; text < end;) {
        if (in_string && *text == '\\') {
            text += repair_escape(out, text, end);
        } else if (!in_string && leniency == JSON_PYTHON_NUMBERS &&
                   strchr("-0123456789NI", *text)) {
            text += quote_python_number(out, text);
        } else {
            in_string ^= *text == '"';
            buffer_put(out, *text++);
        }
    }
}

static bool explain(json_error_t *failure, struct error *err)
{
    const char *near = strstr(failure->text, " near ");
    const bool is_python_number =
        near && (strstr(near, "'NaN'") || strstr(near, "'Infinity'") || strstr(near, " '-'"));
    const int length = near ? (int)(near - failure->text) : (int)strcspn(failure->text, "'");
    const char *cause =
        is_python_number ? "a bare NaN or Infinity is not JSON (put it in quotes)" : failure->text;
    SCOPED(buffer) place = {0};
    if (failure->line > 1)
        buffer_printf(&place, "line %d of it, ", failure->line);
    return error_invalid(err, "invalid JSON at %scolumn %d: %.*s", buffer_text(&place),
                         failure->column, is_python_number ? (int)strlen(cause) : length, cause);
}

static size_t count_of(char byte, const char *text, size_t size)
{
    size_t count = 0;
    for (const char *at; size && (at = memchr(text, byte, size)); count++) {
        size -= (size_t)(at + 1 - text);
        text = at + 1;
    }
    return count;
}

/* Few texts have enough brackets to be worth reading byte by byte. */
static bool nests_too_deeply(const char *text, size_t size)
{
    return count_of('{', text, size) + count_of('[', text, size) > JSON_MAX_DEPTH &&
           json_depth(text, size) > JSON_MAX_DEPTH;
}

json_t *json_parse(const char *text, size_t size, enum json_leniency leniency, struct error *err)
{
    json_t *json = json_quick_parse(text, size);
    if (json)
        return json;
    if (nests_too_deeply(text, size)) {
        error_format(err, ERROR_INVALID, "JSON nests deeper than the limit of %d", JSON_MAX_DEPTH);
        return NULL;
    }
    json_error_t failure;
    json = json_loadb(text ? text : "", size, JSON_DECODE_ANY, &failure);
    if (json)
        return json;

    SCOPED(buffer) repaired = {0};
    repair(&repaired, text, size, leniency);
    json = json_loadb(buffer_text(&repaired), repaired.size, JSON_DECODE_ANY, &failure);
    if (!json)
        explain(&failure, err);
    return json;
}

void jw_tree(struct jw *out, const json_t *json)
{
    const char *key;
    size_t index;
    json_t *item;
    switch (json ? json_typeof(json) : JSON_NULL) {
    case JSON_OBJECT:
        jw_begin_object(out);
        json_object_foreach ((json_t *)json, key, item)
            jw_tree(jw_key(out, key), item);
        jw_end_object(out);
        break;
    case JSON_ARRAY:
        jw_begin_array(out);
        json_array_foreach (json, index, item)
            jw_tree(out, item);
        jw_end_array(out);
        break;
    case JSON_STRING:
        jw_text(out, json_string_value(json), json_string_length(json));
        break;
    case JSON_INTEGER:
        jw_int(out, json_integer_value(json));
        break;
    case JSON_REAL:
        jw_real(out, json_real_value(json));
        break;
    case JSON_NULL:
        jw_null(out);
        break;
    default:
        jw_bool(out, json_is_true(json));
    }
}

struct value json_to_text(const json_t *json, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    jw_tree(&(struct jw){&text}, json);
    return value_text_copy(arena, text.data, text.size);
}

bool json_to_int(const json_t *json, int64_t *number)
{
    if (json_is_string(json))
        return text_to_int(json_string_value(json), number);
    const double real = json_real_value(json);
    const bool is_whole = real > -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
    *number = json_is_real(json) && is_whole ? (int64_t)real : json_integer_value(json);
    return json_is_number(json) && is_whole;
}

json_t *json_member(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

const char *json_member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_member(object, key));
    return text ? text : "";
}

bool json_mismatch(const json_t *found, const char *expected, struct error *err)
{
    if (json_is_object(found) || json_is_array(found))
        return error_invalid(err, ": expected %s, not %s", expected,
                             json_is_object(found) ? "an object" : "a list");
    SCOPED(buffer) text = {0};
    jw_tree(&(struct jw){&text}, found);
    return error_invalid(err, ": expected %s, not %.60s%s", expected, buffer_text(&text),
                         text.size > 60 ? "..." : "");
}

static const char *joint(const struct error *err)
{
    return err->message[0] == ':' || err->message[0] == '[' ? "" : ".";
}

bool error_in_member(struct error *err, const char *key)
{
    return error_wrap(err, "%.80s%s", key, joint(err));
}

bool error_in_item(struct error *err, size_t index)
{
    return error_wrap(err, "[%zu]%s", index, joint(err));
}
