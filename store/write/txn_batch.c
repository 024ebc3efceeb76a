/* A feed's batch in a transaction: its reports, then its pieces of logs, then its points. */
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/rows/columns.h"
#include "store/write/log_append.h"
#include "store/write/ownership.h"
#include "store/write/point_append.h"
#include "store/write/trial_ids.h"
#include "store/write/txn_private.h"

enum { REPORTS_PER_FETCH = 1024 };

/* The records that the reports are about, and those that inference will look at for them. */
static bool fetch_for(struct txn *txn, const struct report *reports, size_t count,
                      struct error *err)
{
    SCOPED(arena) arena = {0};
    struct record_name *names = NULL;
    size_t name_count = 0;
    if (!db_is_remote(txn->set.db))
        return true;
    for (const struct report *report = reports; report < reports + count; report++) {
        const char *cluster = report->values[FIELD_CLUSTER].text;
        ARENA_PUSH(&arena, names, name_count) =
            (struct record_name){report->kind, cluster, report->values[FIELD_ID].text};
        for (size_t i = 0; i < report->kind->rule_count; i++) {
            const struct rule *rule = &report->kind->rules[i];
            if (report->values[rule->link].size)
                ARENA_PUSH(&arena, names, name_count) =
                    (struct record_name){rule->evidence, cluster, report->values[rule->link].text};
        }
    }
    return workset_fetch(&txn->set, names, name_count, err);
}

static bool report_unless_expired(struct txn *txn, struct batch *batch, size_t index,
                                  struct error *err)
{
    struct report report = batch->reports[index];
    bool is_expired;
    if ((report.kind == &trial_kind &&
         !trial_place_report(&txn->set, batch, index, &report, err)) ||
        !watermarks_judge(&txn->watermarks, &txn->set, &report, &is_expired, err))
        return false;
    batch->expired += is_expired && report.leads_event;
    return is_expired || txn_report(txn, &report, err);
}

static bool append_unless_expired(struct txn *txn, const struct log_piece *piece, int64_t *expired,
                                  struct error *err)
{
    bool is_expired;
    if (!watermarks_judge(&txn->watermarks, &txn->set, &piece->log, &is_expired, err))
        return false;
    *expired += is_expired && piece->log.leads_event;
    if (is_expired)
        return true;
    change_mask_add_kind(&txn->changed, &log_kind);
    return log_append(&txn->set, piece, txn->max_log, err) &&
           txn_note_cluster_exists(txn, &piece->log, err);
}

/* The rest of a batch, and with it a feed's bookmark, must not wait for a damaged record. */
static bool put_off_damage(struct error *damage, struct error *err)
{
    if (err->kind != ERROR_DAMAGED)
        return false;
    *damage = *err;
    return true;
}

bool txn_report_batch(struct txn *txn, struct batch *batch, struct error *err)
{
    struct error damage = {0};
    batch->expired = 0;
    if (!ownership_admit_batch(txn, batch, err))
        return false;
    columns_take_prepared(batch, &txn->set.compressed, &txn->set.arena);
    for (size_t i = 0; i < batch->count; i++) {
        const struct report *report = &batch->reports[i];
        if ((i % REPORTS_PER_FETCH == 0 &&
             !fetch_for(txn, report, MIN(batch->count - i, REPORTS_PER_FETCH), err)) ||
            (!report_unless_expired(txn, batch, i, err) && !put_off_damage(&damage, err)) ||
            !txn_bound_memory(txn, err))
            return false;
    }
    for (size_t i = 0; i < batch->piece_count; i++)
        if (!append_unless_expired(txn, &batch->pieces[i], &batch->expired, err) ||
            !txn_bound_memory(txn, err))
            return false;
    if (!points_append(txn, batch, err))
        return false;
    if (damage.kind)
        return error_set(err, damage.kind, "%s", damage.message);
    txn->accepted += batch->accepted;
    txn->rejected += batch->rejected;
    txn->expired += batch->expired;
    return true;
}
