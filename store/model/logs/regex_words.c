#include "store/model/logs/regex_words.h"

#include <ctype.h>

#include "store/base/text.h"

/* Each of these returns where its part ends, or NULL for syntax that we do not follow. */

static const char *skip_escape(const char *at)
{
    return at[1] && (!isalnum((unsigned char)at[1]) || strchr("dDwWsShHbBAzZtnr", at[1])) ? at + 2
                                                                                          : NULL;
}

static const char *skip_class(const char *at)
{
    at += at[1] == '^' ? 2 : 1;
    for (at += *at == ']'; at && *at != ']';)
        at = !*at || *at == '[' ? NULL : *at == '\\' ? skip_escape(at) : at + 1;
    return at ? at + 1 : NULL;
}

/* Verbs, comments and the other options change how what follows is read. */
static bool is_plain_group(const char *at)
{
    return at[1] != '*' &&
           (at[1] != '?' || strchr(":=!<>", at[2]) || strchr(":)", at[2 + strspn(at + 2, "ims-")]));
}

static const char *skip_group(const char *at)
{
    size_t depth = 0;
    do {
        if (!*at || (*at == '(' && !is_plain_group(at)))
            return NULL;
        depth += *at == '(';
        depth -= *at == ')';
        at = *at == '\\' ? skip_escape(at) : *at == '[' ? skip_class(at) : at + 1;
    } while (at && depth);
    return at;
}

static const char *read_part(const char *at, struct buffer *words)
{
    const bool is_escaped = *at == '\\' && ispunct((unsigned char)at[1]);
    if (is_escaped || !strchr("\\[(.^$+?*{", *at)) {
        buffer_put(words, at[is_escaped]);
        return at + 1 + is_escaped;
    }
    /* After a plus, another quantifier could not make the byte optional. */
    if (strchr("?*{", *at) && words->size)
        words->size--;
    buffer_put(words, '\n');
    if (*at == '{')
        return at + 1 + strspn(at + 1, "0123456789, \t}");
    return *at == '\\'  ? skip_escape(at)
           : *at == '[' ? skip_class(at)
           : *at == '(' ? skip_group(at)
                        : at + 1;
}

struct branches regex_words(const char *pattern, struct arena *arena)
{
    struct branches branches = {0};
    SCOPED(buffer) words = {0};
    for (const char *at = pattern; at;) {
        if (*at && *at != '|') {
            at = read_part(at, &words);
            continue;
        }
        ARENA_PUSH(arena, branches.items, branches.count) =
            arena_string(arena, buffer_text(&words));
        words.size = 0;
        if (!*at++)
            return branches;
    }
    return (struct branches){0};
}
