#include "store/base/json_writer.h"

#include <endian.h>
#include <math.h>

#include "store/base/text.h"
#include "store/base/timestamp.h"

struct buffer *jw_raw(struct jw *jw)
{
    if (jw->after_value)
        buffer_put(jw->out, ',');
    jw->after_value = true;
    return jw->out;
}

static void begin(struct jw *jw, char bracket)
{
    buffer_put(jw_raw(jw), bracket);
    jw->after_value = false;
}

static void end(struct jw *jw, char bracket)
{
    buffer_put(jw->out, bracket);
    jw->after_value = true;
}

void jw_begin_object(struct jw *jw)
{
    begin(jw, '{');
}

void jw_end_object(struct jw *jw)
{
    end(jw, '}');
}

void jw_begin_array(struct jw *jw)
{
    begin(jw, '[');
}

void jw_end_array(struct jw *jw)
{
    end(jw, ']');
}

struct jw *jw_sized_key(struct jw *jw, const char *key, size_t size)
{
    jw_text(jw, key, size);
    buffer_put(jw->out, ':');
    jw->after_value = false;
    return jw;
}

struct jw *jw_plain_key(struct jw *jw, const char *key)
{
    struct buffer *out = jw_raw(jw);
    buffer_put(out, '"');
    buffer_puts(out, key);
    buffer_puts(out, "\":");
    jw->after_value = false;
    return jw;
}

struct jw *jw_key(struct jw *jw, const char *key)
{
    return jw_sized_key(jw, key, strlen(key));
}

static bool is_plain(char c)
{
    return ((uint8_t)(c - 0x20) < 0x7F - 0x20) & (c != '"') & (c != '\\');
}

/* Writes one character that is not plain, and returns how many bytes it took. */
static size_t put_special(struct buffer *out, const char *text, size_t size)
{
    uint32_t character;
    const size_t length = utf8_decode(text, size, &character);
    if (!length) {
        buffer_puts(out, REPLACEMENT_CHARACTER);
        return 1;
    }
    /* Beyond what JSON asks: replies are read in terminals, and split into lines by Python. */
    const bool control = character < 0xA0 || character == 0x2028 || character == 0x2029;
    if (character == '"' || character == '\\')
        buffer_append(out, (char[]){'\\', (char)character}, 2);
    else if (character == '\n')
        buffer_puts(out, "\\n");
    else if (character == '\t')
        buffer_puts(out, "\\t");
    else if (control)
        buffer_printf(out, "\\u%04x", character);
    else
        buffer_append(out, text, length);
    return length;
}

/* Sets the high bit of the first byte that is not plain, and of none before it. */
static uint64_t mark_special(uint64_t bytes)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    const uint64_t controls = bytes - ones * ' ', past_ascii = bytes | (bytes + ones),
                   quotes = (bytes ^ ones * '"') - ones, backslashes = (bytes ^ ones * '\\') - ones;
    return (controls | past_ascii | quotes | backslashes) & ones * 0x80;
}

size_t json_count_plain(const char *text, size_t size)
{
    size_t count = 0;
    for (uint64_t word; size - count >= sizeof word; count += sizeof word) {
        memcpy(&word, text + count, sizeof word);
        const uint64_t marks = mark_special(le64toh(word));
        if (marks)
            return count + (size_t)__builtin_ctzll(marks) / 8;
    }
    while (count < size && is_plain(text[count]))
        count++;
    return count;
}

void jw_text(struct jw *jw, const char *text, size_t size)
{
    struct buffer *out = jw_raw(jw);
    buffer_put(out, '"');
    for (size_t at = 0; at < size;) {
        const size_t plain = json_count_plain(text + at, size - at);
        buffer_append(out, text + at, plain);
        at += plain;
        if (at < size)
            at += put_special(out, text + at, size - at);
    }
    buffer_put(out, '"');
}

void jw_string(struct jw *jw, const char *text)
{
    if (text)
        jw_text(jw, text, strlen(text));
    else
        jw_null(jw);
}

void jw_null(struct jw *jw)
{
    buffer_puts(jw_raw(jw), "null");
}

void jw_bool(struct jw *jw, bool truth)
{
    buffer_puts(jw_raw(jw), truth ? "true" : "false");
}

void jw_int(struct jw *jw, int64_t number)
{
    buffer_put_int(jw_raw(jw), number);
}

void jw_time(struct jw *jw, int64_t time)
{
    buffer_put(jw_raw(jw), '"');
    time_put(jw->out, time);
    buffer_put(jw->out, '"');
}

void jw_time_or_null(struct jw *jw, int64_t time)
{
    if (time)
        jw_time(jw, time);
    else
        jw_null(jw);
}

void jw_real(struct jw *jw, double number)
{
    if (isnan(number))
        jw_string(jw, "NaN");
    else if (isinf(number))
        jw_string(jw, number > 0 ? "Infinity" : "-Infinity");
    else
        buffer_put_real(jw_raw(jw), number);
}
