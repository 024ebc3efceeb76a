/* Roughly which records a commit changed the status of: enough to leave most waiting clients
 * asleep. It may match what did not change, but never misses what did. */
#pragma once

#include "store/base/hash.h"
#include "store/model/kinds.h"

enum { CHANGE_MASK_ID_BITS = 1024 };

/* All zeroes is none. */
struct change_mask {
    kind_set kinds;
    uint64_t ids[CHANGE_MASK_ID_BITS / 64];
};

static inline void change_mask_add_kind(struct change_mask *mask, const struct kind *kind)
{
    mask->kinds |= kind_bit(kind);
}

static inline void change_mask_add_id(struct change_mask *mask, const struct kind *kind,
                                      const char *id)
{
    const uint64_t bit = hash_text(0, id) % CHANGE_MASK_ID_BITS;
    change_mask_add_kind(mask, kind);
    mask->ids[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void change_mask_add_record(struct change_mask *mask, const struct record *record)
{
    change_mask_add_id(mask, record->kind, record_id(record));
}

static inline void change_mask_add_everything(struct change_mask *mask)
{
    memset(mask, 0xFF, sizeof *mask);
}

static inline void change_mask_merge(struct change_mask *mask, const struct change_mask *more)
{
    mask->kinds |= more->kinds;
    for (size_t i = 0; i < COUNT(mask->ids); i++)
        mask->ids[i] |= more->ids[i];
}

/* An interest with no ids is in every record of its kinds. */
static inline bool change_mask_concerns(const struct change_mask *mask,
                                        const struct change_mask *interest)
{
    uint64_t wanted = 0, shared = 0;
    for (size_t i = 0; i < COUNT(mask->ids); i++) {
        wanted |= interest->ids[i];
        shared |= interest->ids[i] & mask->ids[i];
    }
    return mask->kinds & interest->kinds && (shared || !wanted);
}
