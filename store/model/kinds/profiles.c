#include <inttypes.h>

#include "store/base/hash.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      PROFILE_FIELDS(FIELD_ROW)};

const struct kind profile_kind = {
    .name = "profiles",
    .singular = "profile",
    .fields = SLICE(fields),
    .keeps = KEEP_MERGED,
    .lifetime = LIVES_AS_TASK,
    .exports = EXPORT_WITH_HISTORY,
    .uncounted = true,
    .part_of = &task_kind,
    .owner = &task_kind,
    .stem_field = PROFILE_TASK_ID,
};

void profile_identify(struct report *report, int64_t first_span_time, struct arena *arena)
{
    struct value *values = report->values;
    const char *task = value_or(values[PROFILE_TASK_ID], value_text("")).text;
    values[FIELD_ID] = value_text(arena_printf(arena, "%s.%" PRId64 ".%016" PRIx64, task,
                                               values[PROFILE_ATTEMPT_NUMBER].integer,
                                               hash_text(0, values[PROFILE_EVENTS].text)));
    if (first_span_time > 0 && first_span_time < TIME_MAX)
        values[FIELD_START_TIME] = value_int(first_span_time);
}
