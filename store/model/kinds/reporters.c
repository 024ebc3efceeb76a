#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST),
                                      REPORTER_FIELDS(FIELD_ROW)};

const struct kind reporter_kind = {
    .name = "reporters",
    .singular = "reporter",
    .fields = SLICE(fields),
    .keeps = KEEP_MERGED,
    .exports = EXPORT_WITH_PROGRESS,
    .uncounted = true,
    .part_of = &series_kind,
    .owner = &run_kind,
    .owner_field = REPORTER_RUN_ID,
    .last_heard_field = REPORTER_LAST_TIME,
};
