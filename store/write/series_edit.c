#include "store/write/series_edit.h"

#include <stdlib.h>

#include "store/base/log.h"

enum { SMALL_CHUNK = 256, MOST_CHUNKS_MERGED = POINTS_PER_CHUNK / SMALL_CHUNK + 1 };
#define NO_CHUNKS INT64_MAX /* as a position to start from */

/* Neighbouring chunks, their points, and those with more merged in. */
struct rewrite {
    struct series_edit *edit;
    struct chunks chunks;
    struct points old, merged;
    struct arena arena;
};

static void rewrite_release(struct rewrite *rewrite)
{
    arena_release(&rewrite->arena);
}

static size_t end_of_step(struct points points, size_t first)
{
    size_t end = first;
    while (end < points.count && points.items[end].step == points.items[first].step)
        end++;
    return end;
}

/* A damaged chunk is given up, so that the series can go on. */
static bool load(struct rewrite *rewrite, int64_t from, int64_t to, struct error *err)
{
    struct series_edit *edit = rewrite->edit;
    const struct chunk_query query = {edit->series, from, to, CHUNK_DATA};
    if (from != NO_CHUNKS &&
        !chunks_select(edit->db, &query, &rewrite->chunks, &rewrite->arena, err))
        return false;
    struct points *parts = ARENA_NEW(&rewrite->arena, struct points, rewrite->chunks.count);
    size_t count = 0;
    for (size_t i = 0; i < rewrite->chunks.count; i++) {
        struct error damage;
        const struct chunk *chunk = &rewrite->chunks.items[i];
        if (!point_chunk_read(edit->series, chunk, &parts[i], &rewrite->arena, &damage)) {
            log_error("%s", damage.message);
            parts[i].count = 0;
            edit->growth -= chunk->count;
        }
        count += parts[i].count;
    }
    struct points *old = &rewrite->old;
    old->items = ARENA_NEW(&rewrite->arena, struct point, count);
    for (size_t i = 0; i < rewrite->chunks.count; i++)
        for (size_t k = 0; k < parts[i].count; k++)
            old->items[old->count++] = parts[i].items[k];
    return true;
}

static int by_value(const void *left, const void *right)
{
    const uint64_t a = bits_of_real(((const struct point *)left)->value),
                   b = bits_of_real(((const struct point *)right)->value);
    return (a > b) - (a < b);
}

static int in_order(const void *left, const void *right)
{
    return point_compare(left, right);
}

/* Both are of one step. `old` may be put out of order. */
static void merge_step(struct rewrite *rewrite, struct points old, struct points given)
{
    struct series_edit *edit = rewrite->edit;
    struct point *first = rewrite->merged.items + rewrite->merged.count;
    size_t count = old.count;
    if (old.count)
        memcpy(first, old.items, old.count * sizeof *first);
    if (edit->is_untimed && old.count > 1)
        qsort(old.items, old.count, sizeof *old.items, by_value);
    for (const struct point *point = given.items; point < given.items + given.count; point++) {
        if (old.count && bsearch(point, old.items, old.count, sizeof *point,
                                 edit->is_untimed ? by_value : in_order))
            continue;
        if (count >= MAX_VALUES_OF_STEP) {
            edit->full_step = point->step;
            break;
        }
        first[count++] = edit->added.items[edit->added.count++] = *point;
        edit->growth++;
    }
    if (old.count && count > old.count &&
        point_compare(&first[old.count - 1], &first[old.count]) > 0)
        qsort(first, count, sizeof *first, in_order);
    rewrite->merged.count += count;
}

static void merge(struct rewrite *rewrite, struct points given)
{
    const struct points old = rewrite->old;
    struct points *merged = &rewrite->merged;
    merged->items = ARENA_NEW(&rewrite->arena, struct point, old.count + given.count);
    size_t at = 0;
    for (size_t next = 0, end; next < given.count; next = end) {
        const int64_t step = given.items[next].step;
        while (at < old.count && old.items[at].step < step)
            merged->items[merged->count++] = old.items[at++];
        const size_t old_end =
            at < old.count && old.items[at].step == step ? end_of_step(old, at) : at;
        end = end_of_step(given, next);
        merge_step(rewrite, (struct points){old.items + at, old_end - at},
                   (struct points){given.items + next, end - next});
        at = old_end;
    }
    while (at < old.count)
        merged->items[merged->count++] = old.items[at++];
}

