#include "store/base/json_scan.h"

#include <stdlib.h>

static struct token take_until(struct scanner *in, const char *end)
{
    const struct token token = {in->next, (size_t)(end - in->next)};
    in->next = end;
    return token;
}

struct token json_scan_string(struct scanner *in)
{
    if (json_scan_peek(in) != '"')
        return (struct token){0};
    for (const char *at = in->next + 1; at < in->end; at++) {
        if (*at == '"')
            return take_until(in, at + 1);
        at += *at == '\\' && at + 1 < in->end;
    }
    return (struct token){0};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_of_a_word(char c)
{
    return is_digit(c) || c == '.' || c == '-' || c == '+' ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

struct token json_scan_word(struct scanner *in)
{
    json_scan_peek(in);
    const char *at = in->next;
    while (at < in->end && is_of_a_word(*at))
        at++;
    return take_until(in, at);
}

struct token json_scan_value(struct scanner *in)
{
    const char first = json_scan_peek(in);
    if (first != '{' && first != '[')
        return first == '"' ? json_scan_string(in) : json_scan_word(in);
    struct scanner inside = *in;
    for (size_t depth = 0; inside.next < inside.end;) {
        const char byte = *inside.next;
        if (byte == '"' && json_scan_string(&inside).size)
            continue;
        inside.next++;
        depth += byte == '{' || byte == '[';
        if ((byte == '}' || byte == ']') && !--depth)
            return take_until(in, inside.next);
    }
    return (struct token){0};
}

bool token_to_real(struct token word, double *number)
{
    char text[400], *end; /* room for the largest double, written out in full */
    if (!word.size || word.size >= sizeof text)
        return false;
    memcpy(text, word.text, word.size);
    text[word.size] = '\0';
    const char *digits = text + (*text == '-');
    if (!is_digit(digits[0]) || (digits[1] | 0x20) == 'x' || !is_digit(text[word.size - 1]))
        return false;
    *number = strtod(text, &end);
    return !*end;
}
