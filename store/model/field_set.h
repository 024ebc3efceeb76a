/* A set of a kind's fields. */
#pragma once

#include "store/model/kind.h"

/* All zeroes is empty. */
typedef struct {
    uint64_t words[MAX_FIELDS / 64];
} field_set;

static inline bool field_set_has(const field_set *set, field_id field)
{
    return set->words[field / 64] >> field % 64 & 1;
}

static inline void field_set_add(field_set *set, field_id field)
{
    set->words[field / 64] |= UINT64_C(1) << field % 64;
}

static inline field_set field_set_of(const field_id *fields, size_t count)
{
    field_set set = {0};
    for (size_t i = 0; i < count; i++)
        field_set_add(&set, fields[i]);
    return set;
}

static inline void field_set_remove(field_set *set, field_id field)
{
    set->words[field / 64] &= ~(UINT64_C(1) << field % 64);
}

/* One past its last field; 0 if it is empty. */
static inline field_id field_set_end(const field_set *set)
{
    for (size_t i = COUNT(set->words); i-- > 0;)
        if (set->words[i])
            return (field_id)(64 * (i + 1)) - (field_id)__builtin_clzll(set->words[i]);
    return 0;
}
