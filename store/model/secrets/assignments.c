#include "store/model/secrets/assignments.h"

#include <ctype.h>

#include "store/model/secrets/names.h"

enum { MAX_NEXT_NAME_SIZE = 32, MAX_ESCAPE_SIZE = 16 };
enum { MIN_TOKEN_RUN = 6, MIN_KEY_RUN = 8, MIN_KEY_SIZE = 16 };

/* Where the value starts if the name that ends at `c` is given one, or NULL. */
static const char *find_value(const char *c, const char *end, bool is_flag)
{
    const char *name_end = c;
    c = skip_quote(c, end);
    c += c > name_end && is_at(c, end, "]"); /* os.environ["NAME"] = */
    c = skip_blanks(c, end);
    if (c == end)
        return NULL;
    if (*c == '=' || *c == ':')
        return c + 1 < end && c[1] == *c ? NULL : skip_blanks(c + 1, end);
    if (!is_flag || c == name_end)
        return NULL;
    if (*c == ',' && skip_quote(name_end, end) > name_end) /* in a list of arguments */
        c = skip_blanks(c + 1, end);
    else if (skip_quote(name_end, end) > name_end)
        return NULL;
    return is_at(skip_quote(c, end), end, "-") ? NULL : c;
}

static bool starts_assignment(const char *c, const char *end)
{
    const char *after = skip_word(c, c + MIN(end - c, MAX_NEXT_NAME_SIZE), "_-");
    return after > c && is_at(after, end, "=");
}

/* The line is cut before the quote or colour that may be starting at `c` is whole. */
static bool is_unfinished(const struct line_scan *scan, const char *c)
{
    const char *end = scan->line.end;
    if (!scan->may_be_cut || end - c > MAX_ESCAPE_SIZE || (c < end && *c != '\\'))
        return false;
    while (c < end && is_one_of(*c, "\\ux0123456789bB[;"))
        c++;
    return c == end;
}

static bool ends_bare_value(const char *c, const char *end)
{
    if ((unsigned char)*c <= ' ' || *c == '"')
        return true;
    if (*c == '\'')
        return c + 1 == end || !isalnum((unsigned char)c[1]);
    if (*c == '\\')
        return c + 1 == end || is_one_of(c[1], "nrt") || skip_colour(c, end) > c;
    return is_one_of(*c, ",;&") && starts_assignment(c + 1, end);
}

/* A password can hold any punctuation, so only that at its end is taken for the text's own. */
static struct stretch bare_value(const struct line_scan *scan, const char *start, const char *end)
{
    const char *kept = skip_redacted(start, end), *c = kept;
    while (c < end && !ends_bare_value(c, end) && !is_unfinished(scan, c)) {
        const char *run = c;
        while (c < end && *c == '\\')
            c++;
        if (c > run && skip_quote(c, end) > c) {
            c = run;
            break;
        }
        c += c == run;
    }
    while (c > kept && is_one_of(c[-1], ",;)]}"))
        c--;
    return (struct stretch){start, c};
}

/* A node's or worker's, a task's, or an actor's, which ends in the number of its job. */
static bool is_id_of_ray(struct stretch word)
{
    for (const char *c = word.start; c < word.end; c++)
        if (!isxdigit((unsigned char)*c))
            return false;
    const size_t size = stretch_size(word);
    return size == 56 || ((size == 48 || size == 32) && is_at(word.end - 4, word.end, "0000"));
}

static bool is_secret(struct stretch value, enum secrecy secrecy)
{
    if (secrecy == SECRET || is_at(value.start, value.end, REDACTED))
        return true;
    if (secrecy == SECRET_IF_GENERATED)
        return looks_generated(value, MIN_TOKEN_RUN);
    /* Not a path, nor the name of a tensor. */
    const char *end = value.start + MIN(stretch_size(value), 4 * MIN_KEY_SIZE);
    const struct stretch word = {value.start, skip_word(value.start, end, "_-+")};
    return stretch_size(word) >= MIN_KEY_SIZE && !is_at(word.end, end, "/") &&
           !is_at(word.end, end, ".") && !is_id_of_ray(word) && looks_generated(word, MIN_KEY_RUN);
}

