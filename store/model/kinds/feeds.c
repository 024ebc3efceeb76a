#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      FEED_FIELDS(FIELD_ROW)};

/* STOPPED is no end, since a collector that restarts is the same feed. */
static const struct state states[] = {
    {"ACTIVE", 0}, {"LOST", RANK_ENDED}, {"FAILING", 0}, {"STOPPED", 0}};

bool feed_is(const struct record *feed, const char *status)
{
    return value_equal(feed->values[FIELD_STATUS], value_text(status));
}

/* One that is LOST keeps the error that it fell silent with. */
static void drop_past_error(struct record *feed, struct arena *arena)
{
    if (!feed_is(feed, "FAILING") &&
        !value_equal(feed->values[FIELD_REPORTED_STATUS], value_text("FAILING")))
        feed->values[FEED_ERROR] = value_null();
}

const struct kind feed_kind = {
    .name = "feeds",
    .singular = "feed",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_CLUSTER,
    .ends_by_silence = true,
    .is_bookkeeping = true,
    .uncounted = true,
    .last_heard_field = FEED_LAST_HEARD_TIME,
    .derive = drop_past_error,
};
