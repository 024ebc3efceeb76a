#include <inttypes.h>

#include "store/base/hash.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LEAST), LOG_FIELDS(FIELD_ROW)};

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
    .last_heard_field = LOG_LAST_WRITE_TIME,
};

const char *log_id(const char *cluster, const char *place, const char *file, struct arena *arena)
{
    return arena_printf(arena, "%016" PRIx64,
                        hash_text(hash_text(hash_text(0, cluster), place), file));
}
