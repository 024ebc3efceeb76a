#include "store/model/report.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"

struct report report_new(const struct kind *kind, const char *cluster, const char *id, int64_t time,
                         struct arena *arena)
{
    struct value *values = ARENA_NEW(arena, struct value, kind->field_count);
    values[FIELD_ID] = value_text(id);
    values[FIELD_CLUSTER] = value_text(cluster);
    return (struct report){.kind = kind, .time = time, .values = values};
}

struct report report_like(const struct report *other, struct arena *arena)
{
    return report_new(other->kind, other->values[FIELD_CLUSTER].text, other->values[FIELD_ID].text,
                      other->time, arena);
}

/* An id with a stem is as long as that link allows. */
bool report_check_sizes(const struct report *report, struct error *err)
{
    const struct kind *kind = report->kind;
    for (field_id i = 0; i < kind->field_count; i++) {
        const bool is_id = i == FIELD_ID && !kind->stem_field && !kind->is_bookkeeping;
        const size_t limit = is_id ? MAX_ID_SIZE : field_size_limit(&kind->fields[i]);
        if (report->values[i].size > limit)
            return error_invalid(err, "the %s's %s is longer than the limit of %zu bytes",
                                 kind->singular, kind->fields[i].name, limit);
    }
    return true;
}

bool report_equal(const struct report *a, const struct report *b)
{
    if (!a || !b)
        return a == b;
    return a->origin == b->origin && a->time == b->time && a->event == b->event &&
           a->state == b->state && values_equal(a->values, b->values, a->kind->field_count);
}

int64_t latest_instant(int64_t time)
{
    return time % SECOND == 0 ? time + SECOND - 1 : time;
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* An end goes last in its second, so that only a strictly newer report can reopen the record. */
int64_t report_ordering_time(const struct report *report)
{
    return state_is_end(report->state) ? latest_instant(report->time) : report->time;
}

static int rank(const struct report *report)
{
    return report->state ? report->state->rank : -1;
}

int report_compare(const struct report *a, const struct report *b)
{
    const int by_time = compare(report_ordering_time(a), report_ordering_time(b));
    const int by_rank = compare(rank(a), rank(b));
    if (by_rank && (a->kind->ordered_by_rank || !by_time))
        return by_rank;
    if (a->kind->ordered_by_rank && a->origin != b->origin)
        return compare(a->origin, b->origin); /* events have the more exact times */
    if (by_time)
        return by_time;
    /* An end without a time of its own cannot claim to be the first. */
    const struct value never = value_int(TIME_MAX);
    return compare(value_or(a->values[FIELD_END_TIME], never).integer,
                   value_or(b->values[FIELD_END_TIME], never).integer);
}

static bool is_empty(const struct field *field, struct value value)
{
    if (field->type == TYPE_JSON)
        return text_equal(value.text, "{}") || text_equal(value.text, "[]");
    return value.type == VALUE_TEXT ? value.size == 0 : value.integer == 0;
}

struct value field_merge(const struct field *field, struct value known, struct value reported)
{
    if (!value_is_set(known) || !value_is_set(reported))
        return value_or(reported, known);
    switch (field->merge) {
    case MERGE_LATEST:
        return is_empty(field, reported) ? known : reported;
    case MERGE_LEAST:
        return reported.integer < known.integer ? reported : known;
    case MERGE_GREATEST:
        return reported.integer > known.integer ? reported : known;
    default:
        return reported;
    }
}

void batch_add(struct batch *batch, struct report report)
{
    ARENA_PUSH(&batch->arena, batch->reports, batch->count) = report;
}

void batch_release(struct batch *batch)
{
    arena_release(&batch->arena);
    *batch = (struct batch){0};
}
