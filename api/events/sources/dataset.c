/* Ray Data's events. They are only read: an export has datasets and operators as records of ours.
 */
#include "api/events/source.h"
#include "api/json/field_json.h"
#include "store/base/map.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static const struct binding dataset_bindings[] = {
    {FIELD_ID, {"dataset_id"}},
    {FIELD_STATUS, {"state"}},
    {DATASET_CONTEXT, {"data_context"}},
    {DATASET_PANELS, {"operator_panels"}},
};

static const struct binding operator_bindings[] = {
    {FIELD_STATUS, {"state"}},
    {OPERATOR_SUB_STAGES, {"sub_stages"}},
    {OPERATOR_ARGS, {"args"}},
};

static bool read_time(const char *name, double seconds, struct value *time, struct error *err)
{
    int64_t nanoseconds;
    if (!time_from_seconds(seconds, &nanoseconds))
        return error_invalid(err, "%s: %g is not a time in seconds since 1970", name, seconds);
    *time = nanoseconds ? value_int(nanoseconds) : value_null();
    return true;
}

/* Each event restates every state. With the time at which a state began, and no event's number, a
 * restatement is a mere repeat. */
static void date_by_state(struct report *report, struct value registered, struct value started)
{
    const struct value began = state_is_end(report->state) ? report->values[FIELD_END_TIME]
                               : report->state && report->state->rank ? started
                                                                      : registered;
    report->time = value_or(began, value_int(report->time)).integer;
    report->event = 0;
}

static struct value list_inputs(const Runledger__Operator *stage, const struct map *ids,
                                struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_array(&out);
    for (size_t i = 0; i < stage->n_input_dependencies; i++) {
        const char *tag = stage->input_dependencies[i];
        const struct map_entry *input = map_find(ids, tag, strlen(tag));
        if (input)
            jw_string(&out, input->value);
    }
    jw_end_array(&out);
    return value_text_copy(arena, text.data, text.size);
}

static bool read_operator(struct reading *reading, const Runledger__Operator *stage,
                          struct report *report, struct error *err)
{
    struct arena *arena = &reading->batch->arena;
    const struct value *dataset = reading->report.values;
    *report =
        report_new(&operator_kind, dataset[FIELD_CLUSTER].text, NULL, reading->report.time, arena);
    struct value *values = report->values;
    if (!operator_identify(report, dataset[FIELD_ID], stage->id, arena, err))
        return error_in_member(err, "id");
    if (*stage->uuid)
        values[FIELD_ID] = value_text(arena_string(arena, stage->uuid));
    values[OPERATOR_JOB_ID] = dataset[DATASET_JOB_ID];
    if (!read_time("execution_start_time", stage->execution_start_time, &values[FIELD_START_TIME],
                   err) ||
        !read_time("execution_end_time", stage->execution_end_time, &values[FIELD_END_TIME], err) ||
        !bindings_read((struct bindings){SLICE(operator_bindings)}, &stage->base, report,
                       reading->mapping, arena, err))
        return false;
    date_by_state(report, dataset[FIELD_START_TIME], values[FIELD_START_TIME]);
    return true;
}

static bool read_operators(struct reading *reading, const Runledger__Topology *topology,
                           struct error *err)
{
    struct arena *scratch = reading->mapping->arena;
    struct report *reports = ARENA_NEW(scratch, struct report, topology->n_operators);
    struct map ids = {0};
    for (size_t i = 0; i < topology->n_operators; i++) {
        const Runledger__Operator *stage = topology->operators[i];
        if (!read_operator(reading, stage, &reports[i], err))
            return error_in_item(err, i) || error_in_member(err, "operators");
        map_entry(&ids, scratch, stage->id, strlen(stage->id))->value =
            (char *)reports[i].values[FIELD_ID].text;
    }
    for (size_t i = 0; i < topology->n_operators; i++) {
        reports[i].values[OPERATOR_INPUTS] =
            list_inputs(topology->operators[i], &ids, &reading->batch->arena);
        batch_add(reading->batch, reports[i]);
    }
    return true;
}

static bool read_dataset(struct reading *reading, struct error *err)
{
    const Runledger__ExportDatasetMetadata *dataset = reading->payload;
    struct value *values = reading->report.values;
    json_auto_t *job = *dataset->job_id ? json_string(dataset->job_id) : NULL;
    if (!field_read(&dataset_kind.fields[DATASET_JOB_ID], job, &values[DATASET_JOB_ID],
                    &reading->batch->arena, err))
        return error_in_member(err, "job_id");
    if (!read_time("start_time", dataset->start_time, &values[FIELD_START_TIME], err) ||
        !read_time("execution_start_time", dataset->execution_start_time,
                   &values[DATASET_EXECUTION_START_TIME], err) ||
        !read_time("execution_end_time", dataset->execution_end_time, &values[FIELD_END_TIME], err))
        return false;
    if (dataset->topology && !read_operators(reading, dataset->topology, err))
        return error_in_member(err, "topology");
    date_by_state(&reading->report, values[FIELD_START_TIME], values[DATASET_EXECUTION_START_TIME]);
    return true;
}

const struct source dataset_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_DATASET_METADATA,
    "dataset_metadata",
    &dataset_kind,
    {SLICE(dataset_bindings)},
    read_dataset,
};

static const struct binding warning_bindings[] = {{OPERATOR_DATASET_ID, {"dataset_id"}}};

static bool read_warning(struct reading *reading, struct error *err)
{
    static const struct {
        field_id time, message;
    } fields[] = {
        [RUNLEDGER__EXPORT_DATASET_OPERATOR_EVENT_DATA__TYPE__ISSUE_DETECTION_HANGING] =
            {OPERATOR_HANGING_TIME, OPERATOR_HANGING_MESSAGE},
        [RUNLEDGER__EXPORT_DATASET_OPERATOR_EVENT_DATA__TYPE__ISSUE_DETECTION_HIGH_MEMORY] =
            {OPERATOR_HIGH_MEMORY_TIME, OPERATOR_HIGH_MEMORY_MESSAGE},
    };
    const Runledger__ExportDatasetOperatorEventData *warning = reading->payload;
    struct arena *arena = &reading->batch->arena;
    struct report *report = &reading->report;
    const size_t type = (size_t)warning->event_type;
    struct value time;
    if (type >= COUNT(fields) || !fields[type].time)
        return error_invalid(err, "event_type: expected ISSUE_DETECTION_HANGING or "
                                  "ISSUE_DETECTION_HIGH_MEMORY");
    if (!*warning->dataset_id)
        return error_invalid(err, "dataset_id: missing");
    if (!operator_identify(report, report->values[OPERATOR_DATASET_ID], warning->operator_id, arena,
                           err))
        return error_in_member(err, "operator_id");
    if (!read_time("event_time", warning->event_time, &time, err))
        return false;
    report->time = value_or(time, value_int(report->time)).integer;
    report->values[fields[type].time] = value_int(report->time);
    report->values[fields[type].message] = value_text(arena_string(arena, warning->message));
    return true;
}

const struct source operator_warning_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_DATASET_OPERATOR_EVENT,
    "dataset_operator_event_data",
    &operator_kind,
    {SLICE(warning_bindings)},
    read_warning,
};

static const struct binding schema_bindings[] = {
    {FIELD_ID, {"operator_uuid"}},
    {OPERATOR_SCHEMA, {"schema_fields"}},
};

const struct source operator_schema_source = {
    RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__EXPORT_DATASET_OPERATOR_SCHEMA,
    "dataset_operator_schema",
    &operator_kind,
    {SLICE(schema_bindings)},
};
