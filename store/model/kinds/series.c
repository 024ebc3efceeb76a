#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      SERIES_FIELDS(FIELD_ROW)};

const struct kind series_kind = {
    .name = "series",
    .singular = "series",
    .fields = SLICE(fields),
    .keeps = KEEP_MERGED,
    .exports = EXPORT_WITH_PROGRESS,
    .uncounted = true,
    .has_chunks = true,
    .owner = &run_kind,
    .owner_field = SERIES_RUN_ID,
    .other_owner = &trial_kind,
    .other_owner_field = SERIES_TRIAL_ID,
    .last_heard_field = SERIES_LAST_TIME,
};