/* None, a flag's truth, a structure, or what someone else has masked. */
static bool is_no_value(const char *c, const char *end)
{
    const char *after = skip_word(c, c + MIN(end - c, MAX_NEXT_NAME_SIZE), "_-");
    return is_listed((struct stretch){c, after}, " none null nil true false ") ||
           (is_one_of(*c, "{[(<") && !is_at(c, end, REDACTED));
}

static const char *mask_value(struct line_scan *scan, const char *c, enum secrecy secrecy)
{
    const char *limit = scan_limit(scan, c), *after;
    if (is_at(c, limit, "b") && (skip_quote(c + 1, limit) > c + 1 || is_unfinished(scan, c + 1)))
        c++; /* Python's bytes */
    if (is_unfinished(scan, c))
        return c;
    const char *start = skip_quote(c, limit);
    if (start == limit || !is_secret((struct stretch){start, limit}, secrecy))
        return c;
    if (start == c)
        return is_no_value(c, limit) ? c : scan_mask(scan, bare_value(scan, c, limit));
    const struct stretch value = scan_quoted(scan, c, &after);
    const bool is_member_name = value.end == scan->string.end && is_at(after, limit, ":");
    return is_member_name ? c : scan_mask(scan, value);
}

/* Between JSON's strings, only another string can be replaced. */
static bool leaves_json_string(struct line_scan *scan, struct stretch word, const char *value)
{
    return value > scan_limit(scan, word.start) && !is_at(value, scan->line.end, "\"");
}

const char *mask_assignment(struct line_scan *scan, struct stretch word)
{
    const char *end = scan->line.end;
    if (word.end < end && isalpha((unsigned char)*word.end))
        return word.start;
    const struct name name = name_around(scan, word);
    const char *value = name.secrecy ? find_value(name.text.end, end, name.is_flag) : NULL;
    if (!value || leaves_json_string(scan, word, value))
        return word.start;
    return mask_value(scan, value, name.secrecy);
}

const char *mask_authorization(struct line_scan *scan, struct stretch word)
{
    const char *end = scan->line.end, *value = find_value(word.end, end, false);
    if (!value || leaves_json_string(scan, word, value))
        return word.start;
    const char *limit = scan_limit(scan, value), *scheme = skip_quote(value, limit);
    const char *after = skip_word(scheme, scheme + MIN(limit - scheme, MAX_NEXT_NAME_SIZE), "");
    if (is_listed((struct stretch){scheme, after}, " bearer basic token ") &&
        is_at(after, limit, " "))
        return scan_mask(scan, bare_value(scan, skip_blanks(after, limit), limit));
    return mask_value(scan, value, SECRET_IF_GENERATED);
}

/* JSON that was indented and then escaped has \n between its members. */
static const char *skip_layout(const char *c, const char *end)
{
    for (c = skip_blanks(c, end); is_at(c, end, "\\n");)
        c = skip_blanks(c + 2, end);
    return c;
}

const char *mask_env_vars(struct line_scan *scan, struct stretch word)
{
    const char *end = scan->line.end, *c = find_value(word.end, end, false);
    if (!c || !is_at(c, end, "{"))
        return word.start;
    do {
        const char *name = skip_layout(c + 1, end);
        if (!scan_quoted(scan, name, &c).start)
            return name;
        c = skip_blanks(c, end);
        if (!is_at(c, end, ":"))
            return name;
        c = skip_blanks(c + 1, end);
        const struct stretch value = scan_quoted(scan, c, &c);
        if (value.start)
            scan_mask(scan, value);
        else
            c = skip_word(c, end, ".-"); /* a number or None, which Ray refuses */
        c = skip_blanks(c, end);
    } while (is_at(c, end, ","));
    return c;
}
