#include "store/lines/merge.h"

#include "store/base/timestamp.h"
#include "store/lines/echoes.h"
#include "store/lines/matcher.h"
#include "store/model/logs/line_filter.h"

enum { FIRST_BATCH = 2, LARGEST_BATCH = 32 };

struct candidate {
    int64_t from, to;
    int64_t first_time, last_time;
};

/* One source's progress. */
struct lane {
    struct line_place place; /* no line that is still to come is before it */
    struct line_source *source;
    int64_t from, to;             /* the lines whose chunks are not yet listed */
    struct candidate *candidates; /* chunks that were, and that their filters do not rule out */
    size_t next, count, capacity;
};

struct merging {
    struct line_reader *reader;
    struct line_test test;
    struct nearest *nearest;
    struct place_heap lanes;
    struct arena arena;
};

static void merging_release(struct merging *merging)
{
    place_heap_release(&merging->lanes);
    arena_release(&merging->arena);
}

/* The first place that such lines can have, in the direction of reading; or the last. */
static struct line_place edge_of(const struct merging *merging, const struct line_source *source,
                                 struct candidate lines, bool is_last)
{
    return is_last == (merging->nearest->sign > 0)
               ? (struct line_place){lines.last_time, source->tie, source->hash, lines.to - 1,
                                     INT32_MAX}
               : (struct line_place){lines.first_time, source->tie, source->hash, lines.from};
}

static bool advance(const struct merging *merging, struct lane *lane, struct line_place place)
{
    const bool is_further = merging->nearest->sign * line_place_compare(&place, &lane->place) > 0;
    if (is_further)
        lane->place = place;
    return is_further;
}

static bool may_pass(struct line_test test, const struct chunk *chunk)
{
    return (!test.levels || line_filter_has_level(chunk->filter, test.levels)) &&
           (!test.matcher || matcher_may_find(test.matcher, chunk->filter));
}

static bool has_times_of_chunks(const struct line_source *source)
{
    return !source->echoes && !source->is_undated;
}

static bool list_chunks(struct merging *merging, struct lane *lane, struct error *err)
{
    const struct line_source *source = lane->source;
    const struct nearest *nearest = merging->nearest;
    const bool forwards = nearest->sign > 0;
    if (lane->capacity < LARGEST_BATCH) {
        lane->capacity = lane->capacity ? 4 * lane->capacity : FIRST_BATCH;
        lane->candidates = ARENA_NEW(&merging->arena, struct candidate, lane->capacity);
    }
    const int64_t near = has_times_of_chunks(source) ? nearest->near.time : 0;
    const struct chunk_query query = {source_owner(source),
                                      lane->from,
                                      lane->to - 1,
                                      merging->test.levels || merging->test.matcher ? CHUNK_FILTER
                                                                                    : CHUNK_FIGURES,
                                      lane->capacity,
                                      .descending = !forwards,
                                      .since = forwards ? near : 0,
                                      .until = forwards ? 0 : near,
                                      .holds_from = true};
    SCOPED(arena) scratch = {0};
    struct chunks chunks;
    if (!chunks_select(merging->reader->db, &query, &chunks, &scratch, err))
        return false;

    lane->next = lane->count = 0;
    for (const struct chunk *chunk = chunks.items; chunk < chunks.items + chunks.count; chunk++) {
        const struct candidate lines = {MAX(chunk->position, lane->from),
                                        MIN(chunk->position + chunk->count, lane->to),
                                        chunk->first_time, chunk->last_time};
        if (lines.from >= lines.to)
            continue;
        if (may_pass(merging->test, chunk))
            lane->candidates[lane->count++] = lines;
        else if (!lane->count && has_times_of_chunks(source))
            advance(merging, lane, edge_of(merging, source, lines, true));
        *(forwards ? &lane->from : &lane->to) = forwards ? lines.to : lines.from;
    }
    if (chunks.count < query.limit)
        lane->to = lane->from;
    return true;
}

static bool find_own_runs(const struct merging *merging, struct line_stretch *stretch,
                          struct arena *arena, struct error *err)
{
    struct line_reader *reader = merging->reader;
    struct own_runs *runs = &stretch->runs;
    if (stretch->source->echoes)
        return echoes_own_runs(reader->db, stretch->source, stretch->from, stretch->to, runs, arena,
                               reader->arena, err);
    ARENA_PUSH(arena, runs->items, runs->count) =
        (struct own_run){stretch->from, stretch->to, 0, stretch->source->last_time};
    return true;
}

/* Reads the lane's next chunk, unless that shows that another lane's comes first. */
static bool take_chunk(struct merging *merging, struct lane *lane, struct error *err)
{
    SCOPED(arena) scratch = {0};
    struct candidate lines = lane->candidates[lane->next];
    struct line_stretch stretch = {lane->source, lines.from, lines.to};
    if (!find_own_runs(merging, &stretch, &scratch, err))
        return false;
    if (!stretch.runs.count) {
        lane->next++;
        return true;
    }
    lines.first_time = own_run_time(&stretch.runs.items[0], lines.first_time);
    lines.last_time = own_run_time(&stretch.runs.items[stretch.runs.count - 1], lines.last_time);
    if (advance(merging, lane, edge_of(merging, lane->source, lines, false)))
        return true;
    lane->next++;
    const struct line_place last = edge_of(merging, lane->source, lines, true);
    advance(merging, lane, last);
    return nearest_starts_after(merging->nearest, &last) ||
           scan_stretch(merging->reader, &stretch, merging->test, merging->nearest, err);
}

static void add_lane(struct merging *merging, struct line_source *source)
{
    const struct candidate all = {source->from, source->to, source->first_time, source->last_time};
    const struct line_place last = edge_of(merging, source, all, true);
    if (all.from >= all.to || nearest_starts_after(merging->nearest, &last))
        return;
    struct lane *lane = ARENA_NEW(&merging->arena, struct lane, 1);
    *lane = (struct lane){edge_of(merging, source, all, false), source, all.from, all.to};
    place_heap_push(&merging->lanes, &lane->place);
}

bool merge_lines(struct line_reader *reader, const struct line_merge *merge,
                 struct nearest *nearest, struct error *err)
{
    SCOPED(merging) merging = {reader, merge->test, nearest, {nearest->sign}};
    for (size_t i = 0; i < merge->source_count; i++)
        add_lane(&merging, merge->sources[i]);

    /* The chunks that hold the start must all be read, which is no progress yet. */
    const int64_t start = time_monotonic();
    int64_t deadline = 0;
    while (merging.lanes.count) {
        struct lane *lane = place_heap_pop(&merging.lanes);
        if (nearest_ends_before(nearest, &lane->place))
            break;
        const struct line_place before = line_place_step(lane->place, -nearest->sign);
        if (merge->patience && !nearest_starts_after(nearest, &before)) {
            const int64_t now = time_monotonic();
            if (deadline && now >= deadline) {
                nearest_cut(nearest, lane->place);
                break;
            }
            deadline = deadline ? deadline : now + MAX(merge->patience, now - start);
        }
        if (!(lane->next < lane->count ? take_chunk(&merging, lane, err)
                                       : list_chunks(&merging, lane, err)))
            return false;
        if (lane->next < lane->count || lane->from < lane->to)
            place_heap_push(&merging.lanes, &lane->place);
    }
    return true;
}
