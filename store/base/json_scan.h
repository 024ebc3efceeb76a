/* Steps through JSON text without building a tree, for the places where a tree would cost more than
 * the work itself. It finds where tokens end, and leaves their meaning to the caller. */
#pragma once

#include "store/base/encoding.h"

/* A part of the text. It is empty if what was asked for is not there. */
struct token {
    const char *text;
    size_t size;
};

static inline bool token_is(struct token token, const char *text)
{
    return token.size == strlen(text) && (!token.size || memcmp(token.text, text, token.size) == 0);
}

/* Each of these first passes over white space. */

/* The next byte, which is left there; NUL at the end. */
static inline char json_scan_peek(struct scanner *in)
{
    for (; in->next < in->end; in->next++)
        if (*in->next != ' ' && *in->next != '\n' && *in->next != '\r' && *in->next != '\t')
            return *in->next;
    return '\0';
}

/* Takes the next byte, if it is this one. */
static inline bool json_scan_take(struct scanner *in, char byte)
{
    const bool is_there = json_scan_peek(in) == byte;
    in->next += is_there;
    return is_there;
}

/* With its quotes and escapes. */
struct token json_scan_string(struct scanner *in);

/* A number, or a bare word such as null or NaN. */
struct token json_scan_word(struct scanner *in);

/* Any value, with all that is inside it. */
struct token json_scan_value(struct scanner *in);

/* Of a word that is a number as JSON spells them. One that is too large becomes an infinity. */
bool token_to_real(struct token word, double *number);
