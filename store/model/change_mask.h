/* Roughly which records a commit changed the status of: enough to leave most waiting clients
 * asleep. It may match what did not change, but never misses what did. */
#pragma once

#include "store/base/hash.h"
#include "store/model/kinds.h"

enum { NEWS_ID_BITS = 1024 };

/* All zeroes is none. */
struct news {
    uint32_t kinds; /* a bit for each of all_kinds */
    uint64_t ids[NEWS_ID_BITS / 64];
};

static inline void news_add_kind(struct news *news, const struct kind *kind)
{
    news->kinds |= UINT32_C(1) << kind_index(kind);
}

static inline void news_add_id(struct news *news, const struct kind *kind, const char *id)
{
    const uint64_t bit = hash_text(0, id) % NEWS_ID_BITS;
    news_add_kind(news, kind);
    news->ids[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void news_add_record(struct news *news, const struct record *record)
{
    news_add_id(news, record->kind, record_id(record));
}

static inline void news_add_everything(struct news *news)
{
    memset(news, 0xFF, sizeof *news);
}

static inline void news_merge(struct news *news, const struct news *more)
{
    news->kinds |= more->kinds;
    for (size_t i = 0; i < COUNT(news->ids); i++)
        news->ids[i] |= more->ids[i];
}

/* An interest with no ids is in every record of its kinds. */
static inline bool news_concerns(const struct news *news, const struct news *interest)
{
    uint64_t wanted = 0, shared = 0;
    for (size_t i = 0; i < COUNT(news->ids); i++) {
        wanted |= interest->ids[i];
        shared |= interest->ids[i] & news->ids[i];
    }
    return news->kinds & interest->kinds && (shared || !wanted);
}
