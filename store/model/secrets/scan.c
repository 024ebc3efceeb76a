#include "store/model/secrets/scan.h"

#include <ctype.h>

enum { MAX_COLOUR_SIZE = 32, MAX_JUDGED_SIZE = 64 };

struct line_scan scan_start(struct buffer *out, const char *line, size_t size, bool may_be_cut)
{
    return (struct line_scan){{line, line + size},
                              may_be_cut,
                              .out = out,
                              .unwritten = line,
                              .is_json = is_at(line, line + size, "{\""),
                              .string = {line, line}};
}

void scan_finish(struct line_scan *scan)
{
    if (scan->out)
        buffer_append(scan->out, scan->unwritten, (size_t)(scan->line.end - scan->unwritten));
}

const char *scan_mask(struct line_scan *scan, struct stretch secret)
{
    /* The line's rest needs its last backslashes, to tell whether a quote closes the secret. */
    if (secret.end == scan->line.end)
        while (secret.end > secret.start && secret.end[-1] == '\\')
            secret.end--;
    if (skip_redacted(secret.start, secret.end) == secret.end)
        return secret.end;
    if (scan->out) {
        buffer_append(scan->out, scan->unwritten, (size_t)(secret.start - scan->unwritten));
        buffer_puts(scan->out, REDACTED);
    }
    scan->has_changed = true;
    return scan->unwritten = secret.end;
}

/* A closing quote counts as inside its string, and an opening one does not. */
static bool is_in_json_string(struct line_scan *scan, const char *c)
{
    const char *end = scan->line.end;
    struct stretch *string = &scan->string;
    while (scan->is_json && string->end < c) {
        const char *open = memchr(string->end + 1, '"', (size_t)(end - string->end - 1));
        const char *close = open ? open + 1 : end;
        while (close < end && *close != '"')
            close += *close == '\\' && close + 1 < end ? 2 : 1;
        *string = (struct stretch){open ? open : end, close};
    }
    return scan->is_json && c > string->start;
}

const char *scan_limit(struct line_scan *scan, const char *c)
{
    return is_in_json_string(scan, c) ? scan->string.end : scan->line.end;
}

struct stretch scan_quoted(struct line_scan *scan, const char *c, const char **after)
{
    const char *limit = scan_limit(scan, c), *start = skip_quote(c, limit);
    if (start == c)
        return (struct stretch){0};
    /* Escaping doubles every backslash. JSON adds none to an apostrophe. */
    const char quote = start[-1];
    const size_t opening = (size_t)(start - 1 - c);
    const size_t period = 2 * (opening + (quote == '\'' && is_in_json_string(scan, c) ? 2 : 1));
    size_t backslashes = 0;
    for (c = start; c < limit; c++) {
        if (*c == quote && (backslashes < opening || backslashes % period == opening)) {
            *after = c + 1;
            return (struct stretch){start, c - MIN(backslashes, opening)};
        }
        backslashes = *c == '\\' ? backslashes + 1 : 0;
    }
    *after = limit;
    return (struct stretch){start, limit};
}

bool scan_starts_word(const struct line_scan *scan, const char *c)
{
    const size_t before = (size_t)(c - scan->line.start);
    if (!before || !isalnum((unsigned char)c[-1]))
        return true;
    if (before >= 2 && c[-2] == '\\')
        return is_one_of(c[-1], "nrt");
    for (size_t size = 3; c[-1] == 'm' && size <= MIN(before, MAX_COLOUR_SIZE); size++)
        if (skip_colour(c - size, c) == c)
            return true;
    return false;
}

const char *skip_colour(const char *c, const char *end)
{
    static const char *const openings[] = {"\x1b[", "\\u001b[", "\\u001B[", "\\x1b["};
    if (c == end || (*c != '\x1b' && *c != '\\'))
        return c;
    end = c + MIN(end - c, MAX_COLOUR_SIZE);
    for (size_t i = 0; i < COUNT(openings); i++) {
        if (!is_at(c, end, openings[i]))
            continue;
        const char *last = c + strlen(openings[i]);
        while (last < end && (isdigit((unsigned char)*last) || *last == ';'))
            last++;
        return is_at(last, end, "m") ? last + 1 : c;
    }
    return c;
}

const char *skip_blanks(const char *c, const char *end)
{
    while (c < end) {
        const char *next = *c == ' ' || *c == '\t' ? c + 1 : skip_colour(c, end);
        if (next == c)
            break;
        c = next;
    }
    return c;
}

const char *skip_quote(const char *c, const char *end)
{
    const char *quote = c;
    while (quote < end && *quote == '\\')
        quote++;
    return quote < end && (*quote == '"' || *quote == '\'') ? quote + 1 : c;
}

const char *skip_word(const char *c, const char *end, const char *punctuation)
{
    while (c < end && (isalnum((unsigned char)*c) || is_one_of(*c, punctuation)))
        c++;
    return c;
}

const char *skip_redacted(const char *c, const char *end)
{
    return is_at(c, end, REDACTED) ? c + strlen(REDACTED) : c;
}

bool looks_generated(struct stretch text, size_t min_run)
{
    const char *end = text.start + MIN(stretch_size(text), MAX_JUDGED_SIZE);
    size_t digits = 0, capitals = 0, small = 0;
    for (const char *c = text.start; c < end; c++) {
        if (isdigit((unsigned char)*c))
            digits++;
        else if (isupper((unsigned char)*c))
            capitals++;
        else if (islower((unsigned char)*c))
            small++;
        else if (is_one_of(*c, "_-+/."))
            digits = capitals = small = 0;
        else
            break;
        const size_t letters = capitals + small;
        if (digits + letters >= min_run && (digits ? letters : capitals >= 4 && small))
            return true;
    }
    return false;
}
