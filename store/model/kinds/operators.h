/* One stage of a dataset. Its id is Ray's uuid, by which its tasks and its schema name it. Polls
 * and warnings give only its position, so until an event ties the two it has a provisional id; see
 * store/write/operator_ids.h. */
#pragma once

#include "store/model/kinds/datasets.h"

extern const struct kind operator_kind;

// clang-format off
#define OPERATOR_FIELDS(F) \
    F(OPERATOR_NAME, "name", TYPE_TEXT, IS_BRIEF | IS_SEARCHED) \
    F(OPERATOR_DATASET_ID, "dataset_id", TYPE_TEXT, IS_BRIEF | IS_LINK) \
    F(OPERATOR_JOB_ID, "job_id", TYPE_HEX, IS_LINK) \
    F(OPERATOR_POSITION, "position", TYPE_INT) \
    F(OPERATOR_STATUS_DETAIL, "status_detail", TYPE_TEXT, 0, MERGE_WITH_STATUS) \
    F(OPERATOR_INPUTS, "inputs", TYPE_JSON, 0, MERGE_REPLACE) \
    F(OPERATOR_SUB_STAGES, "sub_stages", TYPE_JSON) \
    F(OPERATOR_SCHEMA, "schema", TYPE_JSON) \
    F(OPERATOR_ARGS, "args", TYPE_JSON, IS_COMPRESSED) \
    DATA_FIGURE_FIELDS(F, OPERATOR) \
    F(OPERATOR_QUEUED_BLOCKS, "queued_blocks", TYPE_INT, 0, MERGE_REPLACE) \
    F(OPERATOR_HANGING_TIME, "hanging_time", TYPE_TIME, 0, MERGE_GREATEST) \
    F(OPERATOR_HANGING_MESSAGE, "hanging_message", TYPE_TEXT, IS_SEARCHED) \
    F(OPERATOR_HIGH_MEMORY_TIME, "high_memory_time", TYPE_TIME, 0, MERGE_GREATEST) \
    F(OPERATOR_HIGH_MEMORY_MESSAGE, "high_memory_message", TYPE_TEXT, IS_SEARCHED)
// clang-format on
FIELD_CONSTANTS(OPERATOR);

/* Gives a report its dataset, name, position and provisional id, from Ray's NAME_POSITION. */
bool operator_identify(struct report *report, struct value dataset_id, const char *tag,
                       struct arena *arena, struct error *err);

/* DATASET.POSITION; null unless the values have both. */
struct value operator_provisional_id(const struct value *values, struct arena *arena);
