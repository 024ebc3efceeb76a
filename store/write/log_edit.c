#include "store/write/log_edit.h"

#include "store/base/log.h"
#include "store/model/kinds.h"

bool log_edit_begin(struct log_edit *edit, struct workset *set, const struct report *about,
                    struct error *err)
{
    *edit = (struct log_edit){set, .report = report_like(about, &set->arena)};
    if (!workset_get(set, &log_kind, about->values[FIELD_CLUSTER].text,
                     about->values[FIELD_ID].text, &edit->entry, err) ||
        !row_check_whole(&edit->entry->record, err))
        return false;
    const struct record *known = workset_record(set, edit->entry);
    for (field_id i = FIELD_START_TIME; i < log_kind.field_count; i++) {
        const bool is_figure = i >= LOG_SIZE && i <= LOG_ENDS_OPEN;
        edit->report.values[i] =
            is_figure ? value_int(known ? known->values[i].integer : 0) : about->values[i];
    }
    return true;
}

bool log_edit_end(struct log_edit *edit, struct error *err)
{
    bool is_new;
    return workset_add(edit->set, edit->entry, &edit->report, &is_new, err);
}

static void count(struct log_edit *edit, const struct chunk *chunk, int sign)
{
    struct value *values = edit->report.values;
    values[LOG_SIZE].integer += sign * chunk->source_size;
    values[LOG_LINE_COUNT].integer += sign * chunk->count;
    values[LOG_DROPPED_BYTES].integer += sign * chunk->dropped_bytes;
    values[LOG_TEXT_BYTES].integer += sign * chunk->size;
    values[LOG_STORED_BYTES].integer += sign * chunk->stored_bytes;
    values[LOG_ENDS_OPEN].integer += chunk->type == CHUNK_OPEN ? sign : 0;
    values[LOG_SMALL_CHUNKS].integer += sign > 0 && log_chunk_is_small(chunk);
}

/* Times never run backwards. Nothing is known of when a gap was written. */
static void keep_in_order(struct log_edit *edit, struct chunk *chunk, int64_t least)
{
    struct value *values = edit->report.values;
    const bool follows = chunk->type == CHUNK_GAP && least;
    chunk->first_time = follows ? least : MAX(chunk->first_time, least);
    chunk->last_time = follows ? least : MAX(chunk->last_time, least);
    if (!chunk->position)
        values[LOG_FIRST_LINE_TIME].integer = chunk->first_time;
    values[LOG_LAST_LINE_TIME].integer = MAX(values[LOG_LAST_LINE_TIME].integer, chunk->last_time);
}

bool log_edit_insert(struct log_edit *edit, struct chunks chunks, struct chunk *place,
                     struct error *err)
{
    for (size_t i = 0; i < chunks.count; i++) {
        struct chunk chunk = chunks.items[i];
        chunk.position = place->position;
        chunk.source_offset = place->source_offset;
        keep_in_order(edit, &chunk, place->first_time);
        if (!chunks_insert(edit->set->db, log_edit_owner(edit), &chunk, err))
            return false;
        count(edit, &chunk, 1);
        place->first_time = chunk.last_time;
        place->position += chunk.count;
        place->source_offset += chunk.source_size;
    }
    return true;
}

bool log_edit_delete(struct log_edit *edit, struct chunks chunks, struct error *err)
{
    const int64_t from = chunks.items[0].position, to = chunks.items[chunks.count - 1].position;
    bool has_objects = false;
    for (size_t i = 0; i < chunks.count; i++) {
        count(edit, &chunks.items[i], -1);
        has_objects |= chunks.items[i].object != NULL;
    }
    return (!has_objects ||
            chunks_drop_objects(edit->set->db, log_edit_owner(edit), from, to, err)) &&
           chunks_delete(edit->set->db, log_edit_owner(edit), from, to, err);
}

bool log_edit_read(struct log_edit *edit, int64_t position, struct chunk *chunk,
                   struct log_text *text, struct arena *arena, struct error *err)
{
    const struct chunk *found;
    if (!chunks_find(edit->set->db, log_edit_owner(edit), position, &found, arena, err))
        return false;
    *chunk = found ? *found : (struct chunk){position};
    struct error damage;
    if (log_chunk_read(log_edit_owner(edit), chunk, text, arena, &damage))
        return true;
    log_error("%s", damage.message);
    static const char note[] = LOG_NOTE "damaged text dropped]";
    *text = log_text_of(note, strlen(note), edit->report.time, arena);
    text->source_size = chunk->source_size;
    return true;
}
