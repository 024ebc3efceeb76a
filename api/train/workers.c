#include "api/train/workers.h"

#include "store/model/kinds.h"

static int64_t rank_in(const struct value *values)
{
    return values[WORKER_WORLD_RANK].integer;
}

struct ranks workers_named(const struct train_body *body, struct arena *arena)
{
    int64_t *ranks = ARENA_NEW(arena, int64_t, body->worker_count);
    for (size_t i = 0; i < body->worker_count; i++)
        ranks[i] = rank_in(body->workers[i].values);
    return (struct ranks){ranks, body->worker_count};
}

/* The whole state of one worker: what is known of it, under what was just given. */
static struct report whole_worker(const struct record *known, const struct report *given,
                                  bool attempt_ended, struct arena *arena)
{
    struct report worker = report_new(&worker_kind, NULL, NULL, 0, arena);
    for (field_id i = COMMON_FIELD_COUNT; i < worker_kind.field_count; i++)
        worker.values[i] = value_or(given ? given->values[i] : value_null(),
                                    known ? known->values[i] : value_null());
    worker.state = given && given->state ? given->state : record_reported_state(known);
    if (attempt_ended || !worker.state)
        worker.state = kind_state(&worker_kind, attempt_ended ? "DEAD" : "ALIVE");
    return worker;
}

/* Both lists are sorted by rank. */
static struct worker_reports merge(const struct page *known, const struct report *given,
                                   size_t given_count, const struct report *attempt,
                                   bool attempt_ended, struct arena *arena)
{
    struct worker_reports merged = {0};
    for (size_t k = 0, g = 0; k < known->count || g < given_count;) {
        const int64_t known_rank = k < known->count ? rank_in(known->records[k].values) : INT64_MAX;
        const int64_t given_rank = g < given_count ? rank_in(given[g].values) : INT64_MAX;
        const struct record *old = known_rank <= given_rank ? &known->records[k++] : NULL;
        struct report worker =
            whole_worker(old, given_rank <= known_rank ? &given[g++] : NULL, attempt_ended, arena);
        worker_join_attempt(&worker, attempt, arena);
        merged.any_changed |= !old || record_would_change(old, &worker);
        ARENA_PUSH(arena, merged.items, merged.count) = worker;
    }
    return merged;
}

static bool bears_on_every_worker(const struct record *known, const struct report *attempt)
{
    for (field_id time = FIELD_START_TIME; time <= FIELD_END_TIME; time++)
        if (!value_equal(value_or(attempt->values[time], known->values[time]), known->values[time]))
            return true;
    return attempt->state && attempt->state != record_reported_state(known);
}

static bool find_affected(const struct edit *edit, const struct record *known,
                          const struct report *attempt, bool with_given, struct page *workers,
                          struct error *err)
{
    if (bears_on_every_worker(known, attempt)) {
        struct query query = query_workers(known, edit->arena);
        query.with_history = true;
        return select_page(edit->db, &query, workers, edit->arena, err);
    }
    return !with_given ||
           select_workers_by_rank(edit->db, known, workers_named(edit->body, edit->arena), workers,
                                  edit->arena, err);
}

bool workers_to_report(const struct edit *edit, const struct record *known,
                       const struct report *attempt, bool with_given,
                       struct worker_reports *reports, struct error *err)
{
    struct page workers = {0};
    if (known && !find_affected(edit, known, attempt, with_given, &workers, err))
        return false;
    const bool ended = state_is_end(attempt->state) || state_is_end(record_reported_state(known));
    *reports = merge(&workers, edit->body->workers, with_given ? edit->body->worker_count : 0,
                     attempt, ended, edit->arena);
    return true;
}
