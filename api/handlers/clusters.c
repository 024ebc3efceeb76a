#include "api/handlers/handlers.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/query/query.h"

bool end_cluster(struct call *call, struct txn *txn, struct error *err)
{
    struct db *db;
    struct record cluster;
    if (!txn_reader(txn, &db, err) || !find_record(call, db, &cluster_kind, &cluster, err))
        return false;
    note_written(call, (struct written){&cluster_kind, record_id(&cluster), record_id(&cluster)});
    return txn_end_cluster(txn, record_id(&cluster), "ENDED", REASON_DECLARED, err);
}
