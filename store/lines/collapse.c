#include "store/lines/collapse.h"

#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/map.h"

/* A number that is the line's own rank may be so by chance, as in rank 3's "step 3 shard 3". So a
 * line has a form for each choice of these, and takes the one that most lines share. */
enum { MAX_DOUBTS = 3, MAX_FORMS = 1 << MAX_DOUBTS };

struct forms {
    uint64_t hashes[MAX_FORMS];
    size_t count;
};

struct line_group {
    size_t first, last; /* indexes */
    int64_t *ranks;
    size_t rank_count;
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

static void *slot(struct map *map, uint64_t first, uint64_t second, size_t size,
                  struct arena *arena)
{
    const uint64_t key[] = {first, second};
    struct map_entry *entry = map_entry(map, arena, key, sizeof key);
    if (!entry->value)
        entry->value = arena_alloc(arena, size);
    return entry->value;
}

static size_t *counter(struct map *map, uint64_t first, uint64_t second, struct arena *arena)
{
    return slot(map, first, second, sizeof(size_t), arena);
}

/* The form of each line that has a rank. */
static uint64_t *choose_forms(const struct line *lines, size_t count, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    struct forms *forms = ARENA_NEW(&scratch, struct forms, count);
    struct map uses = {0};
    for (size_t i = 0; i < count; i++) {
        if (value_is_set(lines[i].log->world_rank))
            forms[i] = forms_of(&lines[i]);
        for (size_t j = 0; j < forms[i].count; j++)
            ++*counter(&uses, forms[i].hashes[j], 0, &scratch);
    }
    uint64_t *chosen = ARENA_NEW(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0, most = 0; j < forms[i].count; j++) {
            const size_t used = *counter(&uses, forms[i].hashes[j], 0, &scratch);
            chosen[i] = used > most ? forms[i].hashes[j] : chosen[i];
            most = MAX(most, used);
        }
    }
    return chosen;
}

/* Each line's group. */
static struct line_group **group_lines(const struct line *lines, size_t count, struct arena *arena)
{
    const uint64_t *forms = choose_forms(lines, count, arena);
    struct line_group **groups = ARENA_NEW(arena, struct line_group *, count);
    struct map repeats = {0}, known = {0};
    for (size_t i = 0; i < count; i++) {
        const struct value rank = lines[i].log->world_rank;
        if (!value_is_set(rank)) {
            *(groups[i] = ARENA_NEW(arena, struct line_group, 1)) = (struct line_group){i, i};
            continue;
        }
        const size_t repeat = (*counter(&repeats, forms[i], (uint64_t)rank.integer, arena))++;
        struct line_group *group = groups[i] = slot(&known, forms[i], repeat, sizeof *group, arena);
        group->first = group->rank_count ? group->first : i;
        group->last = i;
        ARENA_PUSH(arena, group->ranks, group->rank_count) = rank.integer;
    }
    return groups;
}

/* The last quarter only shows which groups go on. */
size_t collapse_find_cut(const struct line *lines, size_t count, int sign)
{
    SCOPED(arena) scratch = {0};
    struct line_group *const *groups = group_lines(lines, count, &scratch);
    size_t best = count, fewest = SIZE_MAX, open = 0;
    for (size_t used = 1; used <= count - count / 4; used++) {
        const size_t i = sign > 0 ? used - 1 : count - used;
        open += i == (sign > 0 ? groups[i]->first : groups[i]->last);
        open -= i == (sign > 0 ? groups[i]->last : groups[i]->first);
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
    struct line_group *const *groups = group_lines(lines, count, &scratch);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct line_group *group = groups[i];
        if (group->first != i)
            continue;
        int64_t *ranks = ARENA_NEW(arena, int64_t, group->rank_count);
        if (group->rank_count)
            qsort(memcpy(ranks, group->ranks, group->rank_count * sizeof *ranks), group->rank_count,
                  sizeof *ranks, ascending);
        lines[kept] = lines[i];
        lines[kept++].ranks = (struct ranks){ranks, group->rank_count};
    }
    return kept;
}
