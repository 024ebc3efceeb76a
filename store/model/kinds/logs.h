/* One log file, or one stream that a trainer posts. Its text is in chunks: see store/chunks/. */
#pragma once

#include "store/model/record.h"

extern const struct kind log_kind;

// clang-format off
#define LOG_FIELDS(F) \
    F(LOG_FILE, "file", TYPE_TEXT, IS_BRIEF | IS_SEARCHED | IS_NAME) \
    F(LOG_SOURCE, "source", TYPE_TEXT, IS_BRIEF | IS_NAME) \
    F(LOG_STREAM, "stream", TYPE_TEXT, IS_NAME) \
    F(LOG_NODE_ID, "node_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(LOG_JOB_ID, "job_id", TYPE_HEX, IS_LINK) \
    F(LOG_RUN_ID, "run_id", TYPE_TEXT, IS_LINK) \
    F(LOG_ATTEMPT_ID, "attempt_id", TYPE_TEXT, IS_LINK) \
    F(LOG_WORLD_RANK, "world_rank", TYPE_INT, IS_BRIEF, MERGE_REPLACE) \
    F(LOG_ACTOR_ID, "actor_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(LOG_WORKER_ID, "worker_id", TYPE_HEX, IS_LINK | IS_ABRIDGED) \
    F(LOG_SUBMISSION_ID, "submission_id", TYPE_TEXT, IS_LINK | IS_DERIVED) \
    F(LOG_PID, "pid", TYPE_INT) \
    F(LOG_LAST_WRITE_TIME, "last_write_time", TYPE_TIME, 0, MERGE_GREATEST) \
    F(LOG_BOOKMARK, "bookmark", TYPE_TEXT, IS_NAME, MERGE_REPLACE) \
    F(LOG_SIZE, "size", TYPE_INT, IS_BRIEF | IS_DERIVED, MERGE_REPLACE) \
    F(LOG_LINE_COUNT, "line_count", TYPE_INT, IS_BRIEF | IS_DERIVED, MERGE_REPLACE) \
    F(LOG_DROPPED_BYTES, "dropped_bytes", TYPE_INT, IS_DERIVED, MERGE_REPLACE) \
    F(LOG_TEXT_BYTES, "text_bytes", TYPE_INT, IS_DERIVED, MERGE_REPLACE) \
    F(LOG_STORED_BYTES, "stored_bytes", TYPE_INT, IS_DERIVED, MERGE_REPLACE) \
    F(LOG_FIRST_LINE_TIME, "first_line_time", TYPE_INT, IS_DERIVED | IS_HIDDEN, MERGE_REPLACE) \
    F(LOG_LAST_LINE_TIME, "last_line_time", TYPE_INT, IS_DERIVED | IS_HIDDEN, MERGE_REPLACE) \
    F(LOG_PAIRED_LINES, "paired_lines", TYPE_INT, IS_DERIVED | IS_HIDDEN, MERGE_REPLACE) \
    F(LOG_SMALL_CHUNKS, "small_chunks", TYPE_INT, IS_DERIVED | IS_HIDDEN, MERGE_REPLACE) \
    F(LOG_ENDS_OPEN, "ends_open", TYPE_BOOL, IS_DERIVED | IS_HIDDEN, MERGE_REPLACE)
// clang-format on
FIELD_CONSTANTS(LOG);

/* Every feed must give one log the same id. `place` tells apart the files that several nodes have
 * under one name, and is "" for all others. */
const char *log_id(const char *cluster, const char *place, const char *file, struct arena *arena);

/* Null unless the file is a submitted driver's log. */
struct value log_submission_id(struct value file, struct arena *arena);
