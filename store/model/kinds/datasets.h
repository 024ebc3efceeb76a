/* One execution of a Ray Data pipeline. Each epoch of training is another. */
#pragma once

#include "store/model/diagnosed.h"

extern const struct kind dataset_kind;

// clang-format off
/* What only a poll brings, of a dataset or an operator. A poll that an event has overtaken still has
 * the newest of these, hence their merges. */
#define DATA_FIGURE_FIELDS(F, KIND) \
    F(KIND##_PROGRESS, "progress", TYPE_INT, 0, MERGE_REPLACE) \
    F(KIND##_TOTAL, "total", TYPE_INT, 0, MERGE_REPLACE) \
    F(KIND##_TOTAL_ROWS, "total_rows", TYPE_INT, IS_BRIEF, MERGE_REPLACE) \
    F(KIND##_OUTPUT_ROWS, "output_rows", TYPE_INT, 0, MERGE_GREATEST) \
    F(KIND##_SPILLED_BYTES, "spilled_bytes", TYPE_INT, 0, MERGE_GREATEST) \
    F(KIND##_PEAK_BYTES, "peak_bytes", TYPE_INT, 0, MERGE_GREATEST) \
    F(KIND##_METRICS, "metrics", TYPE_JSON, 0, MERGE_REPLACE)

#define DATASET_FIELDS(F) \
    F(DATASET_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME | IS_DERIVED) \
    F(DATASET_JOB_ID, "job_id", TYPE_HEX, IS_BRIEF | IS_LINK) \
    F(DATASET_STATUS_DETAIL, "status_detail", TYPE_TEXT, IS_SEARCHED, MERGE_WITH_STATUS) \
    F(DATASET_EXECUTION_START_TIME, "execution_start_time", TYPE_TIME) \
    F(DATASET_LISTED_END_TIME, "listed_end_time", TYPE_TIME, IS_HIDDEN, MERGE_REPLACE) \
    DATA_FIGURE_FIELDS(F, DATASET) \
    F(DATASET_CONTEXT, "data_context", TYPE_JSON, IS_COMPRESSED) \
    F(DATASET_PANELS, "operator_panels", TYPE_JSON, IS_COMPRESSED) \
    F(DATASET_FAILURE, "failure", TYPE_JSON, IS_DERIVED) \
    F(DATASET_FAILURE_CAUSE, "failure_cause", TYPE_TEXT, IS_DERIVED) \
    F(DATASET_FAILURE_SIGNATURE, "failure_signature", TYPE_TEXT, IS_DERIVED) \
    DIAGNOSIS_FIELDS(F, DATASET)

#define DATA_STATES {"PENDING", 0}, {"RUNNING", 1}, {"FINISHED", RANK_ENDED}, {"FAILED", RANK_ENDED}
// clang-format on
FIELD_CONSTANTS(DATASET);

/* From a kind's field "progress" on. */
enum {
    FIGURE_PROGRESS,
    FIGURE_TOTAL,
    FIGURE_TOTAL_ROWS,
    FIGURE_OUTPUT_ROWS,
    FIGURE_SPILLED_BYTES,
    FIGURE_PEAK_BYTES,
    FIGURE_METRICS,
};

/* Ray Data writes a log for each dataset. Each of these gives the one from the other; the second,
 * null for any other file. */
const char *dataset_log_file(const char *id, struct arena *arena);
struct value dataset_of_log_file(struct value file, struct arena *arena);
