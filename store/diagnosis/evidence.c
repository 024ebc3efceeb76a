#include "store/diagnosis/evidence.h"

#include "store/base/map.h"
#include "store/diagnosis/dataset_evidence.h"
#include "store/lines/tails.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"
#include "store/model/members.h"

enum { IDS_PER_QUERY = 256, DEATHS_IN_A_JOB = 200, MOST_FAVOURED = 64 };

struct evidence_search {
    struct db *db;
    const char *cluster;
    struct failure_evidence *found;
    struct tails tails;
    int64_t record_count;
    struct arena *arena;
};

static bool find(struct evidence_search *search, const struct kind *kind,
                 const struct record *record, field_id link, const struct record **linked,
                 struct error *err)
{
    const char *id = record ? record_text(record, link) : NULL;
    *linked = NULL;
    return !id ||
           select_exactly(search->db, kind, search->cluster, id, linked, search->arena, err) ||
           err->kind == ERROR_DAMAGED;
}

/* A damaged record is no evidence, and must not keep the rest from being any. */
static bool select_whole(struct evidence_search *search, struct query query, struct page *page,
                         struct error *err)
{
    query.with_damaged = true;
    if (!select_page(search->db, &query, page, search->arena, err))
        return false;
    size_t whole = 0;
    for (size_t i = 0; i < page->count; i++)
        if (!page->records[i].damaged_part)
            page->records[whole++] = page->records[i];
    page->count = whole;
    return true;
}

/* The records of `kind` that these name in their `link`, by id. */
static bool find_all(struct evidence_search *search, const struct kind *kind,
                     const struct page *records, field_id link, struct map *by_id,
                     struct error *err)
{
    struct arena *arena = search->arena;
    struct value *ids = NULL;
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++) {
        const struct value id = records->records[i].values[link];
        if (id.size && !map_find(by_id, id.text, id.size)) {
            map_entry(by_id, arena, id.text, id.size);
            ARENA_PUSH(arena, ids, count) = id;
        }
    }
    for (size_t at = 0; at < count; at += IDS_PER_QUERY) {
        struct query query = {kind, search->cluster, .with_history = true, .in_any_order = true};
        struct page page;
        query_add(
            &query,
            (struct filter){FIELD_ID, .values = ids + at, .count = MIN(count - at, IDS_PER_QUERY)},
            arena);
        if (!select_whole(search, query, &page, err))
            return false;
        for (struct record *record = page.records; record < page.records + page.count; record++)
            map_entry(by_id, arena, record_id(record), record->values[FIELD_ID].size)->value =
                record;
        search->record_count += (int64_t)page.count;
    }
    return true;
}

static const struct record *look_up(const struct map *by_id, struct value id)
{
    const struct map_entry *entry = id.size ? map_find(by_id, id.text, id.size) : NULL;
    return entry ? entry->value : NULL;
}

static bool add_workers(struct evidence_search *search, const struct record *attempt,
                        struct error *err)
{
    struct page workers;
    struct map actors = {0}, nodes = {0};
    if (!select_whole(search, query_workers(attempt, search->arena), &workers, err) ||
        !find_all(search, &actor_kind, &workers, WORKER_ACTOR_ID, &actors, err) ||
        !find_all(search, &node_kind, &workers, WORKER_NODE_ID, &nodes, err))
        return false;
    struct suspect *suspects = ARENA_NEW(search->arena, struct suspect, workers.count);
    for (size_t i = 0; i < workers.count; i++) {
        const struct record *worker = &workers.records[i];
        suspects[i] = (struct suspect){worker, look_up(&actors, worker->values[WORKER_ACTOR_ID]),
                                       look_up(&nodes, worker->values[WORKER_NODE_ID])};
    }
    search->found->suspects = suspects;
    search->found->suspect_count = workers.count;
    return true;
}

static struct ranks ranks_that_died(const struct evidence_search *search)
{
    int64_t *ranks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < search->found->suspect_count && count < MOST_FAVOURED; i++) {
        const struct suspect *suspect = &search->found->suspects[i];
        if (actor_died_badly(suspect->actor))
            ARENA_PUSH(search->arena, ranks, count) =
                suspect->worker->values[WORKER_WORLD_RANK].integer;
    }
    return (struct ranks){ranks, count};
}

