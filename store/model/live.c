#include "store/model/live.h"

#include "store/base/timestamp.h"
#include "store/model/amounts.h"
#include "store/model/kinds.h"

static struct value grown(const struct record *record, field_id field, int64_t now,
                          struct arena *arena)
{
    const struct kind *kind = record->kind;
    const struct value stored = record->values[field],
                       rate = record->values[kind->fields[field].rate];
    const double seconds =
        (double)MAX(now - record->values[kind_counted_until(kind, field)].integer, 0) /
        (double)SECOND;
    if (!value_is_set(stored) || !value_is_set(rate))
        return stored;
    if (stored.type == VALUE_REAL)
        return value_real(stored.real + rate.real * seconds);
    struct amounts amounts = {0};
    amounts_add(&amounts, stored, 1, arena);
    amounts_add(&amounts, rate, seconds, arena);
    return amounts_as_json(&amounts, arena);
}

static struct value goodput(const struct record *run, field_id less, int64_t now,
                            struct arena *arena)
{
    const struct value running = grown(run, RUN_RUNNING, now, arena);
    const struct value wasted = less ? grown(run, less, now, arena) : value_real(0);
    const double duration = record_duration(run, now).real;
    if (!value_is_set(running) || !value_is_set(wasted) || duration <= 0)
        return value_null();
    return value_real(MIN(MAX(running.real - wasted.real, 0) / duration, 1));
}

struct value record_value(const struct record *record, field_id field, int64_t now,
                          struct arena *arena)
{
    const struct field *described = &record->kind->fields[field];
    if (!(described->flags & IS_LIVE))
        return record->values[field];
    if (field == FIELD_DURATION)
        return record_duration(record, now);
    return described->rate ? grown(record, field, now, arena)
                           : goodput(record, described->less, now, arena);
}
