#include "store/model/diagnosed.h"

#include "store/base/hash.h"

static struct value hash_of(struct value failure)
{
    return value_int((int64_t)(hash_bytes(0, failure.text, failure.size) >> 1));
}

struct value diagnosed_basis(const struct record *record)
{
    return value_or(record_diagnosed(record, DIAGNOSED_BASIS),
                    hash_of(record_failure(record, FAILURE_JSON)));
}

static void copy_fields(struct value *to, const struct value *from, field_id first, size_t count)
{
    if (first)
        memcpy(to + first, from + first, count * sizeof *to);
}

void diagnosed_copy(const struct kind *kind, struct value *to, const struct value *from)
{
    copy_fields(to, from, kind->failure_field, FAILURE_FIELD_COUNT);
    copy_fields(to, from, kind->culprit_field, CULPRIT_FIELD_COUNT);
    copy_fields(to, from, kind->diagnosis_field, DIAGNOSED_COUNT);
}

void diagnosed_keep(const struct record *record, struct value *values)
{
    const struct kind *kind = record->kind;
    const struct report *known = record->history.analysis;
    const struct value failure = values[kind->failure_field];
    if (known && value_is_set(failure) &&
        value_equal(known->values[kind->diagnosis_field + DIAGNOSED_BASIS], hash_of(failure)))
        diagnosed_copy(kind, values, known->values);
}
