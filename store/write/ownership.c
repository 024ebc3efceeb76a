#include "store/write/ownership.h"

#include "store/base/text.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"
#include "store/model/progress/reporter.h"
#include "store/model/teams.h"

struct cluster_owner {
    int64_t key; /* 0 if the cluster has none */
    const char *team;
};

static bool find_owner(struct workset *set, const char *cluster, struct cluster_owner *owner,
                       struct error *err)
{
    SCOPED(stmt) row = stmt_start(set->db, "SELECT key, team FROM cluster_keys WHERE id = ?1",
                                  ARGS(value_text(cluster)));
    *owner = (struct cluster_owner){0};
    if (stmt_next(&row))
        *owner = (struct cluster_owner){stmt_value(&row, 0).integer,
                                        value_copy(&set->arena, stmt_value(&row, 1)).text};
    return stmt_finish(&row, err);
}

static bool set_team(struct db *db, int64_t key, struct value team, struct error *err)
{
    return db_run(db, "UPDATE cluster_keys SET team = ?2 WHERE key = ?1",
                  ARGS(value_int(key), team), err);
}

/* A key outlives the deletion of its cluster, and the id is then free again. */
static bool vacate_if_unused(struct txn *txn, int64_t key, bool *is_vacant, struct error *err)
{
#define ANY(table) " EXISTS (SELECT 1 FROM " table " WHERE cluster = ?1)"
    static const char sql[] = "SELECT 1 WHERE" ANY("clusters") " OR" ANY("feeds") " OR" ANY(
        "bookmarks") " OR" ANY("unparsed");
    struct db *db;
    int64_t is_used = 0;
    if (!txn_reader(txn, &db, err) || !db_get_int(db, sql, ARGS(value_int(key)), &is_used, err))
        return false;
    *is_vacant = !is_used;
    return is_used || db_run(db, "UPDATE changes SET cluster = 0 WHERE cluster = ?1",
                             ARGS(value_int(key)), err);
}

static bool admit(struct txn *txn, const char *cluster, struct error *err)
{
    struct workset *set = &txn->set;
    const char *team = db_team(set->db);
    struct cluster_owner owner;
    if (!cluster)
        return error_set(err, ERROR_FORBIDDEN, "a team's token writes only to clusters");
    if (map_find(&txn->admitted, cluster, strlen(cluster)))
        return true;
    if (!find_owner(set, cluster, &owner, err))
        return false;
    if (!owner.team || !text_equal(owner.team, team)) {
        bool is_vacant = cluster_may_be_claimed(cluster, team);
        struct entry *entry;
        if (is_vacant && owner.key && !vacate_if_unused(txn, owner.key, &is_vacant, err))
            return false;
        if (!is_vacant)
            return error_set(err, ERROR_FORBIDDEN, "cluster '%.300s' is not of team '%s'", cluster,
                             team);
        if (!workset_get(set, &cluster_kind, cluster, cluster, &entry, err) ||
            !set_team(set->db, entry->key.cluster, value_text(team), err))
            return false;
    }
    map_entry(&txn->admitted, &txn->of_write, cluster, strlen(cluster));
    return true;
}

bool ownership_admit(struct txn *txn, const struct report *report, struct error *err)
{
    return !db_team(txn->set.db) || admit(txn, report->values[FIELD_CLUSTER].text, err);
}

bool ownership_admit_batch(struct txn *txn, const struct batch *batch, struct error *err)
{
    bool ok = true;
    if (!db_team(txn->set.db))
        return true;
    for (size_t i = 0; ok && i < batch->count; i++)
        ok = ownership_admit(txn, &batch->reports[i], err);
    for (size_t i = 0; ok && i < batch->piece_count; i++)
        ok = ownership_admit(txn, &batch->pieces[i].log, err);
    for (size_t i = 0; ok && i < batch->point_piece_count; i++)
        ok = admit(txn, batch->point_pieces[i].reporter.cluster, err);
    return ok;
}

bool ownership_note_cluster(struct workset *set, struct entry *entry, struct error *err)
{
    const struct record *cluster = workset_record(set, entry);
    struct cluster_owner owner;
    if (!cluster)
        return true;
    const struct value team = cluster->values[CLUSTER_TEAM];
    if (!value_equal(team, entry->stored.values[CLUSTER_TEAM]))
        return set_team(set->db, entry->key.cluster, team, err);
    if (entry->key.serial)
        return true;
    if (!find_owner(set, record_id(cluster), &owner, err))
        return false;
    if (!owner.team)
        return true;
    const struct report owned = cluster_of_team(cluster, owner.team, &set->arena);
    entry->unfolded = history_add(&entry->record.history, &owned, &set->arena);
    return true;
}
