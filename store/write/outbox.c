#include "store/write/outbox.h"

#include "store/base/timestamp.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"
#include "store/model/notices.h"

/* Anything older is history that is being imported. A collector that catches up is still heard. */
#define LONGEST_DELAY DAY
#define LONGEST_BEFORE_THE_WEBHOOK HOUR

/* The last lines of a rank, which tell why it failed, come a moment after the failure. */
#define WAIT_FOR_EVIDENCE (2 * SECOND)

static bool queue(struct workset *set, const struct entry *entry, enum notice notice, int64_t time,
                  struct error *err)
{
    static const char sql[] =
        "INSERT INTO deliveries (serial, webhook, type, cluster, record, time, due, attempts)"
        " SELECT ?1, w.id, ?2, k.id, ?3, ?4, ?5, 0 FROM webhooks w CROSS JOIN cluster_keys k"
        " WHERE k.key = ?6 AND w.events LIKE '%,' || ?2 || ',%' AND w.created_time <= ?7"
        " AND (w.team IS NULL OR w.team = k.team)";
    const struct record *record = &entry->record;
    const bool has_a_cause =
        notice == NOTICE_RUN_RESTARTED || notice == NOTICE_JOB_FAILED || has_failed(record);
    int64_t serial;
    return db_next_serial(set->db, "deliveries", &serial, err) &&
           db_run(set->db, sql,
                  ARGS(value_int(serial), value_text(notice_types[notice].name),
                       record->values[FIELD_ID], value_int(set->now),
                       value_int(set->now + (has_a_cause ? WAIT_FOR_EVIDENCE : 0)),
                       value_int(entry->key.cluster), value_int(time + LONGEST_BEFORE_THE_WEBHOOK)),
                  err);
}

bool outbox_note_change(struct workset *set, const struct entry *entry, struct error *err)
{
    if (!set->now || history_is_empty(&entry->record.history))
        return true;
    const struct notices notices =
        notices_of_change(&entry->stored, entry->stored_restarts, &entry->record, set->now);
    for (enum notice i = 0; i < NOTICE_COUNT; i++)
        if (notices.times[i] > set->now - LONGEST_DELAY &&
            !queue(set, entry, i, notices.times[i], err))
            return false;
    return true;
}
