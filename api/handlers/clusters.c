#include "api/handlers/handlers.h"
#include "api/query/small_body.h"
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
    call->deed = arena_printf(&call->arena, "ended cluster %s", record_id(&cluster));
    return txn_end_cluster(txn, record_id(&cluster), "ENDED", REASON_DECLARED, err);
}

bool parse_cluster(struct call *call, struct error *err)
{
    const char *team;
    if (call->caller.team)
        return error_set(err, ERROR_FORBIDDEN, "only an admin of every team can move a cluster");
    json_auto_t *body = body_parse(call, "team", err);
    if (!body || !body_team(call, body, &team, err))
        return false;
    call->parsed = arena_string(&call->arena, team ? team : "");
    return json_object_size(body) || error_invalid(err, "team: missing; null is no team");
}

/* It takes no name, since a writer could give that to a cluster of its own. */
bool patch_cluster(struct call *call, struct txn *txn, struct error *err)
{
    const char *team = call->parsed;
    const struct record *cluster;
    struct db *db;
    if (!txn_reader(txn, &db, err) ||
        !select_exactly(db, &cluster_kind, call->id, call->id, &cluster, &call->arena, err))
        return false;
    if (!cluster)
        return error_set(err, ERROR_NOT_FOUND,
                         "no cluster with the id '%.300s'; this takes no name", call->id);
    const struct report moved = cluster_of_team(cluster, team, &call->arena);
    note_written(call, (struct written){&cluster_kind, call->id, call->id});
    call->deed = arena_printf(&call->arena, "gave cluster %s to team '%s'", call->id, team);
    /* The writes after this one must find it moved. */
    return txn_report(txn, &moved, err) && txn_reader(txn, &db, err);
}
