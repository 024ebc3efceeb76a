#include "store/retention/expiry.h"

#include "store/model/age.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/query/where.h"

/* Workers are pruned first, so that any that is left is one that stays. Only a dry run sees more.
 */
enum { WORKERS_LOOKED_AT = 100 };

int64_t cutoff_for(struct cutoffs cutoffs, const struct kind *kind)
{
    if (kind->lifetime == LIVES_AS_LOG)
        return cutoffs.logs;
    return kind->lifetime == LIVES_AS_TASK ? cutoffs.tasks : cutoffs.records;
}

bool has_expired(struct cutoffs cutoffs, const struct record *record)
{
    /* Nothing can end a damaged record. */
    const bool is_open =
        record->phase == PHASE_OPEN && record->kind->state_count && !record->damaged_part;
    return !is_open && record_last_heard(record, cutoffs.now) < cutoff_for(cutoffs, record->kind);
}

static bool count_open(struct expiry *expiry, const struct query *query, int64_t *found,
                       struct error *err)
{
    SCOPED(sql) sql = {0};
    sql_format(&sql, "SELECT 1 FROM %s t WHERE " SQL_UNINDEXED "t.phase = %d", query->kind->name,
               PHASE_OPEN);
    where_add(&sql, query, FROM_RECORDS);
    sql_add(&sql, " LIMIT 1");
    return db_get_int(expiry->db, sql_text(&sql), sql_args(&sql), found, err);
}

/* Old events can arrive late. Without its evidence, what still awaits a recheck would stay open. */
static bool is_spent(struct expiry *expiry, const struct record *record, bool *spent,
                     struct error *err)
{
    int64_t found = !has_expired(expiry->cutoffs, record);
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        for (size_t i = 0; i < kind->rule_count && !found; i++) {
            if (kind->rules[i].evidence != record->kind)
                continue;
            const struct query linked =
                query_children(record, kind, kind->rules[i].link, expiry->arena);
            if (!count_open(expiry, &linked, &found, err))
                return false;
        }
    }
    if (!found && record->kind == &node_kind && record->values[NODE_IS_HEAD].integer) {
        struct query cluster = {&cluster_kind, record_cluster(record)};
        query_where(&cluster, FIELD_ID, record->values[FIELD_CLUSTER], expiry->arena);
        if (!count_open(expiry, &cluster, &found, err))
            return false;
    }
    *spent = !found;
    return true;
}

struct owner {
    const struct record *record; /* NULL if it has gone */
    bool is_spent;
};

static bool find_owner(struct expiry *expiry, const struct record *record, struct owner *owner,
                       struct error *err)
{
    struct arena *arena = expiry->arena;
    const struct kind *kind = owner_kind(record->kind, record->values);
    const char *id = owner_id(record->kind, record->values, arena),
               *cluster = record_cluster(record);
    *owner = (struct owner){.is_spent = true};
    if (!id)
        return true;
    const char *key = arena_printf(arena, "%s %zu %s%s", kind->name, strlen(cluster), cluster, id);
    struct map_entry *known = map_entry(&expiry->owners, arena, key, strlen(key));
    if (!known->value) {
        if (!select_even_if_damaged(expiry->db, kind, cluster, id, &owner->record, arena, err) ||
            (owner->record && !is_spent(expiry, owner->record, &owner->is_spent, err)))
            return false;
        known->value = memcpy(ARENA_NEW(arena, struct owner, 1), owner, sizeof *owner);
    }
    *owner = *(struct owner *)known->value;
    return true;
}

static bool is_spent_with_its_owners(struct expiry *expiry, const struct record *record,
                                     bool *spent, struct error *err)
{
    struct owner next = {record};
    if (!is_spent(expiry, record, &next.is_spent, err))
        return false;
    while (next.record && next.is_spent)
        if (!find_owner(expiry, next.record, &next, err))
            return false;
    *spent = next.is_spent;
    return true;
}

/* A run that hangs writes nothing, and its log is then wanted most. */
static bool judge_log(struct expiry *expiry, const struct record *log, bool *may_go,
                      struct error *err)
{
    const char *run_id = record_text(log, LOG_RUN_ID);
    const struct record *run = NULL;
    *may_go = has_expired(expiry->cutoffs, log);
    if (*may_go && run_id &&
        !select_even_if_damaged(expiry->db, &run_kind, record_cluster(log), run_id, &run,
                                expiry->arena, err))
        return false;
    *may_go &= !run || run->phase != PHASE_OPEN;
    return true;
}

/* The cause of an attempt's failure is worked out again from its workers' actors and nodes. */
bool expiry_judge(struct expiry *expiry, const struct record *record, bool *may_go,
                  struct error *err)
{
    /* Its owner may well be waiting for it to end. */
    if (record->damaged_part) {
        *may_go = has_expired(expiry->cutoffs, record);
        return true;
    }
    if (record->kind->lifetime == LIVES_AS_LOG)
        return judge_log(expiry, record, may_go, err);
    if (!is_spent_with_its_owners(expiry, record, may_go, err))
        return false;
    if (!*may_go || !record->kind->worker_link)
        return true;
    struct query query =
        query_children(record, &worker_kind, record->kind->worker_link, expiry->arena);
    query.order = NEWEST_FIRST;
    query.limit = WORKERS_LOOKED_AT;
    query.with_history = query.with_damaged = true;
    struct page workers;
    if (!select_page(expiry->db, &query, &workers, expiry->arena, err))
        return false;
    for (size_t i = 0; i < workers.count && *may_go; i++)
        if (!is_spent_with_its_owners(expiry, &workers.records[i], may_go, err))
            return false;
    return true;
}
