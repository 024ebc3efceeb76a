#include "store/lines/follow.h"

#include "store/lines/echoes.h"
#include "store/lines/pages.h"

struct followed {
    int64_t from, to;  /* the lines of this round */
    int64_t given_own; /* of a stderr: past the last line given whose message may be yet to come */
    struct pair_place skip_to; /* of a JSON log: what came first as its echo is before this */
};

void line_follower_release(struct line_follower *follower)
{
    arena_release(&follower->arena);
}

static struct followed *followed(struct line_follower *follower, int64_t hash)
{
    struct map_entry *entry = map_entry(&follower->logs, &follower->arena, &hash, sizeof hash);
    if (!entry->value)
        entry->value = ARENA_NEW(&follower->arena, struct followed, 1);
    return entry->value;
}

static bool skip_what_was_echoed(struct db *db, struct line_follower *follower,
                                 const struct line_source *bare, struct error *err)
{
    struct followed *own = followed(follower, bare->hash),
                    *json = followed(follower, bare->counterpart->hash);
    if (!own->given_own || json->from == json->to)
        return true;
    if (!echoes_last_before(db, bare, own->given_own, &json->skip_to, err))
        return false;
    if (json->skip_to.counterpart_line + 1 < json->to)
        own->given_own = 0;
    return true;
}

static bool start_round(struct db *db, struct line_follower *follower,
                        const struct line_sources *sources, struct error *err)
{
    for (const struct map_entry *entry = follower->logs.first; entry; entry = entry->next) {
        struct followed *log = entry->value;
        log->from = log->to;
    }
    for (size_t i = 0; i < sources->count; i++)
        followed(follower, sources->items[i].hash)->to = sources->items[i].whole_lines;
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].echoes &&
            !skip_what_was_echoed(db, follower, &sources->items[i], err))
            return false;
    return true;
}

static void confine_to_round(struct line_source *source, const struct followed *log)
{
    source->whole_lines = MIN(source->whole_lines, log->to);
    source->to = MIN(source->to, source->whole_lines);
    source->from = MAX(source->from, log->from);
    if (log->skip_to.counterpart_line >= source->from) {
        source->from = log->skip_to.counterpart_line;
        source->from_part = log->skip_to.counterpart_part;
    }
}

bool lines_follow(struct db *db, struct line_follower *follower, struct line_page *page,
                  struct arena *arena, struct error *err)
{
    struct line_query *query = &follower->query;
    struct line_sources sources;
    if (!sources_select(db, query, &sources, arena, err) ||
        (!follower->is_in_round && !start_round(db, follower, &sources, err)))
        return false;
    for (size_t i = 0; i < sources.count; i++)
        confine_to_round(&sources.items[i], followed(follower, sources.items[i].hash));
    if (!lines_read_page(db, query, &sources, page, arena, err))
        return false;

    for (const struct line *line = page->lines; line < page->lines + page->count; line++) {
        struct followed *log = followed(follower, line->place.log);
        log->given_own = MAX(log->given_own, line->place.line + 1);
    }
    follower->is_in_round = page->next;
    if (page->next)
        follower->cursor = *page->next;
    query->after = page->next ? &follower->cursor : NULL;
    query->tail = 0;
    return true;
}
