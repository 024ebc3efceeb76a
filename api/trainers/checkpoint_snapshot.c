#include "api/trainers/checkpoint_snapshot.h"

#include <math.h>

#include "api/events/document.h"
#include "api/json/json.h"
#include "store/base/text.h"
#include "store/model/progress/reporter.h"

static bool read_number(const json_t *json, double *value)
{
    const char *text = json_string_value(json);
    if (text) {
        *value = text_equal(text, "NaN") ? NAN : *text == '-' ? -INFINITY : INFINITY;
        return text_equal(text, "NaN") || text_equal(text + (*text == '-'), "Infinity");
    }
    *value = json_is_true(json) ? 1 : json_number_value(json);
    return json_is_number(json) || json_is_boolean(json);
}

static void read_metrics(json_t *object, int depth, struct buffer *name, struct metrics *metrics,
                         struct arena *arena)
{
    const size_t outer_size = name->size;
    const char *key;
    json_t *member;
    json_object_foreach (object, key, member) {
        double value;
        buffer_printf(name, "%s%s", outer_size ? "/" : "", key);
        if (read_number(member, &value))
            metrics_add(metrics, name, value, arena);
        else if (depth < MAX_METRIC_DEPTH)
            read_metrics(member, depth + 1, name, metrics, arena);
        name->size = outer_size;
    }
}

/* As in checkpoint_2026-01-31_09-30-00.123456. */
static int64_t time_in_name(const char *folder)
{
    const int64_t time = text_starts_with(folder, "checkpoint_")
                             ? time_in_file_name(folder + strlen("checkpoint_"))
                             : 0;
    const char *dot = strrchr(folder, '.');
    int64_t microseconds;
    const bool has_fraction = time && dot && text_to_int(dot + 1, &microseconds) &&
                              microseconds >= 0 && microseconds < 1000000;
    return has_fraction ? time + microseconds * 1000 : time;
}

static const char *folder_of(const json_t *result)
{
    return json_member_text(result, "checkpoint_dir_name");
}

/* An index counts from 0, and a report's number from 1. Older Ray has no index. */
static struct kept_checkpoint read_result(const json_t *result, const json_t *index,
                                          struct arena *arena)
{
    const char *folder = folder_of(result);
    struct kept_checkpoint kept = {arena_string(arena, folder), .named_time = time_in_name(folder)};
    SCOPED(buffer) name = {0};
    read_metrics(json_member(result, "metrics"), 1, &name, &kept.metrics, arena);
    const int64_t position = json_is_integer(index) ? json_integer_value(index) : -1;
    kept.step =
        metrics_step(&kept.metrics, position >= 0 && position < INT32_MAX ? position + 1 : NO_STEP);
    return kept;
}

bool checkpoint_snapshot_read(struct stream *contents, struct checkpoint_snapshot *snapshot,
                              struct arena *arena, struct error *err)
{
    *snapshot = (struct checkpoint_snapshot){0};
    json_auto_t *state = document_parse(contents, err);
    if (!state)
        return false;
    const json_t *results = json_member(state, "checkpoint_results");
    const json_t *latest = json_member(state, "latest_checkpoint_result"), *latest_index = NULL;
    if (!json_is_array(results))
        return error_invalid(err, "checkpoint_results: expected an array, as Ray Train writes");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const json_t *index = json_array_get(json_member(state, "checkpoint_report_indices"), i);
        if (!*folder_of(result))
            return error_invalid(err,
                                 "checkpoint_results[%zu].checkpoint_dir_name: expected a name", i);
        if (text_equal(folder_of(result), folder_of(latest)))
            latest_index = index;
        else
            ARENA_PUSH(arena, snapshot->items, snapshot->count) = read_result(result, index, arena);
    }
    if (*folder_of(latest))
        ARENA_PUSH(arena, snapshot->items, snapshot->count) =
            read_result(latest, latest_index, arena);
    return true;
}
