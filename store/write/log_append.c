#include "store/write/log_append.h"

#include <inttypes.h>

#include "store/model/kinds.h"
#include "store/write/log_cap.h"

/* A gap at the start of a log takes its time from the first text after it. */
static bool date_leading_gap(struct log_edit *edit, struct chunks next, struct error *err)
{
    const int64_t size = log_edit_figure(edit, LOG_SIZE);
    if (!next.count || !size || log_edit_figure(edit, LOG_DROPPED_BYTES) < size)
        return true;
    const int64_t time = MIN(next.items[0].first_time, log_edit_figure(edit, LOG_FIRST_LINE_TIME));
    edit->report.values[LOG_FIRST_LINE_TIME] = edit->report.values[LOG_LAST_LINE_TIME] =
        value_int(time);
    return chunks_set_times(edit->set->db, log_edit_owner(edit), time, err);
}

static bool add_at_end(struct log_edit *edit, struct chunks chunks, struct error *err)
{
    if (!date_leading_gap(edit, chunks, err))
        return false;
    struct chunk end = {log_edit_figure(edit, LOG_LINE_COUNT),
                        .source_offset = log_edit_figure(edit, LOG_SIZE),
                        .first_time = log_edit_figure(edit, LOG_LAST_LINE_TIME)};
    return log_edit_insert(edit, chunks, &end, err);
}

/* The rare case in which the writer packs text itself, of one chunk and a line at most. A secret
 * that came in two parts is masked here. */
static bool continue_with(struct log_edit *edit, struct log_text more, struct arena *arena,
                          struct error *err)
{
    struct log_text parts[2] = {[1] = more};
    struct chunk open;
    if (log_edit_figure(edit, LOG_ENDS_OPEN)) {
        if (!log_edit_read(edit, INT64_MAX, &open, &parts[0], arena, err) ||
            !log_edit_delete(edit, (struct chunks){&open, 1}, err))
            return false;
        more = log_text_join(parts, COUNT(parts), arena);
    }
    return add_at_end(edit, log_chunks_pack(&more, arena), err);
}

static bool add_gap(struct log_edit *edit, int64_t source_size, int64_t line_count, int64_t time,
                    struct arena *arena, struct error *err)
{
    struct log_text newline = log_text_of("\n", 1, time, arena);
    newline.source_size = 0;
    struct chunk gap = log_chunk_of_gap(source_size, line_count, time, arena);
    return (!log_edit_figure(edit, LOG_ENDS_OPEN) || continue_with(edit, newline, arena, err)) &&
           add_at_end(edit, (struct chunks){&gap, 1}, err);
}

/* No place inside a line that was masked or shortened can be trusted. So a repeat of the whole open
 * line replaces it, and one that starts inside it is cut as it was before cleaning. */
static bool align_with_open_line(struct log_edit *edit, const struct log_piece *piece,
                                 struct log_text *text, int64_t *known, struct arena *arena,
                                 struct error *err)
{
    struct chunk open;
    struct log_text stored;
    if (!log_edit_read(edit, INT64_MAX, &open, &stored, arena, err))
        return false;
    const size_t line = log_text_line_start(text, log_text_seek(text, *known));
    if (log_text_source_at(text, line) + open.source_size == *known) {
        *known -= open.source_size;
        return log_edit_delete(edit, (struct chunks){&open, 1}, err);
    }
    if (!line && piece->first_line.size) {
        const struct log_text parts[] = {
            piece->first_line,
            log_text_slice(text, log_text_skip_lines(text, 1), text->size, arena)};
        *text = log_text_join(parts, parts[1].size ? 2 : 1, arena);
    }
    return true;
}

/* Of the piece's source, the log has the first `known` bytes already. */
static bool add_rest(struct log_edit *edit, const struct log_piece *piece, int64_t known,
                     struct arena *arena, struct error *err)
{
    struct chunk chunk = piece->chunk;
    if (chunk.type == CHUNK_GAP)
        return add_gap(edit, chunk.source_size - known, known || chunk.count == 1 ? 0 : chunk.count,
                       chunk.first_time, arena, err);
    if (!known && !log_edit_figure(edit, LOG_ENDS_OPEN))
        return add_at_end(edit, (struct chunks){&chunk, 1}, err);
    struct log_text text;
    if (!log_chunk_read(log_edit_owner(edit), &chunk, &text, arena, err) ||
        (known && log_edit_figure(edit, LOG_ENDS_OPEN) &&
         !align_with_open_line(edit, piece, &text, &known, arena, err)))
        return false;
    struct log_text rest = log_text_slice(&text, log_text_seek(&text, known), text.size, arena);
    rest.source_size = chunk.source_size - known;
    for (size_t i = 0; i < rest.mark_count; i++)
        rest.marks[i].source_at = MIN(rest.marks[i].source_at, rest.source_size);
    return continue_with(edit, rest, arena, err);
}

/* Retention leaves a bookmark in place of a log, so that a feed does not bring it back. */
static bool find_pruned_size(struct log_edit *edit, int64_t *size, struct error *err)
{
    const struct chunk_owner log = log_edit_owner(edit);
    struct entry *entry;
    if (!workset_get(edit->set, &bookmark_kind, log.cluster, log.id, &entry, err))
        return false;
    const struct record *bookmark = workset_record(edit->set, entry);
    *size = bookmark ? bookmark->values[BOOKMARK_BYTE_OFFSET].integer : 0;
    return true;
}

bool log_append(struct workset *set, const struct log_piece *piece, int64_t max_log,
                struct error *err)
{
    struct log_edit edit;
    struct error why;
    /* A log holds its feed's bookmark, so a feed that was refused would never get past it. */
    if (!log_edit_begin(&edit, set, &piece->log, &why))
        return (why.kind == ERROR_DAMAGED && !piece->is_posted) ||
               error_set(err, why.kind, "%s", why.message);
    const bool exists = workset_record(set, edit.entry);
    const int64_t size = log_edit_figure(&edit, LOG_SIZE);
    int64_t seen = size;
    /* A run may take the id of a pruned one, and then posts from the start. */
    const bool starts_afresh = piece->is_posted && !piece->chunk.source_offset;
    if (!exists && !starts_afresh && !find_pruned_size(&edit, &seen, err))
        return false;

    const struct chunk *chunk = &piece->chunk;
    const int64_t start = chunk->source_offset == LOG_AT_END ? seen : chunk->source_offset;
    const int64_t end = start + chunk->source_size, time = piece->log.time;
    if (start > seen && piece->is_posted)
        return error_set(err, ERROR_CONFLICT,
                         "offset: the log has %" PRId64 " bytes, so go on from there", seen);
    if (!exists && seen && end <= seen)
        return true;
    struct value *values = edit.report.values;
    if (end < seen)
        values[LOG_BOOKMARK] = value_null();
    if (end > seen || !exists) {
        values[FIELD_START_TIME] = value_or(values[FIELD_START_TIME], value_int(time));
        values[LOG_LAST_WRITE_TIME] = value_or(values[LOG_LAST_WRITE_TIME], value_int(time));
    }

    SCOPED(arena) arena = {0};
    const int64_t from = MAX(start, seen);
    return (from == size || add_gap(&edit, from - size, 0, time, &arena, err)) &&
           (from >= end || add_rest(&edit, piece, from - start, &arena, err)) &&
           log_cap(&edit, max_log, err) && log_edit_end(&edit, err);
}
