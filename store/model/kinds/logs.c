#include <inttypes.h>

#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST), LOG_FIELDS(FIELD_ROW)};

struct value log_submission_id(struct value file, struct arena *arena)
{
    static const char prefix[] = "job-driver-", suffix[] = ".log";
    const size_t around = strlen(prefix) + strlen(suffix);
    if (file.size <= around || file.size - around > MAX_ID_SIZE ||
        !text_starts_with(file.text, prefix) ||
        !text_equal(file.text + file.size - strlen(suffix), suffix))
        return value_null();
    return value_text_copy(arena, file.text + strlen(prefix), file.size - around);
}

static void name_its_submission(struct record *log, struct arena *arena)
{
    log->values[LOG_SUBMISSION_ID] = log_submission_id(log->values[LOG_FILE], arena);
}

const struct kind log_kind = {
    .name = "logs",
    .singular = "log",
    .fields = SLICE(fields),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_LOG,
    .exports = EXPORT_WITH_LOGS,
    .uncounted = true,
    .has_chunks = true,
    .job_field = LOG_JOB_ID,
    .submission_field = LOG_SUBMISSION_ID,
    .last_heard_field = LOG_LAST_WRITE_TIME,
    .derive = name_its_submission,
};

const char *log_id(const char *cluster, const char *place, const char *file, struct arena *arena)
{
    return arena_printf(arena, "%016" PRIx64,
                        hash_text(hash_text(hash_text(0, cluster), place), file));
}
