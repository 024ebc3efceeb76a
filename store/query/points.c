#include "store/query/points.h"

#include <math.h>

#include "store/model/kinds.h"
#include "store/model/progress/thinning.h"

/* A series up to this long is fetched whole, since thinning will mostly need all of it. */
enum { POINTS_FETCHED_AT_ONCE = 1 << 16 };

static struct chunk_query chunks_in(const struct record *series, struct point_range range,
                                    enum chunk_depth depth)
{
    return (struct chunk_query){chunk_owner_of(series),
                                range.from_step,
                                range.to_step,
                                depth,
                                .since = range.since,
                                .until = range.until,
                                .holds_from = range.from_step > 0};
}

static bool is_inside(const struct chunk *chunk, struct point_range range)
{
    return chunk->position >= range.from_step && point_chunk_last_step(chunk) <= range.to_step &&
           chunk->first_time >= range.since && chunk->last_time <= range.until;
}

/* The chunk may have been selected without its data. */
static bool read_in_range(struct db *db, const struct record *series, const struct chunk *chunk,
                          struct point_range range, struct points *points, struct arena *arena,
                          struct error *err)
{
    const struct chunk_owner owner = chunk_owner_of(series);
    const struct chunk *whole = NULL;
    if ((!chunk->data.size && !chunks_find(db, owner, chunk->position, &whole, arena, err)) ||
        !point_chunk_read(owner, whole ? whole : chunk, points, arena, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        const struct point point = points->items[i];
        if (point.step >= range.from_step && point.step <= range.to_step &&
            point.time >= range.since && point.time <= range.until)
            points->items[kept++] = point;
    }
    points->count = kept;
    return true;
}

bool select_next_points(struct db *db, const struct record *series, struct point_range *range,
                        struct points *points, struct arena *arena, struct error *err)
{
    /* The first may be the one that the last call finished. */
    struct chunk_query query = chunks_in(series, *range, CHUNK_FIGURES);
    query.limit = 3;
    struct chunks chunks;
    *points = (struct points){0};
    if (!chunks_select(db, &query, &chunks, arena, err))
        return false;
    const size_t next = chunks.count && point_chunk_last_step(chunks.items) < range->from_step;
    if (next < chunks.count &&
        !read_in_range(db, series, &chunks.items[next], *range, points, arena, err))
        return false;
    range->from_step =
        (next + 1 < chunks.count ? point_chunk_last_step(&chunks.items[next]) : range->to_step) + 1;
    return true;
}

struct survey {
    struct chunks chunks;
    struct points *outlines; /* of each; empty for one that the range cuts */
    int64_t count;
    bool has_non_finite;
};

static bool survey_chunk(struct db *db, const struct record *series, struct point_range range,
                         struct survey *survey, size_t i, struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    const struct chunk *chunk = &survey->chunks.items[i];
    struct points points;
    if (is_inside(chunk, range)) {
        if (!point_chunk_read_outline(chunk_owner_of(series), chunk, &points, arena, err))
            return false;
        survey->outlines[i] = points;
        survey->count += chunk->count;
    } else {
        if (!read_in_range(db, series, chunk, range, &points, &scratch, err))
            return false;
        survey->count += (int64_t)points.count;
    }
    for (size_t k = 0; k < points.count; k++)
        survey->has_non_finite |= !isfinite(points.items[k].value);
    return true;
}

bool select_thinned(struct db *db, const struct record *series, struct point_range range,
                    int64_t limit, struct thinned *thinned, struct arena *arena, struct error *err)
{
    const struct point_range all = ALL_POINTS;
    *thinned = (struct thinned){.count = series->values[SERIES_COUNT].integer};
    if (!limit && memcmp(&range, &all, sizeof range) == 0)
        return true;

    SCOPED(arena) scratch = {0};
    const struct chunk_query query = chunks_in(
        series, range, thinned->count <= POINTS_FETCHED_AT_ONCE ? CHUNK_DATA : CHUNK_FILTER);
    struct survey survey = {0};
    if (!chunks_select(db, &query, &survey.chunks, &scratch, err))
        return false;
    survey.outlines = ARENA_NEW(&scratch, struct points, survey.chunks.count);
    for (size_t i = 0; i < survey.chunks.count; i++)
        if (!survey_chunk(db, series, range, &survey, i, &scratch, err))
            return false;
    thinned->count = survey.count;
    if (!limit)
        return true;

    struct thinning thinning = thinning_start(survey.count, limit, survey.has_non_finite, arena);
    for (size_t i = 0; i < survey.chunks.count; i++) {
        SCOPED(arena) unpacked = {0};
        const struct chunk *chunk = &survey.chunks.items[i];
        struct points points;
        if (survey.outlines[i].count && thinning_takes_outlines(&thinning))
            thinning_add(&thinning, survey.outlines[i], chunk->count);
        else if (read_in_range(db, series, chunk, range, &points, &unpacked, err))
            thinning_add(&thinning, points, (int64_t)points.count);
        else
            return false;
    }
    thinned->points = thinning_finish(&thinning);
    return true;
}
