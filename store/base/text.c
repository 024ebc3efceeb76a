#include "store/base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistr.h>

size_t utf8_decode(const char *text, size_t size, uint32_t *character)
{
    const int length = u8_mbtoucr(character, (const uint8_t *)text, size);
    return length > 0 ? (size_t)length : 0;
}

void text_put_character(struct buffer *out, uint32_t character)
{
    enum { LONGEST = 4 };
    const int length = u8_uctomb((uint8_t *)buffer_reserve(out, LONGEST), character, LONGEST);
    if (length > 0)
        out->size += (size_t)length;
    else
        buffer_puts(out, REPLACEMENT_CHARACTER);
}

bool text_is_clean(const char *text, size_t size)
{
    return !size || (!memchr(text, '\0', size) && !u8_check((const uint8_t *)text, size));
}

void text_put_clean(struct buffer *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        uint32_t character;
        const size_t length = utf8_decode(text + at, size - at, &character);
        if (length && character)
            buffer_append(out, text + at, length);
        else
            buffer_puts(out, REPLACEMENT_CHARACTER);
        at += MAX(length, 1);
    }
}

static bool steers_a_terminal(uint32_t c)
{
    const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
    const bool breaks_or_reverses_a_line =
        (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return control || breaks_or_reverses_a_line;
}

void text_put_printable(struct buffer *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        uint32_t character;
        const size_t length = utf8_decode(text + at, size - at, &character);
        if (!length)
            buffer_puts(out, REPLACEMENT_CHARACTER);
        else if (character == '\n')
            buffer_puts(out, "\\n");
        else if (character == '\t')
            buffer_puts(out, "\\t");
        else if (steers_a_terminal(character))
            buffer_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            buffer_append(out, text + at, length);
        at += MAX(length, 1);
    }
}

void text_put_uncoloured(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        const size_t codes =
            text[0] == '\033' && text[1] == '[' ? strspn(text + 2, "0123456789;") : 0;
        if (codes && text[2 + codes] == 'm')
            text += 2 + codes;
        else
            buffer_put(out, *text);
    }
}

size_t text_quoted_size(const char *text)
{
    size_t size = 1;
    while (text[size] && text[size] != '"')
        size += text[size] == '\\' && text[size + 1] ? 2 : 1;
    return size + (text[size] == '"');
}

bool text_to_int(const char *text, int64_t *number)
{
    const char first_digit = text[text[0] == '-'];
    if (first_digit < '0' || first_digit > '9')
        return false;
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno == 0 && *end == '\0';
}

bool text_to_real(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    const bool decimal = text[strspn(text, "+-.0123456789eE")] == '\0';
    return decimal && end != text && *end == '\0' && isfinite(*number);
}

bool text_to_bool(const char *text, bool *truth)
{
    *truth = strcasecmp(text, "true") == 0 || text_equal(text, "1");
    return *truth || strcasecmp(text, "false") == 0 || text_equal(text, "0");
}

bool text_lists(const char *list, const char *word)
{
    for (size_t size; *(list += strspn(list, ", ")); list += size) {
        size = strcspn(list, ", ");
        if (strncmp(list, word, size) == 0 && !word[size])
            return true;
    }
    return false;
}
