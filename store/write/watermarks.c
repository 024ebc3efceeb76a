#include "store/write/watermarks.h"

#include "store/model/age.h"
#include "store/model/kinds.h"

int64_t *watermark_for(struct watermarks *marks, const struct kind *kind)
{
    return kind->lifetime == LIVES_AS_TASK ? &marks->tasks : &marks->records;
}

bool watermarks_load(struct db *db, const char *cluster, struct watermarks *marks,
                     struct error *err)
{
    SCOPED(stmt) row =
        stmt_start(db, "SELECT pruned_until, tasks_pruned_until FROM cluster_keys WHERE id = ?1",
                   ARGS(value_text(cluster)));
    *marks = (struct watermarks){0};
    if (stmt_next(&row))
        *marks = (struct watermarks){stmt_value(&row, 0).integer, stmt_value(&row, 1).integer};
    return stmt_finish(&row, err);
}

static bool save(struct db *db, const char *cluster, struct watermarks marks, struct error *err)
{
    return db_run(
        db, "UPDATE cluster_keys SET pruned_until = ?2, tasks_pruned_until = ?3 WHERE id = ?1",
        ARGS(value_text(cluster), value_int(marks.records), value_int(marks.tasks)), err);
}

bool watermarks_raise(struct db *db, const char *cluster, struct watermarks marks,
                      struct error *err)
{
    struct watermarks old;
    return watermarks_load(db, cluster, &old, err) &&
           save(db, cluster,
                (struct watermarks){MAX(old.records, marks.records), MAX(old.tasks, marks.tasks)},
                err);
}

bool watermarks_forget(struct db *db, const char *cluster, struct error *err)
{
    return save(db, cluster, (struct watermarks){0}, err);
}

static bool is_absent(struct workset *set, const struct kind *kind, const char *cluster,
                      const char *id, bool *absent, struct error *err)
{
    struct entry *entry;
    if (!workset_get(set, kind, cluster, id, &entry, err))
        return false;
    *absent = history_is_empty(&entry->record.history) && !entry->record.damaged_part;
    return true;
}

bool watermarks_judge(struct known_watermarks *known, struct workset *set,
                      const struct report *report, bool *is_expired, struct error *err)
{
    const struct kind *kind = report->kind;
    const struct value cluster = report->values[FIELD_CLUSTER];
    const int64_t time = report_latest_time(report);
    *is_expired = false;
    if (!time)
        return true;
    struct map_entry *marks =
        map_entry(&known->by_cluster, &known->arena, cluster.text, cluster.size);
    if (!marks->value) {
        marks->value = ARENA_NEW(&known->arena, struct watermarks, 1);
        if (!watermarks_load(set->db, cluster.text, marks->value, err))
            return false;
    }
    if (time > *watermark_for(marks->value, kind))
        return true;
    const char *owner = owner_id(kind, report->values, &set->arena);
    return is_absent(set, kind, cluster.text, report->values[FIELD_ID].text, is_expired, err) &&
           (!*is_expired || !owner ||
            is_absent(set, owner_kind(kind, report->values), cluster.text, owner, is_expired, err));
}

void known_watermarks_release(struct known_watermarks *known)
{
    arena_release(&known->arena);
    *known = (struct known_watermarks){0};
}
