#include "store/write/log_removal.h"

#include "store/chunks/pairings.h"
#include "store/model/kinds.h"
#include "store/write/log_cap.h"

enum { TEXT_PER_STEP = 64 << 20 };

static bool cut_down(struct workset *set, const struct record *log, struct error *err)
{
    struct arena *arena = &set->arena;
    const struct report about =
        report_new(&log_kind, arena_string(arena, record_cluster(log)),
                   arena_string(arena, record_id(log)), log->sort_time, arena);
    struct log_edit edit;
    return log_edit_begin(&edit, set, &about, err) &&
           log_cap(&edit, log_edit_figure(&edit, LOG_TEXT_BYTES) - TEXT_PER_STEP, err) &&
           log_edit_end(&edit, err);
}

static bool leave_bookmark(struct workset *set, const struct record *log, struct error *err)
{
    struct arena *arena = &set->arena;
    struct entry *entry;
    if (!workset_get(set, &bookmark_kind, record_cluster(log), record_id(log), &entry, err))
        return false;
    struct report report = report_new(&bookmark_kind, record_cluster(&entry->record),
                                      record_id(&entry->record), log->sort_time, arena);
    report.state = kind_state(&bookmark_kind, "READ");
    report.values[BOOKMARK_FILE] = value_copy(arena, log->values[LOG_FILE]);
    report.values[BOOKMARK_BYTE_OFFSET] = log->values[LOG_SIZE];
    report.values[BOOKMARK_LINE_COUNT] = log->values[LOG_LINE_COUNT];
    bool is_new;
    return entry->record.damaged_part || workset_add(set, entry, &report, &is_new, err);
}

bool log_prepare_removal(struct workset *set, const struct record *log, bool leaves_bookmark,
                         bool *is_ready, struct error *err)
{
    const int64_t size = log->values[LOG_TEXT_BYTES].integer;
    *is_ready = true;
    if (!log->damaged_part && size > 2L * TEXT_PER_STEP) {
        struct entry *entry;
        if (!cut_down(set, log, err) ||
            !workset_get(set, &log_kind, record_cluster(log), record_id(log), &entry, err))
            return false;
        /* Figures that are wrong must not keep it for ever. */
        *is_ready = workset_record(set, entry)->values[LOG_TEXT_BYTES].integer >= size;
    }
    return !*is_ready || ((!leaves_bookmark || leave_bookmark(set, log, err)) &&
                          pairings_delete(set->db, chunk_owner_of(log), err) &&
                          chunks_drop_objects(set->db, chunk_owner_of(log), 0, INT64_MAX, err) &&
                          chunks_delete(set->db, chunk_owner_of(log), 0, INT64_MAX, err));
}
