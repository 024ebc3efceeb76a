/* Rows of Ray's list of a job's datasets. */
#include "api/events/polled_row.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

#define ZERO .flags = KEEPS_ZERO

static struct value read_seconds(const json_t *row, const char *key)
{
    int64_t time;
    return time_from_seconds(json_number_value(json_member(row, key)), &time) && time
               ? value_int(time)
               : value_null();
}

/* Ray passes on the strings that Prometheus gave it. A bare 0 stands for no answer. */
static struct value read_peak(const json_t *row, const char *metric)
{
    const char *text = json_string_value(json_member(json_member(row, metric), "max"));
    double number;
    return text && text_to_real(text, &number) && number >= 0 && number < 0x1p62
               ? value_int((int64_t)number)
               : value_null();
}

static void read_metrics(const json_t *row, struct value *figures, struct arena *arena)
{
    json_auto_t *metrics = json_object();
    const char *name;
    json_t *metric;
    json_object_foreach ((json_t *)row, name, metric)
        if (json_is_string(json_member(metric, "max")))
            json_object_set(metrics, name, metric);
    if (json_object_size(metrics))
        figures[FIGURE_METRICS] = json_to_text(metrics, arena);
    figures[FIGURE_OUTPUT_ROWS] = read_peak(row, "ray_data_output_rows");
    figures[FIGURE_SPILLED_BYTES] = read_peak(row, "ray_data_spilled_bytes");
    figures[FIGURE_PEAK_BYTES] = read_peak(row, "ray_data_current_bytes");
}

static bool read_operator(const struct polled *polled, const json_t *row,
                          const struct report *dataset, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_STATUS, "state"},
        {OPERATOR_PROGRESS, "progress", ZERO},
        {OPERATOR_TOTAL, "total", ZERO},
        {OPERATOR_TOTAL_ROWS, "total_rows", ZERO},
        {OPERATOR_QUEUED_BLOCKS, "queued_blocks", ZERO},
    };
    struct arena *arena = &polled->batch->arena;
    const char *tag = json_string_value(json_member(row, "operator"));
    struct report report;
    if (!polled_read(polled, row, &operator_kind, SLICE(columns), &report, err))
        return false;
    if (!operator_identify(&report, dataset->values[FIELD_ID], tag ? tag : "", arena, err))
        return error_in_member(err, "operator");
    report.values[OPERATOR_JOB_ID] = dataset->values[DATASET_JOB_ID];
    read_metrics(row, &report.values[OPERATOR_PROGRESS], arena);
    return polled_add(polled, report, err);
}

bool read_dataset_row(const struct polled *polled, struct error *err)
{
    static const struct column columns[] = {
        {FIELD_ID, "dataset"},          {FIELD_STATUS, "state"},
        {DATASET_JOB_ID, "job_id"},     {DATASET_PROGRESS, "progress", ZERO},
        {DATASET_TOTAL, "total", ZERO}, {DATASET_TOTAL_ROWS, "total_rows", ZERO},
    };
    struct report dataset;
    if (!polled_read(polled, polled->row, &dataset_kind, SLICE(columns), &dataset, err))
        return false;
    struct value *values = dataset.values;
    values[FIELD_START_TIME] = read_seconds(polled->row, "start_time");
    /* The list's end is by the executor's clock, and the event's by that of the one it told. */
    values[FIELD_END_TIME] = values[DATASET_LISTED_END_TIME] =
        read_seconds(polled->row, "end_time");
    read_metrics(polled->row, &values[DATASET_PROGRESS], &polled->batch->arena);
    if (!polled_add(polled, dataset, err))
        return false;
    const json_t *operators = json_member(polled->row, "operators");
    for (size_t i = 0; i < json_array_size(operators); i++)
        if (!read_operator(polled, json_array_get(operators, i), &dataset, err))
            return error_in_item(err, i) || error_in_member(err, "operators");
    return true;
}
