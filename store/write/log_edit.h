/* Changes to a log's chunks, which keep its record's figures in step. For the store's own use. */
#pragma once

#include "store/chunks/log_chunk.h"
#include "store/write/workset.h"

struct log_edit {
    struct workset *set;
    struct entry *entry;
    struct report report; /* has the figures as they are by now */
};

/* Starts from what `about` says of the log. May be ERROR_DAMAGED. */
bool log_edit_begin(struct log_edit *edit, struct workset *set, const struct report *about,
                    struct error *err);
bool log_edit_end(struct log_edit *edit, struct error *err);

static inline int64_t log_edit_figure(const struct log_edit *edit, field_id figure)
{
    return edit->report.values[figure].integer;
}

static inline struct chunk_owner log_edit_owner(const struct log_edit *edit)
{
    return chunk_owner_of(&edit->entry->record);
}

/* Puts them one after another, from where `place` has its position and source offset. It leaves
 * `place` after them. */
bool log_edit_insert(struct log_edit *edit, struct chunks chunks, struct chunk *place,
                     struct error *err);

/* Of chunks that follow each other. */
bool log_edit_delete(struct log_edit *edit, struct chunks chunks, struct error *err);

/* The text of the chunk at a position. A damaged one reads as a note that it was lost, so that the
 * log can go on. */
bool log_edit_read(struct log_edit *edit, int64_t position, struct chunk *chunk,
                   struct log_text *text, struct arena *arena, struct error *err);
