/* All that we were told about one record: a sorted set of reports. Since a record is a function
 * of this set, neither a repeat nor the order of arrival can change it. */
#pragma once

#include "store/base/buffer.h"
#include "store/model/report.h"

struct history {
    struct report *reports; /* in the order of report_compare(), then of arrival */
    size_t count;
    size_t condensed_count; /* so many, at the start, stand for earlier ones; see condense.h */
    const struct report *merged;
    const struct report *analysis;
    const struct report *conclusion; /* kept even when newer reports overrule it */
};

/* Says whether the report was new. The history then borrows its values. It takes no removal. */
bool history_add(struct history *history, const struct report *report, struct arena *arena);

/* `time`, or later if need be, so that a report with it comes after all that are here. */
int64_t history_next_time(const struct history *history, int64_t time);

void history_drop(struct history *history, enum origin origin);
bool history_has(const struct history *history, enum origin origin);
bool history_is_empty(const struct history *history);

/* The stored form. Most reports repeat the record's `current` values, which are stored beside it,
 * so those cost one bit each. */
void history_pack(struct buffer *out, const struct history *history, const struct value *current);
bool history_unpack(struct history *history, struct value packed, const struct kind *kind,
                    const struct value *current, struct arena *arena);
