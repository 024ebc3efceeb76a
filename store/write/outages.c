#include "store/write/outages.h"

#include "store/model/kinds.h"
#include "store/model/progress/digest.h"
#include "store/model/progress/reporter.h"

struct watched_run {
    struct reporter reporter;
    int64_t until;
};

/* It is kept by the reporter that stands for the run itself, so that exports carry it. */
static bool note_outage(struct workset *set, const struct watched_run *run, int64_t now,
                        struct error *err)
{
    struct report report = reporter_report(&run->reporter, run->until, &set->arena);
    struct entry *entry;
    if (!workset_get(set, &reporter_kind, run->reporter.cluster, report.values[FIELD_ID].text,
                     &entry, err))
        return false;
    const struct record *known = workset_record(set, entry);
    struct periods unwatched = {0};
    if (known)
        unwatched_read(&unwatched, known, &set->arena);
    periods_add(&unwatched, (struct period){run->until, now}, &set->arena);
    report.values[REPORTER_UNWATCHED] = unwatched_write(unwatched, &set->arena);
    bool is_new;
    return entry->record.damaged_part || workset_add(set, entry, &report, &is_new, err);
}

bool outages_note(struct workset *set, int64_t now, struct error *err)
{
    static const char sql[] = "SELECT " SQL_CLUSTER_ID ", t.id, t.watched_until FROM runs t"
                              " WHERE t.phase = 0 AND t.watched_until < ?1";
    struct arena *arena = &set->arena;
    struct watched_run *runs = NULL;
    size_t count = 0;
    SCOPED(stmt) row = stmt_start(set->db, sql, ARGS(value_int(now)));
    while (stmt_next(&row))
        ARENA_PUSH(arena, runs, count) =
            (struct watched_run){{value_copy(arena, stmt_value(&row, 0)).text,
                                  value_copy(arena, stmt_value(&row, 1)).text},
                                 stmt_value(&row, 2).integer};
    if (!stmt_finish(&row, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!note_outage(set, &runs[i], now, err))
            return false;
    return true;
}
