#include <inttypes.h>

#include "store/base/text.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      OPERATOR_FIELDS(FIELD_ROW)};

static const struct state states[] = {DATA_STATES};

static const struct rule rules[] = {
    CLUSTER_RULES("FAILED", "Operator failed"),
    {"dataset_ended", &dataset_kind, OPERATOR_DATASET_ID},
};

const struct kind operator_kind = {
    .name = "operators",
    .singular = "operator",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .ordered_by_rank = true,
    .has_status_index = true,
    .owner = &dataset_kind,
    .owner_field = OPERATOR_DATASET_ID,
    .job_field = OPERATOR_JOB_ID,
    .detail_field = OPERATOR_STATUS_DETAIL,
};

bool operator_identify(struct report *report, struct value dataset_id, const char *tag,
                       struct arena *arena, struct error *err)
{
    struct value *values = report->values;
    const char *end = strrchr(tag, '_');
    int64_t position;
    if (!end || !text_to_int(end + 1, &position) || position < 0)
        return error_invalid(err, ": expected a name and a position, such as Input_0");
    values[OPERATOR_DATASET_ID] = dataset_id;
    values[OPERATOR_NAME] = value_text_copy(arena, tag, (size_t)(end - tag));
    values[OPERATOR_POSITION] = value_int(position);
    values[FIELD_ID] = operator_provisional_id(values, arena);
    return true;
}

struct value operator_provisional_id(const struct value *values, struct arena *arena)
{
    if (!values[OPERATOR_DATASET_ID].size || !value_is_set(values[OPERATOR_POSITION]))
        return value_null();
    return value_text(arena_printf(arena, "%s.%" PRId64, values[OPERATOR_DATASET_ID].text,
                                   values[OPERATOR_POSITION].integer));
}
