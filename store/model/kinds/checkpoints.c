#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LATEST),
                                      CHECKPOINT_FIELDS(FIELD_ROW)};

static const struct state states[] = {{"SAVED", RANK_ENDED}};

static void name_its_time(struct record *checkpoint, struct arena *arena)
{
    checkpoint->values[CHECKPOINT_TIME] = value_int(checkpoint->sort_time);
}

const struct kind checkpoint_kind = {
    .name = "checkpoints",
    .singular = "checkpoint",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .keeps = KEEP_NEWEST,
    .exports = EXPORT_WITH_PROGRESS,
    .uncounted = true,
    .owner = &run_kind,
    .owner_field = CHECKPOINT_RUN_ID,
    .version_field = CHECKPOINT_SOURCE,
    .metrics_field = CHECKPOINT_METRICS,
    .derive = name_its_time,
};
