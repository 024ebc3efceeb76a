#include "store/changes.h"

#include <inttypes.h>

#include "store/where.h"
#include "store/workset.h"

enum { MAX_CHANGES = 200000, CHANGES_PER_PAGE = 1000 };

bool changes_cover(const struct kind *kind)
{
    return !kind->uncounted && kind != &object_kind;
}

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

bool changes_note(struct workset *set, struct entry *entry, int64_t now, struct news *news,
                  struct error *err)
{
    const struct record *record = workset_record(set, entry);
    /* A driver's job goes when its submission becomes known, and is then waited for as that. */
    if (!record && entry->record.kind == &job_kind)
        news_add_record(news, &entry->record);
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
    if (changed && record->kind != &task_kind)
        news_add_record(news, record);
    else if (changed)
        news_add_kind(news, record->kind); /* so many would match every id */
    return true;
}

bool changes_trim(struct db *db, struct error *err)
{
    return db_run(db, "DELETE FROM changes WHERE serial <= (SELECT max(serial) FROM changes) - ?1",
                  ARGS(value_int(MAX_CHANGES)), err);
}

bool changes_latest(struct db *db, int64_t *serial, struct error *err)
{
    *serial = 0;
    return db_get_int(db, "SELECT max(serial) FROM changes", NO_ARGS, serial, err);
}

static bool check_cursor(struct db *db, int64_t after, int64_t latest, struct error *err)
{
    int64_t oldest = 1;
    if (!db_get_int(db, "SELECT min(serial) FROM changes", NO_ARGS, &oldest, err))
        return false;
    return (after >= oldest - 1 && after <= latest) ||
           error_set(err, ERROR_EXPIRED,
                     "change %" PRId64
                     " %s; read the records afresh, and listen without Last-Event-ID",
                     after,
                     after > latest ? "is not from this database"
                                    : "is too old, and some after it have been pruned");
}

bool changes_check_cursor(struct db *db, int64_t after, struct error *err)
{
    int64_t latest;
    return changes_latest(db, &latest, err) && check_cursor(db, after, latest, err);
}

static const char *text_at(struct stmt *row, int column, struct arena *arena)
{
    const struct value value = value_copy(arena, stmt_value(row, column));
    return value_is_set(value) ? value.text : NULL;
}

bool changes_select(struct db *db, const struct change_query *query, struct change_page *page,
                    struct arena *arena, struct error *err)
{
    int64_t latest;
    if (!changes_latest(db, &latest, err) || !check_cursor(db, query->after, latest, err))
        return false;
    *page = (struct change_page){.read_to = MIN(latest, query->after + CHANGES_PER_PAGE)};
    page->is_latest = page->read_to == latest;

    struct query of_clusters = {&cluster_kind};
    if (query->clusters.count)
        query_add(&of_clusters, query->clusters, arena);
    SCOPED(sql) sql = {0};
    sql_bind(&sql,
             "SELECT t.serial, t.kind, " SQL_CLUSTER_ID ", t.id, t.status, t.previous_status,"
             " t.inferred, t.time FROM changes t WHERE t.serial > ",
             value_int(query->after));
    sql_bind(&sql, " AND t.serial <= ", value_int(page->read_to));
    where_add(&sql, &of_clusters, FROM_RECORDS);
    sql_add(&sql, " ORDER BY t.serial");

    SCOPED(stmt) row = stmt_start(db, sql_text(&sql), sql_args(&sql));
    while (stmt_next(&row)) {
        const struct kind *kind = kind_named(stmt_value(&row, 1).text);
        if (kind && query->kinds & UINT32_C(1) << kind_index(kind))
            ARENA_PUSH(arena, page->changes, page->count) =
                (struct change){stmt_value(&row, 0).integer, kind,
                                text_at(&row, 2, arena),     text_at(&row, 3, arena),
                                text_at(&row, 4, arena),     text_at(&row, 5, arena),
                                stmt_value(&row, 6).integer, stmt_value(&row, 7).integer};
    }
    return stmt_finish(&row, err);
}

bool changes_read_news(struct db *db, int64_t *serial, struct news *news, struct error *err)
{
    const int64_t after = *serial;
    int64_t latest;
    if (!changes_latest(db, &latest, err))
        return false;
    *serial = latest;
    if (latest == after)
        return true;
    if (latest < after || latest - after > CHANGES_PER_PAGE) {
        news_add_everything(news);
        return true;
    }
    SCOPED(stmt) row =
        stmt_start(db, "SELECT kind, id FROM changes WHERE serial > ?1", ARGS(value_int(after)));
    while (stmt_next(&row)) {
        const struct kind *kind = kind_named(stmt_value(&row, 0).text);
        /* A job may be waited for by its driver's id. */
        if (!kind || kind == &job_kind)
            news_add_everything(news);
        else if (kind == &task_kind)
            news_add_kind(news, kind);
        else
            news_add_id(news, kind, stmt_value(&row, 1).text);
    }
    if (stmt_finish(&row, err))
        return true;
    *serial = after;
    return false;
}
