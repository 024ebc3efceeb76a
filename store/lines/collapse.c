#include "store/lines/collapse.h"

#include <stdlib.h>

#include "store/base/hash.h"

/* A number that is the line's own rank may be so by chance, as in rank 3's "step 3 shard 3". So a
 * line has a form for each choice of these, and takes the one that most lines share. */
enum { MAX_DOUBTS = 3, MAX_FORMS = 1 << MAX_DOUBTS };

struct forms {
    uint64_t hashes[MAX_FORMS];
    size_t count;
};

struct line_group {
    uint32_t last; /* the index of its last line */
    uint32_t rank_count;
};

/* A group is known by the index of its first line. */
struct grouping {
    uint32_t *firsts;          /* of each line's group */
    struct line_group *groups; /* at those indexes */
};

/* Numbers by a hash, which are 0 at first. A map would take five times the memory. */
struct hash_counts {
    uint64_t *hashes;
    uint32_t *numbers;
    size_t size;
};

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* Of "11:24:05.943" or the like; 0 for other text. */
static size_t size_of_time(const char *text)
{
    if (count_digits(text) != 2 || text[2] != ':' || count_digits(text + 3) != 2 ||
        text[5] != ':' || count_digits(text + 6) != 2)
        return 0;
    return text[8] == '.' || text[8] == ',' ? 9 + count_digits(text + 9) : 8;
}

static bool spells(const char *digits, size_t size, struct value number)
{
    return value_is_set(number) && size < 19 && (size == 1 || *digits != '0') &&
           strtoll(digits, NULL, 10) == number.integer;
}

static uint64_t hash_attempt(const struct line_log *log)
{
    const uint64_t run = hash_text(hash_text(0, log->cluster), log->run_id ? log->run_id : "");
    return hash_text(run, log->attempt_id ? log->attempt_id : "");
}

static void add_text(struct forms *forms, const char *from, const char *to)
{
    const uint64_t hash = hash_bytes(0, from, (size_t)(to - from));
    for (size_t i = 0; i < forms->count; i++)
        forms->hashes[i] = hash_bytes(forms->hashes[i], &hash, sizeof hash);
}

static void add_rank(struct forms *forms, const char *digits, size_t size)
{
    const struct forms as_own = *forms;
    if (forms->count == MAX_FORMS)
        return;
    add_text(forms, digits, digits + size);
    memcpy(forms->hashes + forms->count, as_own.hashes, as_own.count * sizeof *as_own.hashes);
    forms->count *= 2;
}

/* The text is hashed in pieces, cut at every number, so that all ranks cut it alike. */
static struct forms forms_of(const struct line *line)
{
    struct forms forms = {{hash_attempt(line->log)}, 1};
    const char *text = line->text.text, *piece = text;
    for (const char *at = text; *(at += strcspn(at, "0123456789"));) {
        const size_t time = size_of_time(at), size = time ? time : count_digits(at);
        const bool is_in_a_real =
            (at > text && at[-1] == '.') || (at[size] == '.' && count_digits(at + size + 1));
        add_text(&forms, piece, at);
        if (!time && !is_in_a_real && spells(at, size, line->log->world_rank))
            add_rank(&forms, at, size);
        else if (!time && (is_in_a_real || !spells(at, size, line->log->pid)))
            add_text(&forms, at, at + size);
        piece = at += size;
    }
    add_text(&forms, piece, text + line->text.size);
    return forms;
}

static struct hash_counts counts_for(size_t most, struct arena *arena)
{
    const size_t size = most + most / 2 + 1;
    return (struct hash_counts){ARENA_NEW(arena, uint64_t, size), ARENA_NEW(arena, uint32_t, size),
                                size};
}

/* The caller must leave the number above 0, which is what keeps its slot. */
static uint32_t *count_of(const struct hash_counts *counts, uint64_t hash)
{
    size_t at = hash % counts->size;
    while (counts->numbers[at] && counts->hashes[at] != hash)
        at = at + 1 < counts->size ? at + 1 : 0;
    counts->hashes[at] = hash;
    return &counts->numbers[at];
}

static uint64_t hash_with(uint64_t hash, int64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}

/* The form of each line that has a rank. */
static uint64_t *choose_forms(const struct line *lines, size_t count, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    struct forms *forms = ARENA_NEW(&scratch, struct forms, count);
    size_t total = 0;
    for (size_t i = 0; i < count; total += forms[i++].count)
        if (value_is_set(lines[i].log->world_rank))
            forms[i] = forms_of(&lines[i]);
    const struct hash_counts uses = counts_for(total, &scratch);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < forms[i].count; j++)
            ++*count_of(&uses, forms[i].hashes[j]);

    uint64_t *chosen = ARENA_NEW(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0, most = 0; j < forms[i].count; j++) {
            const size_t used = *count_of(&uses, forms[i].hashes[j]);
            chosen[i] = used > most ? forms[i].hashes[j] : chosen[i];
            most = MAX(most, used);
        }
    }
    return chosen;
}

static struct grouping group_lines(const struct line *lines, size_t count, struct arena *arena)
{
    const uint64_t *forms = choose_forms(lines, count, arena);
    const struct grouping grouping = {ARENA_NEW(arena, uint32_t, count),
                                      ARENA_NEW(arena, struct line_group, count)};
    const struct hash_counts repeats = counts_for(count, arena), known = counts_for(count, arena);
    for (uint32_t i = 0; i < count; i++) {
        const struct value rank = lines[i].log->world_rank;
        uint32_t first = i;
        if (value_is_set(rank)) {
            const uint32_t repeat = ++*count_of(&repeats, hash_with(forms[i], rank.integer));
            uint32_t *past_first = count_of(&known, hash_with(forms[i], repeat));
            *past_first = *past_first ? *past_first : i + 1;
            first = *past_first - 1;
            grouping.groups[first].rank_count++;
        }
        grouping.firsts[i] = first;
        grouping.groups[first].last = i;
    }
    return grouping;
}

/* The last quarter only shows which groups go on. */
size_t collapse_find_cut(const struct line *lines, size_t count, int sign)
{
    SCOPED(arena) scratch = {0};
    const struct grouping grouping = group_lines(lines, count, &scratch);
    size_t best = count, fewest = SIZE_MAX, open = 0;
    for (size_t used = 1; used <= count - count / 4; used++) {
        const size_t i = sign > 0 ? used - 1 : count - used;
        const size_t first = grouping.firsts[i], last = grouping.groups[first].last;
        open += i == (sign > 0 ? first : last);
        open -= i == (sign > 0 ? last : first);
        if (used >= count / 4 && open <= fewest) {
            fewest = open;
            best = used;
        }
    }
    return best;
}

static int ascending(const void *a, const void *b)
{
    return value_compare(value_int(*(const int64_t *)a), value_int(*(const int64_t *)b));
}

size_t collapse_lines(struct line *lines, size_t count, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    const struct grouping grouping = group_lines(lines, count, &scratch);
    int64_t **ranks = ARENA_NEW(&scratch, int64_t *, count);
    for (size_t i = 0; i < count; i++) {
        const size_t first = grouping.firsts[i], rank_count = grouping.groups[first].rank_count;
        if (!rank_count)
            continue;
        if (!ranks[first])
            lines[first].ranks.items = ranks[first] = ARENA_NEW(arena, int64_t, rank_count);
        ranks[first][lines[first].ranks.count++] = lines[i].log->world_rank.integer;
        if (lines[first].ranks.count == rank_count)
            qsort(ranks[first], rank_count, sizeof(int64_t), ascending);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (grouping.firsts[i] == i)
            lines[kept++] = lines[i];
    return kept;
}
