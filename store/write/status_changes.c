#include "store/write/status_changes.h"

#include "store/query/change_log.h"

enum { MAX_CHANGES = 200000 };
#define OLDEST " FROM changes WHERE serial <= (SELECT max(serial) FROM changes) - ?1"

static bool append(struct workset *set, const struct entry *entry, struct value status,
                   struct value *previous, bool is_inferred, int64_t now, struct error *err)
{
    static const char sql[] =
        "INSERT INTO changes (serial, kind, cluster, id, status, previous_status, inferred, time)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
    const struct record *record = &entry->record;
    int64_t serial;
    const bool ok = db_next_serial(set->db, "changes", &serial, err) &&
                    db_run(set->db, sql,
                           ARGS(value_int(serial), value_text(record->kind->name),
                                value_int(entry->key.cluster), record->values[FIELD_ID], status,
                                *previous, value_int(is_inferred), value_int(now)),
                           err);
    *previous = status;
    return ok;
}

/* Whether it is the last transition that was known before this commit. */
static bool was_latest(const struct entry *entry, const struct report *transition)
{
    const struct value *stored = entry->stored.values;
    return transition->time == entry->stored_change_time &&
           value_equal(value_text(transition->state->name),
                       value_or(stored[FIELD_REPORTED_STATUS], stored[FIELD_STATUS]));
}

/* One commit may bring several transitions. Those that arrive late, before ones that were known,
 * change no status; and a task's many short ones would crowd everything else out of the log. */
static size_t first_new_transition(const struct entry *entry)
{
    const struct record *record = &entry->record;
    size_t first = record->kind->ordered_by_rank
                       ? record->transition_count
                       : MIN(entry->stored.transition_count, record->transition_count);
    /* Ray stamps in whole seconds, so its time alone does not show that a transition is late. */
    for (size_t i = first ? first - 1 : 0; i < record->transition_count; i++)
        if (was_latest(entry, record->transitions[i]))
            return MAX(first, i + 1);
    while (first < record->transition_count &&
           record->transitions[first]->time < entry->stored_change_time)
        first++;
    return first;
}

bool changes_note(struct workset *set, struct entry *entry, int64_t now, struct change_mask *mask,
                  struct error *err)
{
    const struct record *record = workset_record(set, entry);
    /* A driver's job goes when its submission becomes known, and is then waited for as that. */
    if (!record && entry->record.kind->alias_field)
        change_mask_add_record(mask, &entry->record);
    if (!record || !changes_cover(record->kind) || !value_is_set(record->values[FIELD_STATUS]))
        return true;
    const bool is_inferred = record->phase == PHASE_CONCLUDED;
    const bool was_inferred = entry->stored.phase == PHASE_CONCLUDED;
    struct value previous = entry->stored.values[FIELD_STATUS];
    bool changed = false;
    /* A report that an inferred end still overrules shows nowhere, and so not here. */
    for (size_t i = first_new_transition(entry);
         i < record->transition_count && !(is_inferred && was_inferred); i++) {
        const struct value status = value_text(record->transitions[i]->state->name);
        if (value_equal(status, previous))
            continue;
        if (!append(set, entry, status, &previous, false, now, err))
            return false;
        changed = true;
    }
    const bool is_confirmed = !changed && is_inferred != was_inferred;
    if (is_confirmed || !value_equal(record->values[FIELD_STATUS], previous)) {
        if (!append(set, entry, record->values[FIELD_STATUS], &previous, is_inferred, now, err))
            return false;
        changed = true;
    }
    if (changed && !record->kind->is_numerous)
        change_mask_add_record(mask, record);
    else if (changed)
        change_mask_add_kind(mask, record->kind); /* so many would match every id */
    return true;
}

bool changes_note_stall(struct workset *set, const struct entry *run, bool is_stalled, int64_t now,
                        struct change_mask *mask, struct error *err)
{
    static const char sql[] =
        "INSERT INTO changes (serial, kind, cluster, id, status, previous_status, inferred, time,"
        " stalled) VALUES (?1, ?2, ?3, ?4, ?5, ?5, 0, ?6, ?7)";
    const struct value *values = run->record.values;
    int64_t serial;
    if (is_stalled == (values[RUN_STALLED].integer != 0) ||
        !value_equal(values[FIELD_STATUS], value_text("RUNNING")))
        return true;
    change_mask_add_record(mask, &run->record);
    return db_next_serial(set->db, "changes", &serial, err) &&
           db_run(set->db, sql,
                  ARGS(value_int(serial), value_text(run_kind.name), value_int(run->key.cluster),
                       values[FIELD_ID], values[FIELD_STATUS], value_int(now),
                       value_int(is_stalled)),
                  err);
}

bool changes_trim(struct db *db, struct error *err)
{
    static const char note[] =
        "INSERT INTO trimmed_changes (kind, cluster, serial) SELECT kind, cluster, "
        "max(serial)" OLDEST " GROUP BY kind, cluster ON CONFLICT (kind, cluster) DO UPDATE SET "
        "serial = excluded.serial";
    return db_run(db, note, ARGS(value_int(MAX_CHANGES)), err) &&
           db_run(db, "DELETE" OLDEST, ARGS(value_int(MAX_CHANGES)), err);
}
