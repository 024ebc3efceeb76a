/* What a search looks for. One serves one thread at a time. */
#pragma once

#include "store/base/error.h"
#include "store/model/logs/line.h"
#include "store/model/value.h"

struct matcher;

/* Text is found in any case. A regex is PCRE2's. Free the matcher even if this fails. */
bool matcher_new(struct matcher **matcher, const char *pattern, bool is_regex, struct error *err);
void matcher_free(struct matcher *matcher);

/* By a chunk's filter. */
bool matcher_may_find(const struct matcher *matcher, struct value filter);

/* A place in each line of a chunk's text that may match, in no order. False if any line may. */
bool matcher_find_suspects(struct matcher *matcher, const char *text, size_t size,
                           struct offsets *places, struct arena *arena);

/* Starts the time that the lines of one chunk may take. */
void matcher_start_clock(struct matcher *matcher);

/* Of one line, as it is shown. ERROR_INVALID if the pattern takes too much work. */
bool matcher_test(struct matcher *matcher, const char *text, size_t size, bool *matches,
                  struct error *err);
