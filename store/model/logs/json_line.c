#include "store/model/logs/json_line.h"

#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* Where the value of a member starts, or NULL. Inside a string a quote has a backslash before it,
 * so the name is not found there. `rare` is a letter of the name that little else has. */
static const char *find_value(const char *from, const char *end, const char *name, char rare)
{
    const size_t size = strlen(name), before = (size_t)(strchr(name, rare) - name);
    for (const char *at = from; (size_t)(end - at) > size; at++) {
        const char *letter = memchr(at + before, rare, (size_t)(end - at) - size);
        if (!letter)
            break;
        at = letter - before;
        if (memcmp(at, name, size) == 0)
            return at + size + (at[size] == ' ');
    }
    return NULL;
}

static const char *find_string(const char *from, const char *end, const char *name, char rare)
{
    const char *value = find_value(from, end, name, rare);
    return value && value < end && *value == '"' ? value + 1 : NULL;
}

bool json_line_read(const char *line, size_t size, struct json_line *json)
{
    size -= size && line[size - 1] == '\r';
    if (size < 2 || line[0] != '{' || line[size - 1] != '}')
        return false;
    json->end = line + size;
    json->level = find_string(line, json->end, "\"levelname\":", 'v');
    json->message = json->level ? find_string(line, json->end, "\"message\":", 'g') : NULL;
    return json->message;
}

int64_t json_line_time(const char *line, const struct json_line *json)
{
    static const char name[] = "\"timestamp_ns\":",
                      usual_end[] = "\"timestamp_ns\": 1798370673130174049}";
    const char *near_end = json->end - MIN((size_t)(json->end - line), strlen(usual_end));
    const char *at = find_value(near_end, json->end, name, 'p');
    if (!at)
        at = find_value(line, json->end, name, 'p');
    int64_t time = 0;
    for (; at && at < json->end && *at >= '0' && *at <= '9'; at++) {
        if (time >= TIME_MAX / 10)
            return 0;
        time = time * 10 + (*at - '0');
    }
    return time;
}

static bool scan_unit(const char **at, const char *end, uint32_t *unit)
{
    if (end - *at < 6 || memcmp(*at, "\\u", 2) != 0 || !hex_to_number(*at + 2, 4, unit))
        return false;
    *at += 6;
    return true;
}

/* Returns where it ends. */
static const char *put_escape(struct buffer *out, const char *at, const char *end)
{
    static const char letters[] = "ntrbf", meanings[] = "\n\t\r\b\f";
    uint32_t unit, low;
    if (scan_unit(&at, end, &unit)) {
        const char *after = at;
        if (unit >> 10 == 0x36 && scan_unit(&after, end, &low) && low >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
            at = after;
        }
        text_put_character(out, unit);
        return at;
    }
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (!letter && at[1] != '"' && at[1] != '\\' && at[1] != '/')
        buffer_put(out, '\\');
    buffer_append(out, letter ? &meanings[letter - letters] : &at[1], 1);
    return at + 2;
}

/* Returns where it ends. The line's last byte is a brace, so no backslash is. */
static const char *put_string(struct buffer *out, const char *at, const char *end)
{
    for (const char *quote = NULL; at < end;) {
        if (!quote || quote < at) {
            quote = memchr(at, '"', (size_t)(end - at));
            quote = quote ? quote : end;
        }
        const char *escape = memchr(at, '\\', (size_t)(quote - at));
        buffer_append(out, at, (size_t)((escape ? escape : quote) - at));
        if (!escape)
            return quote;
        at = put_escape(out, escape, end);
    }
    return end;
}

void json_line_put_message(struct buffer *out, const struct json_line *json)
{
    const size_t start = out->size;
    const char *after = put_string(out, json->message, json->end);
    const char *exception = find_string(after, json->end, "\"exc_text\":", 'x');
    if (!exception)
        return;
    if (out->size == start || out->data[out->size - 1] != '\n')
        buffer_put(out, '\n');
    put_string(out, exception, json->end);
}
