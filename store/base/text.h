/* UTF-8, and numbers spelt as text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* Reads one character and returns its length in bytes, or 0 if the bytes are not UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *character);

/* U+FFFD for a number that is no character. */
void text_put_character(struct buffer *out, uint32_t character);

/* Whether this is UTF-8 without a NUL, which is all that we store. */
bool text_is_clean(const char *text, size_t size);

/* Appends the text with U+FFFD for each byte that would make it unclean. */
void text_put_clean(struct buffer *out, const char *text, size_t size);

/* Appends the text with everything that could steer a terminal spelt out as an escape. */
void text_put_printable(struct buffer *out, const char *text, size_t size);

/* Appends the text without the escapes that colour it in a terminal. */
void text_put_uncoloured(struct buffer *out, const char *text);

/* The size of the JSON string that `text` starts with, quotes included. A NUL cuts it short. */
size_t text_quoted_size(const char *text);

static inline bool text_equal(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0; /* most differ at once, and need no call */
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the word is one of a list's, which has spaces or commas between them. */
bool text_lists(const char *list, const char *word);

/* These take the whole text or nothing. A real is finite. */
bool text_to_int(const char *text, int64_t *number);
bool text_to_real(const char *text, double *number);
bool text_to_bool(const char *text, bool *truth);
