/* Records and summaries as JSON. */
#pragma once

#include "api/query/parameters.h"
#include "store/base/json_scan.h"

/* The members of a record's object; the caller begins and ends it. NULL columns: all of them. */
void render_fields(struct jw *out, const struct record *record, const struct columns *columns,
                   int64_t now);

/* One field's value. */
void render_field(struct jw *out, const struct record *record, field_id field, int64_t now);

/* The JSON text of a column that names a member; empty if the record has none. */
struct token column_member(const struct record *record, const struct list_column *column);

void render_records(struct jw *out, const struct page *page, const struct columns *columns,
                    int64_t now);
void render_timeline(struct jw *out, const struct record *record, struct arena *arena);

/* The members "total" and "by_status". */
void render_tally(struct jw *out, const struct kind *kind, const struct tally *tally);
void render_summary(struct jw *out, const struct summary *summary, bool with_groups);

/* The name under which a summary counts the state at this position of `by_state`. */
const char *tally_state_name(const struct kind *kind, size_t position);