static struct query logs_with(const struct evidence_search *search, field_id field,
                              struct value value)
{
    struct query logs = {&log_kind, search->cluster};
    query_where(&logs, field, value, search->arena);
    return logs;
}

/* When it was this attempt's turn: from its start to the next one's. */
struct turn {
    const struct record *attempt; /* NULL: the run has none */
    struct value since, until;
};

/* Such a value is a string. */
static bool last_loss_is_not_finite(const struct record *run)
{
    static const char *const names[] = {"loss", "train_loss", "train/loss", "Loss/train"};
    for (size_t i = 0; i < COUNT(names) && value_is_set(run->values[RUN_LAST_METRICS]); i++) {
        const struct token loss = member_find(run->values[RUN_LAST_METRICS], "", names[i]);
        if (loss.size && *loss.text == '"')
            return true;
    }
    return false;
}

/* The last attempt's, for NULL. */
static bool find_turn(struct evidence_search *search, const struct record *run,
                      const struct record *attempt, struct turn *turn, struct error *err)
{
    *turn = (struct turn){attempt};
    if (!run)
        return true;
    struct query query = query_children(run, &attempt_kind, ATTEMPT_RUN_ID, search->arena);
    struct page attempts;
    query.order.field = FIELD_START_TIME;
    if (!select_whole(search, query, &attempts, err))
        return false;
    for (size_t i = 0; i < attempts.count; i++) {
        const struct record *each = &attempts.records[i];
        if (!attempt || value_equal(each->values[FIELD_ID], attempt->values[FIELD_ID]))
            *turn =
                (struct turn){each, i ? value_int(each->sort_time) : value_null(),
                              i + 1 < attempts.count ? value_int(each[1].sort_time) : value_null()};
    }
    search->found->has_diverged = !value_is_set(turn->until) && last_loss_is_not_finite(run);
    return true;
}

/* Text that was posted with no attempt is that of the attempt whose turn it was. */
static bool add_output(struct evidence_search *search, struct value run_id, const struct turn *turn,
                       bool with_ranks, struct error *err)
{
    struct tails_query of_run = {logs_with(search, LOG_RUN_ID, run_id), turn->since, turn->until};
    query_where(&of_run.logs, LOG_ATTEMPT_ID, value_null(), search->arena);
    if (turn->attempt && with_ranks) {
        const struct tails_query own = {
            logs_with(search, LOG_ATTEMPT_ID, turn->attempt->values[FIELD_ID]),
            .favoured = ranks_that_died(search)};
        if (!tails_add(search->db, &own, &search->tails, search->arena, err))
            return false;
    }
    const struct tails *tails = &search->tails;
    if (!with_ranks || (tails->count && tails->outputs[tails->count - 1].rank >= 0))
        query_where(&of_run.logs, LOG_WORLD_RANK, value_null(), search->arena);
    return !run_id.size || tails_add(search->db, &of_run, &search->tails, search->arena, err);
}

static bool add_job_of(struct evidence_search *search, const struct record *run, struct error *err)
{
    const struct record *driver;
    return !was_aborted(search->found->record) ||
           (find(search, &driver_kind, run, RUN_JOB_ID, &driver, err) &&
            find(search, &job_kind, driver, DRIVER_JOB, &search->found->job, err));
}

static bool gather_for_attempt(struct evidence_search *search, const struct record *attempt,
                               struct error *err)
{
    const struct record *run;
    struct turn turn;
    return find(search, &run_kind, attempt, ATTEMPT_RUN_ID, &run, err) &&
           add_job_of(search, run, err) && add_workers(search, attempt, err) &&
           find_turn(search, run, attempt, &turn, err) &&
           add_output(search, attempt->values[ATTEMPT_RUN_ID], &turn, true, err);
}

