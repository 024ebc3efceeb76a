#include "store/write/progress_links.h"

#include "store/model/kinds.h"
#include "store/model/progress/reporter.h"
#include "store/query/progress.h"

void progress_note_actor(struct analysis *analysis, struct workset *set, const struct entry *entry)
{
    map_entry(&analysis->untied_clusters, &set->arena, &entry->key.cluster,
              sizeof entry->key.cluster)
        ->value = (void *)record_cluster(&entry->record);
}

static bool set_links(struct workset *set, struct entry *entry, struct value run_id,
                      struct value attempt_id, struct error *err)
{
    struct record *record = &entry->record;
    struct report report =
        report_new(record->kind, record_cluster(record), record_id(record), 0, &set->arena);
    report.origin = ORIGIN_ANALYSIS;
    report.values[PROGRESS_RUN_ID] = run_id;
    report.values[PROGRESS_ATTEMPT_ID] = attempt_id;
    if (!workset_record(set, entry) || !history_add(&record->history, &report, &set->arena))
        return true;
    entry->unfolded = true;
    return workset_save(set, entry, err);
}

/* A newer account of a checkpoint may be another actor's. One from Ray's snapshot names no attempt.
 */
static bool link_checkpoint_afresh(struct workset *set, struct entry *entry, struct error *err)
{
    const struct record *checkpoint = &entry->record;
    const struct value *told =
        checkpoint->history.count ? checkpoint->history.reports->values : NULL;
    struct page attempts = {0};
    if (told && told[CHECKPOINT_SOURCE].integer == CHECKPOINT_LISTED &&
        told[PROGRESS_RUN_ID].size && !told[PROGRESS_ATTEMPT_ID].size &&
        !select_attempts(set->db, record_cluster(checkpoint), told[PROGRESS_RUN_ID].text, &attempts,
                         &set->arena, err))
        return false;
    const struct record *attempt =
        attempt_at(attempts.records, attempts.count, checkpoint->sort_time);
    return (!attempt && !checkpoint->history.analysis) ||
           set_links(set, entry, value_null(), attempt ? attempt->values[FIELD_ID] : value_null(),
                     err);
}

bool progress_note_change(struct analysis *analysis, struct workset *set, struct entry *entry,
                          const struct record *before, struct error *err)
{
    const struct record *record = &entry->record;
    const bool is_checkpoint = record->kind == &checkpoint_kind;
    if (is_checkpoint && (!analysis_note_progress_of(analysis, set, before, err) ||
                          !link_checkpoint_afresh(set, entry, err)))
        return false;
    if (record->kind == &series_kind && record_text(record, SERIES_TRIAL_ID))
        return true;
    if (!record_text(record, PROGRESS_RUN_ID) &&
        (is_checkpoint || !record_text(before, PROGRESS_ACTOR_ID)))
        progress_note_actor(analysis, set, entry);
    return record->kind == &series_kind || analysis_note_progress_of(analysis, set, record, err);
}

#define UNTIED(table)                                                                          \
    "SELECT '" table "', t.id, w.run_id, w.attempt_id FROM " table " t CROSS JOIN workers w"   \
    " WHERE t.cluster = ?1 AND t.run_id IS NULL AND t.actor_id IS NOT NULL"                    \
    " AND substr(w.actor_id, 1, 8) = substr(t.actor_id, 1, 8) AND w.actor_id IS NOT NULL"      \
    " AND " SQL_UNINDEXED "w.actor_id = t.actor_id AND " SQL_UNINDEXED "w.cluster = t.cluster" \
    " AND " SQL_UNINDEXED "w.run_id IS NOT NULL"

struct tie {
    const struct kind *kind;
    struct value id, run_id, attempt_id;
};

static bool tie_in_cluster(struct analysis *analysis, struct workset *set, int64_t key,
                           const char *cluster, struct error *err)
{
    static const char sql[] =
        UNTIED("reporters") " UNION ALL " UNTIED("series") " UNION ALL " UNTIED("checkpoints");
    struct arena *arena = &set->arena;
    struct tie *ties = NULL;
    size_t count = 0;
    SCOPED(stmt) row = stmt_start(set->db, sql, ARGS(value_int(key)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, ties, count) = (struct tie){
            kind_named(stmt_value(&row, 0).text), value_copy(arena, stmt_value(&row, 1)),
            value_copy(arena, stmt_value(&row, 2)), value_copy(arena, stmt_value(&row, 3))};
    if (!stmt_finish(&row, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct entry *entry;
        if (!workset_get(set, ties[i].kind, cluster, ties[i].id.text, &entry, err) ||
            !set_links(set, entry, ties[i].run_id, ties[i].attempt_id, err) ||
            !analysis_note_progress_of(analysis, set, &entry->record, err))
            return false;
    }
    return true;
}

bool progress_tie(struct analysis *analysis, struct workset *set, struct error *err)
{
    for (const struct map_entry *next = analysis->untied_clusters.first; next; next = next->next) {
        int64_t key;
        memcpy(&key, next->key, sizeof key);
        if (!tie_in_cluster(analysis, set, key, next->value, err))
            return false;
    }
    return true;
}
