/* GET /api/v1/insights/usage */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/json/json.h"
#include "api/query/parameters.h"
#include "api/render/record.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/amounts.h"
#include "store/model/kinds.h"
#include "store/model/live.h"

#define LABEL_PREFIX "label."

static const field_id summed[] = {FIELD_DURATION, RUN_RUNNING,          RUN_GPU_HOURS,
                                  RUN_CPU_HOURS,  RUN_FAILED_GPU_HOURS, RUN_FAILED_CPU_HOURS,
                                  RUN_LOST,       RUN_STALLED_TIME,     RUN_LOST_GPU_HOURS};

struct usage {
    const char *key; /* NULL for the runs that have none */
    struct tally runs;
    int64_t restarts;
    double sums[MAX_FIELDS];
    double seen_s;                  /* the duration of the runs whose transitions we saw */
    double progress_s, effective_s; /* of those whose progress we saw too, and their good part */
    struct amounts hours, failed_hours;
};

struct usages {
    const char *group_by;
    int64_t now;
    struct usage all;
    struct map by_key;
    struct arena *arena;
};

static const char *key_of(const struct record *run, const char *group_by, struct arena *arena)
{
    if (text_equal(group_by, "cluster") || text_equal(group_by, "name"))
        return record_text(run, text_equal(group_by, "name") ? RUN_NAME : FIELD_CLUSTER);
    if (text_equal(group_by, "day")) {
        SCOPED(buffer) time = {0};
        time_put(&time, run->sort_time);
        return arena_copy(arena, time.data, strlen("2026-01-31"));
    }
    struct error ignored;
    const struct value text = value_or(run->values[RUN_LABELS], value_text("{}"));
    json_auto_t *labels = json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored);
    const char *label = json_string_value(json_member(labels, group_by + strlen(LABEL_PREFIX)));
    return label ? arena_string(arena, label) : NULL;
}

static void add_to(struct usage *usage, const struct record *run, const struct usages *usages,
                   struct arena *scratch)
{
    const struct state *state = kind_state(&run_kind, record_text(run, FIELD_STATUS));
    usage->runs.total++;
    usage->runs.by_state[state ? (size_t)(state - run_kind.states) : run_kind.state_count]++;
    usage->restarts += run->values[RUN_RESTARTS].integer;
    for (size_t i = 0; i < COUNT(summed); i++)
        usage->sums[summed[i]] += record_value(run, summed[i], usages->now, scratch).real;
    if (value_is_set(run->values[RUN_RUNNING]))
        usage->seen_s += record_duration(run, usages->now).real;
    const struct value effective = record_value(run, RUN_EFFECTIVE_GOODPUT, usages->now, scratch);
    if (value_is_set(effective)) {
        usage->progress_s += record_duration(run, usages->now).real;
        usage->effective_s += record_duration(run, usages->now).real * effective.real;
    }
    amounts_add(&usage->hours, record_value(run, RUN_RESOURCE_HOURS, usages->now, scratch), 1,
                usages->arena);
    amounts_add(&usage->failed_hours, run->values[RUN_FAILED_RESOURCE_HOURS], 1, usages->arena);
}

static void add_run(void *context, const struct record *run, struct arena *scratch)
{
    struct usages *usages = context;
    const char *key = key_of(run, usages->group_by, scratch);
    struct map_entry *entry =
        map_entry(&usages->by_key, usages->arena, key ? key : "", key ? strlen(key) : 0);
    if (!entry->value) {
        struct usage *usage = entry->value = ARENA_NEW(usages->arena, struct usage, 1);
        usage->key = entry->key_size ? entry->key : NULL;
    }
    add_to(entry->value, run, usages, scratch);
    add_to(&usages->all, run, usages, scratch);
}

static void write_share(struct jw *out, double part, double whole)
{
    if (whole > 0)
        jw_real(out, MIN(part / whole, 1));
    else
        jw_null(out);
}

static void write_usage(struct jw *out, const struct usage *usage, struct arena *arena)
{
    render_tally(out, &run_kind, &usage->runs);
    jw_int(jw_key(out, "restarts"), usage->restarts);
    write_share(jw_key(out, "goodput"), usage->sums[RUN_RUNNING], usage->seen_s);
    write_share(jw_key(out, "effective_goodput"), usage->effective_s, usage->progress_s);
    for (size_t i = 0; i < COUNT(summed); i++)
        jw_real(jw_key(out, run_kind.fields[summed[i]].name), usage->sums[summed[i]]);
    buffer_puts(jw_raw(jw_key(out, "resource_hours")), amounts_as_json(&usage->hours, arena).text);
    buffer_puts(jw_raw(jw_key(out, "failed_resource_hours")),
                amounts_as_json(&usage->failed_hours, arena).text);
}

static int by_key(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return strcmp(a->key ? a->key : "", b->key ? b->key : "");
}

static int dearest_first(const void *left, const void *right)
{
    const double a = ((const struct usage *)left)->sums[RUN_GPU_HOURS];
    const double b = ((const struct usage *)right)->sums[RUN_GPU_HOURS];
    return a != b ? (a < b) - (a > b) : by_key(left, right);
}

static void write_usages(struct jw *out, const struct usages *usages)
{
    struct usage *sorted = ARENA_NEW(usages->arena, struct usage, usages->by_key.count);
    size_t count = 0;
    for (const struct map_entry *entry = usages->by_key.first; entry; entry = entry->next)
        sorted[count++] = *(struct usage *)entry->value;
    qsort(sorted, count, sizeof *sorted,
          text_equal(usages->group_by, "day") ? by_key : dearest_first);

    jw_begin_object(out);
    write_usage(out, &usages->all, usages->arena);
    jw_string(jw_key(out, "group_by"), usages->group_by);
    jw_begin_array(jw_key(out, "groups"));
    for (size_t i = 0; i < count; i++) {
        jw_begin_object(out);
        jw_string(jw_key(out, "key"), sorted[i].key);
        write_usage(out, &sorted[i], usages->arena);
        jw_end_object(out);
    }
    jw_end_array(out);
    jw_end_object(out);
}

bool group_usage(struct call *call, struct error *err)
{
    const char *given = call_parameter(call, "group_by");
    const char *group_by = given ? given : "cluster";
    const bool is_label =
        text_starts_with(group_by, LABEL_PREFIX) && group_by[strlen(LABEL_PREFIX)];
    if (!text_equal(group_by, "cluster") && !text_equal(group_by, "name") &&
        !text_equal(group_by, "day") && !is_label)
        return error_invalid(
            err, "group_by: expected cluster, name, day or label.KEY, not '%.100s'", group_by);
    struct query runs;
    if (!parse_conditions(call, &runs, err))
        return false;
    runs.order = NEWEST_FIRST;
    struct usages usages = {group_by, runs.now, .arena = &call->arena};
    if (!select_each(call->db, runs, add_run, &usages, err))
        return false;
    struct jw out = call_json(call);
    write_usages(&out, &usages);
    return true;
}
