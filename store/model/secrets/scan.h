/* One pass over a line: reading its quotes, escapes and colours, and replacing parts of it. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"
#include "store/model/secrets/redacted.h"

struct line_scan {
    struct stretch line;
    bool may_be_cut;
    bool has_changed;
    struct buffer *out; /* NULL to find out only whether it would change */
    const char *unwritten;
    bool is_json;
    struct stretch string; /* of JSON: the quotes of the last string that was looked at */
};

struct line_scan scan_start(struct buffer *out, const char *line, size_t size, bool may_be_cut);
void scan_finish(struct line_scan *scan);

/* Replaces a secret, unless it is empty, and gives its end. Secrets must come in order. */
const char *scan_mask(struct line_scan *scan, struct stretch secret);

/* How far a secret at `c` can reach: in a line of JSON, to the end of the string that it is in.
 * Successive calls, and those of scan_quoted(), must not go back to an earlier string. */
const char *scan_limit(struct line_scan *scan, const char *c);

/* The contents of the string that opens at `c`, however often it was escaped, and in `*after`
 * what follows it. One that never closes goes on to the limit. None, if no string opens there. */
struct stretch scan_quoted(struct line_scan *scan, const char *c, const char **after);

/* Whether a word can start at `c`, which it also can after a colour or an escaped newline. */
bool scan_starts_word(const struct line_scan *scan, const char *c);

/* These give what follows, which is `c` if there was nothing to skip. */
const char *skip_colour(const char *c, const char *end);
const char *skip_blanks(const char *c, const char *end); /* and colours */
const char *skip_quote(const char *c, const char *end);  /* with the backslashes before it */
const char *skip_word(const char *c, const char *end, const char *punctuation);
const char *skip_redacted(const char *c, const char *end);

/* Whether it starts with a run of letters and digits that is no word. It reads a bounded part. */
bool looks_generated(struct stretch text, size_t min_run);

static inline size_t stretch_size(struct stretch span)
{
    return (size_t)(span.end - span.start);
}

static inline bool is_at(const char *c, const char *end, const char *part)
{
    return (size_t)(end - c) >= strlen(part) && memcmp(c, part, strlen(part)) == 0;
}

static inline bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}
