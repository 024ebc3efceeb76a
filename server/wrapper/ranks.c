#include "server/wrapper/ranks.h"

#include <ctype.h>
#include <string.h>

enum { MAX_RANK_DIGITS = 9 };

struct rank_prefix {
    size_t size;
    int64_t rank;
    bool is_undecided; /* the text ended where more of it could have made a difference */
};

/* Extends the prefix by `pattern`, in which # is a rank, if that comes next. */
static bool extend(struct rank_prefix *prefix, const char *pattern, const char *text, size_t size)
{
    size_t at = prefix->size;
    int64_t rank = prefix->rank;
    for (; *pattern && at < size; pattern++) {
        const size_t start = at;
        if (*pattern != '#')
            at += text[at] == *pattern;
        else
            for (rank = 0;
                 at < size && at - start < MAX_RANK_DIGITS && isdigit((unsigned char)text[at]);)
                rank = 10 * rank + (text[at++] - '0');
        if (at == start)
            return false;
    }
    prefix->is_undecided |= *pattern != '\0';
    if (!*pattern)
        *prefix = (struct rank_prefix){at, rank, prefix->is_undecided};
    return !*pattern;
}

/* torchrun's number is the rank on its node, so PyTorch's counts for more. */
static struct rank_prefix read_prefix(const char *text, size_t size)
{
    struct rank_prefix prefix = {.rank = NO_RANK};
    extend(&prefix, "[default#]:", text, size);
    if (extend(&prefix, "[rank#]:", text, size))
        extend(&prefix, " ", text, size);
    return prefix;
}

static bool admit(struct rank_filer *filer, int64_t rank)
{
    if (filer->seen.count >= MAX_FILED_RANKS)
        return map_find(&filer->seen, &rank, sizeof rank);
    map_entry(&filer->seen, &filer->arena, &rank, sizeof rank);
    return true;
}

static void start_line(struct rank_filer *filer, struct rank_prefix prefix)
{
    if (prefix.size && !admit(filer, prefix.rank))
        prefix = (struct rank_prefix){.rank = NO_RANK};
    filer->rank = prefix.rank;
    if (filer->held_size > prefix.size)
        filer->file(filer->context, filer->rank, filer->held + prefix.size,
                    filer->held_size - prefix.size);
    filer->is_in_line = filer->held[filer->held_size - 1] != '\n';
    filer->held_size = 0;
}

/* Up to the end of the line or, for text of no rank, of all the lines that can have no prefix. */
static size_t size_to_file(const struct rank_filer *filer, const char *text, size_t size)
{
    size_t at = 0;
    do {
        const char *newline = memchr(text + at, '\n', size - at);
        at = newline ? (size_t)(newline + 1 - text) : size;
    } while (at < size && filer->rank == NO_RANK && text[at] != '[');
    return at;
}

void rank_filer_add(struct rank_filer *filer, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        if (filer->is_in_line) {
            const size_t part = size_to_file(filer, text, (size_t)(end - text));
            filer->file(filer->context, filer->rank, text, part);
            text += part;
            filer->is_in_line = text[-1] != '\n';
        } else {
            filer->held[filer->held_size++] = *text++;
            const struct rank_prefix prefix = read_prefix(filer->held, filer->held_size);
            if (!prefix.is_undecided)
                start_line(filer, prefix);
        }
    }
}

void rank_filer_finish(struct rank_filer *filer)
{
    if (filer->held_size)
        start_line(filer, read_prefix(filer->held, filer->held_size));
}

void rank_filer_release(struct rank_filer *filer)
{
    arena_release(&filer->arena);
}
