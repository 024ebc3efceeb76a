/* A trainer posts its metrics and checkpoints. */
#include "store/query/progress.h"
#include "api/handlers/handlers.h"
#include "api/train/progress_body.h"
#include "store/base/map.h"
#include "store/model/kinds.h"

bool parse_metrics(struct call *call, struct error *err)
{
    return metrics_body_parse(call->request.body, call->request.body_size,
                              store_now(call->api->store), &call->batch, err);
}

bool parse_checkpoint(struct call *call, struct error *err)
{
    call->parsed = ARENA_NEW(&call->arena, struct posted_checkpoint, 1);
    return checkpoint_body_parse(call->request.body, call->request.body_size,
                                 store_now(call->api->store), call->parsed, &call->arena, err);
}

/* One that is not registered yet may still be. */
static bool check_attempt(struct call *call, struct db *db, const struct record *run,
                          const char *id, struct error *err)
{
    const struct record *attempt;
    if (!select_exactly(db, &attempt_kind, record_cluster(run), id, &attempt, &call->arena, err))
        return false;
    return !attempt || value_equal(attempt->values[ATTEMPT_RUN_ID], run->values[FIELD_ID]) ||
           error_set(err, ERROR_CONFLICT, "attempt_id: attempt '%s' belongs to another run", id);
}

/* Progress shows that the trainer is alive, unless its run is over: then it is about the past. */
static bool renew_any_lease(struct call *call, struct txn *txn, const struct record *run,
                            struct error *err)
{
    if (run->phase != PHASE_OPEN || !run_lease(run))
        return true;
    struct report heartbeat =
        report_new(&run_kind, record_cluster(run), record_id(run), txn_now(txn), &call->arena);
    heartbeat.origin = ORIGIN_MERGED;
    heartbeat.values[RUN_HEARTBEAT_TIME] = value_int(heartbeat.time);
    return txn_report(txn, &heartbeat, err);
}

bool add_metrics(struct call *call, struct txn *txn, struct error *err)
{
    struct batch *batch = &call->batch;
    struct db *db;
    struct record run;
    if (!txn_reader(txn, &db, err) || !find_record(call, db, &run_kind, &run, err))
        return false;
    struct map checked = {0};
    int64_t count = 0;
    for (size_t i = 0; i < batch->point_piece_count; i++) {
        struct reporter *reporter = &batch->point_pieces[i].reporter;
        const char *attempt_id = reporter->attempt_id;
        reporter->cluster = record_cluster(&run);
        reporter->run_id = record_id(&run);
        count += (int64_t)batch->point_pieces[i].points.count;
        if (!attempt_id || map_find(&checked, attempt_id, strlen(attempt_id)))
            continue;
        map_entry(&checked, &call->arena, attempt_id, strlen(attempt_id));
        if (!check_attempt(call, db, &run, attempt_id, err))
            return false;
    }
    if (!txn_report_batch(txn, batch, err) || !renew_any_lease(call, txn, &run, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_int(jw_key(&out, "points"), count);
    jw_int(jw_key(&out, "added"), batch->added_points);
    jw_end_object(&out);
    return true;
}

static bool find_attempt(struct call *call, struct db *db, const struct record *run, int64_t time,
                         const char **id, struct error *err)
{
    struct page attempts;
    if (*id)
        return check_attempt(call, db, run, *id, err);
    if (!select_attempts(db, record_cluster(run), record_id(run), &attempts, &call->arena, err))
        return false;
    const struct record *attempt = attempt_at(attempts.records, attempts.count, time);
    *id = attempt ? record_id(attempt) : NULL;
    return true;
}

bool add_checkpoint(struct call *call, struct txn *txn, struct error *err)
{
    const struct posted_checkpoint *posted = call->parsed;
    const struct checkpoint *checkpoint = &posted->checkpoint;
    struct reporter reporter = {.attempt_id = posted->attempt_id};
    struct db *db;
    struct record run;
    if (!txn_reader(txn, &db, err) || !find_record(call, db, &run_kind, &run, err) ||
        !find_attempt(call, db, &run, checkpoint->time, &reporter.attempt_id, err))
        return false;
    reporter.cluster = record_cluster(&run);
    reporter.run_id = record_id(&run);

    const struct report report = checkpoint_report(&reporter, checkpoint, &call->arena);
    const struct written written = {&checkpoint_kind, reporter.cluster,
                                    report.values[FIELD_ID].text};
    const struct record *known;
    if (!select_exactly(db, written.kind, written.cluster, written.id, &known, &call->arena, err))
        return false;
    note_written(call, written);
    call->response.status = known ? 200 : 201;
    /* With no step either, a path that comes again has been written again. */
    const bool is_repeat =
        known && posted->is_untimed && checkpoint->step != NO_STEP &&
        value_equal(known->values[CHECKPOINT_METRICS], report.values[CHECKPOINT_METRICS]);
    return renew_any_lease(call, txn, &run, err) &&
           (is_repeat || (txn_keep_cluster_ended(txn, reporter.cluster, report.time, err) &&
                          txn_report(txn, &report, err)));
}
