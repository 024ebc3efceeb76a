/* The ends of clusters that someone declares, where silence.c has those that time shows. */
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/write/txn_private.h"

static bool find_cluster(struct txn *txn, const char *id, const struct record **cluster,
                         struct error *err)
{
    struct entry *entry;
    if (!txn_flush(txn, err) || !workset_get(&txn->set, &cluster_kind, id, id, &entry, err))
        return false;
    *cluster = workset_record(&txn->set, entry);
    return true;
}

bool txn_end_cluster(struct txn *txn, const char *id, const char *status, const char *reason,
                     struct error *err)
{
    const struct record *cluster;
    if (!find_cluster(txn, id, &cluster, err))
        return false;
    if (!cluster || value_equal(cluster->values[FIELD_STATUS], value_text("ENDED")))
        return true;
    const struct report end = conclude_from_silence(cluster, status, reason, &txn->set.arena);
    return txn_report(txn, &end, err);
}

bool txn_keep_cluster_ended(struct txn *txn, const char *id, int64_t time, struct error *err)
{
    const struct record *cluster;
    if (!find_cluster(txn, id, &cluster, err))
        return false;
    if (!cluster || cluster->phase != PHASE_CONCLUDED)
        return true;
    struct report end = *cluster->history.conclusion;
    end.time = MAX(end.time, time);
    return txn_report(txn, &end, err);
}
