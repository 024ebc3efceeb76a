#include "api/handlers/handlers.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/query/query.h"

bool end_cluster(struct call *call, struct txn *txn, struct error *err)
{
    struct db *db;
    struct record cluster;
    return txn_reader(txn, &db, err) && find_record(call, db, &cluster_kind, &cluster, err) &&
           txn_end_cluster(txn, record_id(&cluster), "ENDED", REASON_DECLARED, err) &&
           answer_with_record(call, txn, &cluster_kind, record_id(&cluster), record_id(&cluster),
                              err);
}
