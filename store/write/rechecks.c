#include "store/write/rechecks.h"

#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/write/silence.h"
#include "store/write/sweeps.h"

/* Stands in the queue in place of a kind's name, before a run's id. */
#define STALLS "stalls"

static bool run_on(struct workset *set, const char *sql, const struct entry *entry, bool is_stall,
                   int64_t time, struct error *err)
{
    return db_run(set->db, sql,
                  ARGS(value_text(is_stall ? STALLS : entry->record.kind->name),
                       value_int(entry->key.cluster), entry->record.values[FIELD_ID],
                       value_int(time)),
                  err);
}

bool rechecks_queue_stall(struct workset *set, const struct entry *run, int64_t due,
                          struct error *err)
{
    return run_on(set, INTO_RECHECKS "VALUES (?1, ?2, ?3, ?4)" OR_INSTEAD, run, true, due, err);
}

bool rechecks_queue(struct workset *set, const struct entry *entry, enum recheck_rule rule,
                    int64_t due, struct error *err)
{
    static const char *const statements[] = {
        [RECHECK_AT] = INTO_RECHECKS "VALUES (?1, ?2, ?3, ?4)" OR_INSTEAD,
        [RECHECK_BY] = INTO_RECHECKS "VALUES (?1, ?2, ?3, ?4)" OR_SOONER,
        [RECHECK_UNLESS_QUEUED] = INTO_RECHECKS "VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
    };
    return run_on(set, statements[rule], entry, false, due, err);
}

struct lookup {
    struct workset *set;
    const char *cluster;
    struct error *err;
    bool failed;
};

static const struct record *look_up(void *context, const struct kind *kind, const char *id)
{
    struct lookup *lookup = context;
    struct entry *entry = NULL;
    lookup->failed =
        lookup->failed || !workset_get(lookup->set, kind, lookup->cluster, id, &entry, lookup->err);
    return lookup->failed ? NULL : workset_record(lookup->set, entry);
}

static bool judge(struct workset *set, const struct recheck_times *times,
                  const struct record *record, struct verdict *verdict, struct error *err)
{
    struct lookup lookup = {set, record_cluster(record), err};
    const struct inference_context context = {look_up, &lookup, times->now, times->listening_since};
    *verdict = infer(record, &context, &set->arena);
    return !lookup.failed;
}

static bool differs(const struct verdict *verdict, const struct record *record)
{
    const bool concluded = record->phase == PHASE_CONCLUDED;
    return !report_equal(verdict->conclusion, concluded ? record->history.conclusion : NULL);
}

static void carry_out(struct workset *set, struct entry *entry, const struct report *conclusion)
{
    entry->record.history.conclusion = conclusion;
    workset_touch(set, entry);
}

static bool queue_itself(struct workset *set, const struct recheck_times *times,
                         struct entry *entry, struct error *err)
{
    struct verdict verdict;
    if (!judge(set, times, &entry->record, &verdict, err))
        return false;
    if (differs(&verdict, &entry->record)) {
        const bool waits = verdict.conclusion && !verdict.at_once;
        return rechecks_queue(set, entry, RECHECK_BY, times->now + (waits ? times->grace : 0), err);
    }
    return !verdict.expires ||
           rechecks_queue(set, entry, RECHECK_AT, verdict.expires + times->grace, err);
}

static bool queue_dependents(struct workset *set, const struct recheck_times *times,
                             const struct record *evidence, struct error *err)
{
    /* A conclusion has had its grace, so what follows from it does not wait again. A cluster's has
     * had none. */
    const bool is_fresh = evidence->phase == PHASE_ENDED ||
                          (evidence->phase == PHASE_CONCLUDED && evidence->kind == &cluster_kind);
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        for (size_t i = 0; i < kind->rule_count; i++) {
            const struct rule *rule = &kind->rules[i];
            const bool same_link = i > 0 && kind->rules[i - 1].link == rule->link;
            const int64_t due = times->now + (is_fresh && !rule->at_once ? times->grace : 0);
            const struct sweep sweep = {kind, record_cluster(evidence), rule->link,
                                        record_id(evidence), due};
            if (rule->evidence == evidence->kind && !same_link && !sweep_start(set, &sweep, err))
                return false;
        }
    }
    return true;
}

/* The cluster's own sweeps reach all that rests on such a record, with evidence that is as early.
 */
static bool find_if_ended_with_cluster(struct workset *set, const struct record *before,
                                       const struct record *record, bool *it_did, struct error *err)
{
    *it_did = false;
    if (before->phase != PHASE_OPEN || !value_is_set(before->values[FIELD_STATUS]) ||
        record->phase != PHASE_CONCLUDED || !record->kind->rule_count)
        return true;
    struct lookup lookup = {set, record_cluster(record), err};
    const struct record *cluster = look_up(&lookup, &cluster_kind, lookup.cluster);
    *it_did = cluster && cluster->phase != PHASE_OPEN && cluster->ended_by == record->ended_by;
    return !lookup.failed;
}