/* An attempt that failed has had its ranks looked into. */
static bool gather_for_run(struct evidence_search *search, const struct record *run,
                           struct error *err)
{
    struct turn last;
    if (!add_job_of(search, run, err) || !find_turn(search, run, NULL, &last, err))
        return false;
    search->found->last_attempt = last.attempt;
    const bool with_ranks = !last.attempt || !has_failed(last.attempt);
    return (!last.attempt || !with_ranks || add_workers(search, last.attempt, err)) &&
           add_output(search, run->values[FIELD_ID], &last, with_ranks, err);
}

static struct query newest_of_drivers(const struct evidence_search *search, const struct kind *kind,
                                      const struct page *drivers, size_t limit)
{
    struct value *ids = ARENA_NEW(search->arena, struct value, drivers->count);
    for (size_t i = 0; i < drivers->count; i++)
        ids[i] = drivers->records[i].values[FIELD_ID];
    struct query query = {kind, search->cluster, .order = NEWEST_FIRST, .limit = limit,
                          .with_history = true};
    query_add(&query, (struct filter){kind->job_field, .values = ids, .count = drivers->count},
              search->arena);
    return query;
}

static bool add_dead_actors(struct evidence_search *search, const struct page *drivers,
                            struct error *err)
{
    struct query query = newest_of_drivers(search, &actor_kind, drivers, DEATHS_IN_A_JOB);
    struct page actors;
    struct map nodes = {0};
    query_where(&query, FIELD_STATUS, value_text("DEAD"), search->arena);
    if (!select_whole(search, query, &actors, err) ||
        !find_all(search, &node_kind, &actors, ACTOR_NODE_ID, &nodes, err))
        return false;
    struct suspect *suspects = NULL;
    size_t count = 0;
    for (const struct record *actor = actors.records; actor < actors.records + actors.count;
         actor++)
        if (actor_died_badly(actor))
            ARENA_PUSH(search->arena, suspects, count) =
                (struct suspect){NULL, actor, look_up(&nodes, actor->values[ACTOR_NODE_ID])};
    search->found->suspects = suspects;
    search->found->suspect_count = count;
    search->record_count += (int64_t)count;
    return true;
}

static bool add_failed_run(struct evidence_search *search, const struct page *drivers,
                           struct error *err)
{
    struct page runs;
    if (!select_whole(search, newest_of_drivers(search, &run_kind, drivers, 1), &runs, err))
        return false;
    search->found->failed_run = runs.count && has_failed(runs.records) ? runs.records : NULL;
    search->record_count += (int64_t)runs.count;
    return true;
}

static bool gather_for_job(struct evidence_search *search, const struct record *job,
                           struct error *err)
{
    const struct tails_query output = {logs_with(search, LOG_SUBMISSION_ID, job->values[FIELD_ID])};
    struct page drivers;
    return select_whole(search, query_children(job, &driver_kind, DRIVER_JOB, search->arena),
                        &drivers, err) &&
           (!drivers.count ||
            (add_dead_actors(search, &drivers, err) && add_failed_run(search, &drivers, err))) &&
           tails_add(search->db, &output, &search->tails, search->arena, err);
}

bool evidence_gather(struct db *db, const struct record *record, struct gathered_evidence *evidence,
                     struct arena *arena, struct error *err)
{
    *evidence = (struct gathered_evidence){.found.record = record};
    if (record->kind == &trial_kind)
        return true; /* it carries its error itself */
    if (record->kind == &dataset_kind)
        return dataset_evidence_gather(db, record, evidence, arena, err);
    struct evidence_search search = {db, record_cluster(record), &evidence->found, .arena = arena};
    const bool ok = record->kind == &attempt_kind ? gather_for_attempt(&search, record, err)
                    : record->kind == &run_kind   ? gather_for_run(&search, record, err)
                                                  : gather_for_job(&search, record, err);
    evidence->found.outputs = search.tails.outputs;
    evidence->found.output_count = search.tails.count;
    evidence->size = search.record_count + search.tails.line_count;
    return ok && (record->kind != &job_kind ||
                  dataset_evidence_add_to_job(db, record, evidence, arena, err));
}
