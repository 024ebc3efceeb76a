#include "store/lines/tails.h"

#include <stdlib.h>

#include "store/base/timestamp.h"
#include "store/lines/pages.h"

/* Lines that are given: in all, and of one rank. */
enum { LINES_IN_ALL = 200000, FEWEST_LINES = 40, MOST_LINES = 1000, LONGEST_LINE = 2000 };

/* Work, in lines unpacked. A log costs its last chunk. */
enum { WORK_IN_ALL = 6000000, WORK_OF_A_LOG = 50, LINES_IN_A_CHUNK = 8000 };

/* Of a database that is far away, so that the snapshot does not time out. */
#define PATIENCE (10 * SECOND)

struct rank_logs {
    int64_t rank;
    struct line_sources sources;
    int64_t line_count, last_time, work;
    int64_t oddness; /* the greater, the sooner it is read */
};

struct rank_list {
    struct rank_logs *items;
    size_t count;
};

static int64_t rank_of(const struct line_source *source)
{
    return value_or(source->log.world_rank, value_int(-1)).integer;
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int sources_by_rank(const void *first, const void *second)
{
    const struct line_source *a = *(struct line_source *const *)first;
    const struct line_source *b = *(struct line_source *const *)second;
    return rank_of(a) != rank_of(b) ? compare(rank_of(a), rank_of(b)) : compare(a->hash, b->hash);
}

/* A page is read from sources that lie together, and counterparts point to each other. */
static struct line_source *sort_by_rank(const struct line_sources *sources, struct arena *arena)
{
    const size_t count = sources->count;
    struct line_source **order = ARENA_NEW(arena, struct line_source *, count);
    struct line_source *sorted = ARENA_NEW(arena, struct line_source, count);
    size_t *new_place = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &sources->items[i];
    qsort(order, count, sizeof(struct line_source *), sources_by_rank);
    for (size_t i = 0; i < count; i++)
        new_place[order[i] - sources->items] = i;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = *order[i];
        if (sorted[i].counterpart)
            sorted[i].counterpart = &sorted[new_place[sorted[i].counterpart - sources->items]];
    }
    return sorted;
}

static struct rank_list group_by_rank(const struct line_sources *sources, struct arena *arena)
{
    struct line_source *sorted = sort_by_rank(sources, arena);
    struct rank_list ranks = {0};
    for (struct line_source *source = sorted; source < sorted + sources->count; source++) {
        if (source == sorted || rank_of(source) != rank_of(source - 1))
            ARENA_PUSH(arena, ranks.items, ranks.count) =
                (struct rank_logs){rank_of(source), {source}};
        struct rank_logs *logs = &ranks.items[ranks.count - 1];
        logs->sources.count++;
        logs->line_count += source->to;
        logs->last_time = MAX(logs->last_time, source->last_time);
        logs->work += WORK_OF_A_LOG + MIN(source->to, LINES_IN_A_CHUNK);
    }
    return ranks;
}

static int oddest_first(const void *first, const void *second)
{
    const struct rank_logs *a = first, *b = second;
    return a->oddness != b->oddness ? compare(b->oddness, a->oddness) : compare(a->rank, b->rank);
}

/* Sorts them, and gives those that are left after a third of all the work. */
static struct rank_list pass_oddest(struct rank_list ranks)
{
    qsort(ranks.items, ranks.count, sizeof *ranks.items, oddest_first);
    for (int64_t work = 0; ranks.count && work < WORK_IN_ALL / 3; ranks.count--)
        work += ranks.items++->work;
    return ranks;
}

static bool is_among(struct ranks ranks, int64_t rank)
{
    for (size_t i = 0; i < ranks.count; i++)
        if (ranks.items[i] == rank)
            return true;
    return false;
}

/* Puts first those that are worth reading, and says how many they are. Victims are alike: a culprit
 * stops before them, or says less or more than they do. */
static size_t choose_ranks(struct rank_list ranks, struct ranks favoured)
{
    struct rank_list rest = ranks;
    struct rank_logs *const end = ranks.items + ranks.count;
    for (struct rank_logs *logs = rest.items; logs < end; logs++)
        logs->oddness = is_among(favoured, logs->rank) ? INT64_MAX : -logs->last_time;
    rest = pass_oddest(rest);
    for (struct rank_logs *logs = rest.items; logs < end; logs++)
        logs->oddness = -logs->line_count;
    rest = pass_oddest(rest);
    for (struct rank_logs *logs = rest.items; logs < end; logs++)
        logs->oddness = logs->line_count;
    return ranks.count - pass_oddest(rest).count;
}

static int outputs_by_rank(const void *first, const void *second)
{
    return compare(((const struct output *)first)->rank, ((const struct output *)second)->rank);
}

static const char *shortened(struct value text, struct arena *arena)
{
    size_t size = MIN(text.size, LONGEST_LINE);
    while (size < text.size && size && (text.text[size] & 0xC0) == 0x80)
        size--;
    return arena_copy(arena, text.text, size);
}

static bool add_tail(struct db *db, const struct line_query *query, const struct rank_logs *logs,
                     struct tails *tails, struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    struct line_page page;
    if (!lines_read_page(db, query, &logs->sources, &page, &scratch, err))
        return err->kind == ERROR_DAMAGED;
    struct output_line *lines = ARENA_NEW(arena, struct output_line, page.count);
    for (size_t i = 0; i < page.count; i++) {
        const struct line *line = &page.lines[i];
        lines[i] = (struct output_line){.log_id = line->log->id,
                                        .line = line->place.line + 1,
                                        .part = line->place.part,
                                        .time = line->place.time,
                                        .text = shortened(line->text, arena)};
    }
    if (page.count)
        ARENA_PUSH(arena, tails->outputs, tails->count) =
            (struct output){.rank = logs->rank,
                            .lines = lines,
                            .count = page.count,
                            .is_whole = page.count < query->tail};
    return true;
}

bool tails_add(struct db *db, const struct tails_query *query, struct tails *tails,
               struct arena *arena, struct error *err)
{
    struct line_query lines = {query->logs, .since = query->since, .until = query->until};
    struct line_sources sources;
    lines.logs.with_damaged = true;
    if (!sources_select(db, &lines, &sources, arena, err))
        return false;
    const struct rank_list ranks =
        sources.count ? group_by_rank(&sources, arena) : (struct rank_list){0};
    if (!ranks.count)
        return true;
    const size_t chosen = choose_ranks(ranks, query->favoured);
    const int64_t deadline = time_monotonic() + PATIENCE;
    lines.tail = lines.limit = MAX(FEWEST_LINES, MIN(LINES_IN_ALL / MAX(chosen, 1), MOST_LINES));
    for (size_t i = 0; i < ranks.count; i++) {
        tails->line_count += ranks.items[i].line_count;
        if (i < chosen && time_monotonic() < deadline &&
            !add_tail(db, &lines, &ranks.items[i], tails, arena, err))
            return false;
    }
    if (tails->count)
        qsort(tails->outputs, tails->count, sizeof *tails->outputs, outputs_by_rank);
    return true;
}