/* At the end of a series, chunks are filled. Elsewhere they are split evenly, which leaves room. */
static bool store(struct rewrite *rewrite, bool is_at_end, struct error *err)
{
    const struct series_edit *edit = rewrite->edit;
    const struct chunks old = rewrite->chunks;
    const struct points points = rewrite->merged;
    if (old.count && !chunks_delete(edit->db, edit->series, old.items->position,
                                    old.items[old.count - 1].position, err))
        return false;
    const size_t parts = (points.count + POINTS_PER_CHUNK - 1) / POINTS_PER_CHUNK;
    const size_t size = is_at_end || !parts ? POINTS_PER_CHUNK : (points.count + parts - 1) / parts;
    for (size_t first = 0, end; first < points.count; first = end) {
        SCOPED(arena) arena = {0};
        end = end_of_step(points, MIN(first + size, points.count) - 1);
        const struct chunk chunk =
            point_chunk_pack((struct points){points.items + first, end - first}, &arena);
        if (!chunks_insert(edit->db, edit->series, &chunk, err))
            return false;
    }
    return true;
}

/* Merges the points into the chunks with positions from `from` to `to`. */
static bool rewrite_with(struct series_edit *edit, int64_t from, int64_t to, struct points given,
                         struct error *err)
{
    SCOPED(rewrite) rewrite = {edit};
    const size_t added = edit->added.count;
    const int64_t growth = edit->growth;
    if (!load(&rewrite, from, to, err))
        return false;
    merge(&rewrite, given);
    return (edit->added.count == added && edit->growth == growth) ||
           store(&rewrite, to == INT64_MAX, err);
}

/* `last` has the series' last chunks, from the end backwards, and the points follow them all. */
static bool append(struct series_edit *edit, struct chunks last, struct points given,
                   struct error *err)
{
    int64_t count = (int64_t)given.count, from = NO_CHUNKS;
    for (size_t i = 0; i < last.count && last.items[i].count < POINTS_PER_CHUNK; i++) {
        count += last.items[i].count;
        from = last.items[i].position;
    }
    if (count < POINTS_PER_CHUNK)
        from = last.count && last.items->count < SMALL_CHUNK ? last.items->position : NO_CHUNKS;
    return rewrite_with(edit, from, INT64_MAX, given, err);
}

/* Each point goes into the last chunk that starts at or before its step, or else into the first. */
static bool insert_among(struct series_edit *edit, struct points given, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct chunk_query query = {edit->series, given.items->step,
                                      given.items[given.count - 1].step, .holds_from = true};
    const struct chunk_query first = {edit->series, 0, INT64_MAX, .limit = 1};
    struct chunks chunks;
    if (!chunks_select(edit->db, &query, &chunks, &arena, err) ||
        (!chunks.count && !chunks_select(edit->db, &first, &chunks, &arena, err)))
        return false;
    for (size_t i = 0, next = 0; i < chunks.count; i++) {
        const int64_t position = chunks.items[i].position;
        const int64_t limit = i + 1 < chunks.count ? chunks.items[i + 1].position : INT64_MAX;
        struct points own = {given.items + next};
        for (; next < given.count && given.items[next].step < limit; next++)
            own.count++;
        if (own.count && !rewrite_with(edit, position, position, own, err))
            return false;
    }
    return true;
}

bool series_insert(struct series_edit *edit, struct points points, struct arena *arena,
                   struct error *err)
{
    const struct chunk_query query = {edit->series, 0, INT64_MAX, .limit = MOST_CHUNKS_MERGED,
                                      .descending = true};
    struct chunks last;
    edit->added = (struct points){ARENA_NEW(arena, struct point, points.count)};
    edit->full_step = -1;
    if (!chunks_select(edit->db, &query, &last, arena, err))
        return false;
    struct points among = {points.items};
    while (last.count && among.count < points.count &&
           points.items[among.count].step <= point_chunk_last_step(last.items))
        among.count++;
    if (among.count &&
        (!insert_among(edit, among, err) ||
         (among.count < points.count && !chunks_select(edit->db, &query, &last, arena, err))))
        return false;
    return among.count == points.count ||
           append(edit, last,
                  (struct points){points.items + among.count, points.count - among.count}, err);
}