bool rechecks_note_change(struct workset *set, const struct recheck_times *times,
                          struct entry *entry, const struct record *before, struct error *err)
{
    const struct record *record = workset_record(set, entry);
    if (!record)
        return true;
    if (!silence_note_change(set, times, entry, before, err))
        return false;
    if (record->phase != PHASE_ENDED && record->kind->rule_count &&
        !queue_itself(set, times, entry, err))
        return false;
    bool is_covered;
    return !evidence_changed(before, record) ||
           (find_if_ended_with_cluster(set, before, record, &is_covered, err) &&
            (is_covered || queue_dependents(set, times, record, err)));
}

static bool recheck(struct workset *set, const struct recheck_times *times, struct entry *entry,
                    struct error *err)
{
    const struct record *record = workset_record(set, entry);
    if (!record || record->phase == PHASE_ENDED)
        return true;
    if (record->kind->ends_by_silence)
        return silence_recheck(set, times, entry, err);

    struct verdict verdict;
    if (!judge(set, times, record, &verdict, err))
        return false;
    if (differs(&verdict, record)) {
        carry_out(set, entry, verdict.conclusion);
        return true;
    }
    return !verdict.expires ||
           rechecks_queue(set, entry, RECHECK_AT, verdict.expires + times->grace, err);
}

/* The latest are taken first, so that a long queue in one cluster holds up no other. */
static bool list_due(struct workset *set, int64_t now, size_t limit, struct record_name **names,
                     bool *is_stall, size_t *count, struct error *err)
{
    static const char due[] = "SELECT t.kind, " SQL_CLUSTER_ID
                              ", t.id FROM reviews t WHERE due <= ?1 ORDER BY due DESC LIMIT ?2";
    SCOPED(stmt) row = stmt_start(set->db, due, ARGS(value_int(now), value_int((int64_t)limit)));
    while (stmt_next(&row)) {
        is_stall[*count] = value_equal(stmt_value(&row, 0), value_text(STALLS));
        const struct kind *kind =
            is_stall[*count] ? &run_kind : kind_named(stmt_value(&row, 0).text);
        if (!kind)
            return error_set(err, ERROR_SYSTEM, "the table of rechecks is damaged");
        ARENA_PUSH(&set->arena, *names, *count) =
            (struct record_name){kind, value_copy(&set->arena, stmt_value(&row, 1)).text,
                                 value_copy(&set->arena, stmt_value(&row, 2)).text};
    }
    return stmt_finish(&row, err);
}

bool rechecks_hold(struct workset *set, const struct recheck_times *times,
                   struct analysis *analysis, size_t limit, size_t *held, struct error *err)
{
    static const char done[] = "DELETE FROM reviews WHERE kind = ?1 AND cluster = ?2 AND id = ?3"
                               " AND due <= ?4";
    struct record_name *names = NULL;
    bool *is_stall = ARENA_NEW(&set->arena, bool, limit);
    *held = 0;
    if (!list_due(set, times->now, limit, &names, is_stall, held, err) ||
        !workset_fetch(set, names, *held, err))
        return false;
    for (size_t i = *held; i-- > 0;) {
        struct entry *entry;
        if (!workset_get(set, names[i].kind, names[i].cluster, names[i].id, &entry, err) ||
            !run_on(set, done, entry, is_stall[i], times->now, err) ||
            (!is_stall[i] && !recheck(set, times, entry, err)))
            return false;
        if (is_stall[i])
            analysis_note_run(analysis, set, entry);
    }
    return true;
}

bool rechecks_restart(struct db *db, const struct recheck_times *times, struct error *err)
{
    return db_run(db, "UPDATE reviews SET due = CASE WHEN kind IN (?1, ?2) THEN ?3 ELSE ?4 END",
                  ARGS(value_text(cluster_kind.name), value_text(feed_kind.name),
                       value_int(times->now + times->lost_after),
                       value_int(times->now + times->grace)),
                  err) &&
           db_run(db, "UPDATE sweeps SET due = ?1", ARGS(value_int(times->now + times->grace)),
                  err);
}

bool rechecks_make_due(struct db *db, const char *cluster, struct error *err)
{
    /* A feed's silence is the one thing that only time can tell. */
    return db_run(db,
                  "UPDATE reviews SET due = 0 WHERE kind <> ?1"
                  " AND cluster = (SELECT key FROM cluster_keys WHERE id = ?2)",
                  ARGS(value_text(feed_kind.name), value_text(cluster)), err) &&
           db_run(db,
                  "UPDATE sweeps SET due = 0 WHERE cluster = (SELECT key FROM cluster_keys WHERE "
                  "id = ?1)",
                  ARGS(value_text(cluster)), err);
}

bool rechecks_next_due(struct db *db, int64_t *due, struct error *err)
{
    *due = TIME_MAX;
    return db_get_int(db,
                      "SELECT min(due) FROM (SELECT min(due) AS due FROM sweeps"
                      " UNION ALL SELECT min(due) FROM reviews) AS queues",
                      NO_ARGS, due, err);
}
