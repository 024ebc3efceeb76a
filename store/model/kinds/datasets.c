#include "store/base/text.h"
#include "store/model/diagnosis/dataset_failure.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

#define LOG_PREFIX "ray-data/ray-data-"
#define LOG_SUFFIX ".log"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LATEST),
                                      DATASET_FIELDS(FIELD_ROW)};

static const struct state states[] = {DATA_STATES};

static const struct rule rules[] = {
    CLUSTER_RULES("FAILED", "Dataset failed"),
    {"job_ended", &driver_kind, DATASET_JOB_ID, "FAILED", "Dataset failed because its job ended."},
};

/* An id is NAME_NUMBER_EXECUTION, and the name may have underscores of its own. */
static struct value name_in(struct value id, struct arena *arena)
{
    const char *last = memrchr(id.text, '_', id.size);
    const char *end = last ? memrchr(id.text, '_', (size_t)(last - id.text)) : NULL;
    return end ? value_text_copy(arena, id.text, (size_t)(end - id.text)) : id;
}

static void derive(struct record *dataset, struct arena *arena)
{
    static const struct value nothing[DATASET_FIELD_COUNT];
    struct value *values = dataset->values;
    values[DATASET_NAME] = name_in(values[FIELD_ID], arena);
    diagnosed_copy(&dataset_kind, values, nothing);
    failure_of_dataset(dataset, &values[DATASET_FAILURE], arena);
    diagnosed_keep(dataset, values);
}

const struct kind dataset_kind = {
    .name = "datasets",
    .singular = "dataset",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .ordered_by_rank = true,
    .has_status_index = true,
    .job_field = DATASET_JOB_ID,
    .group_field = DATASET_NAME,
    .detail_field = DATASET_STATUS_DETAIL,
    .failure_field = DATASET_FAILURE,
    .diagnosis_field = DATASET_FAILURE_CATEGORY,
    .derive = derive,
};

const char *dataset_log_file(const char *id, struct arena *arena)
{
    return arena_printf(arena, LOG_PREFIX "%s" LOG_SUFFIX, id);
}

struct value dataset_of_log_file(struct value file, struct arena *arena)
{
    const size_t around = strlen(LOG_PREFIX LOG_SUFFIX);
    return file.size > around && text_starts_with(file.text, LOG_PREFIX)
               ? value_text_copy(arena, file.text + strlen(LOG_PREFIX), file.size - around)
               : value_null();
}
