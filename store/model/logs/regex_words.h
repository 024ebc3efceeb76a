/* What a line must hold to match a pattern of PCRE2's, as far as that is plain to see. Pure. */
#pragma once

#include "store/base/arena.h"

/* A line that matches has all the words of some branch, in some case. Newlines part the words. */
struct branches {
    const char **items;
    size_t count; /* 0: nothing is known */
};

/* The pattern must be one that compiles. */
struct branches regex_words(const char *pattern, struct arena *arena);
