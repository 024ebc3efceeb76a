/* Ray Data's list of a job's datasets. */
#include <inttypes.h>

#include "api/ray/columns.h"
#include "store/base/timestamp.h"

/* Apart, since a double cannot hold the nanoseconds. */
static void write_seconds(struct jw *out, struct value time)
{
    const int64_t whole = time.integer / SECOND;
    if (value_is_set(time))
        write_float(out, (double)whole + (double)(time.integer % SECOND) / (double)SECOND);
    else
        jw_null(out);
}

static void write_metrics(struct jw *out, const struct record *record, field_id field)
{
    static const struct {
        const char *name, *unanswered;
    } metrics[] = {
        {"ray_data_output_rows", "{\"max\":0}"},
        {"ray_data_spilled_bytes", "{\"max\":0}"},
        {"ray_data_current_bytes", "{\"value\":0,\"max\":0}"},
        {"ray_data_cpu_usage_cores", "{\"value\":0,\"max\":0}"},
        {"ray_data_gpu_usage_cores", "{\"value\":0,\"max\":0}"},
    };
    json_auto_t *known = parse_json_field(record, field);
    for (size_t i = 0; i < COUNT(metrics); i++) {
        const json_t *metric = json_member(known, metrics[i].name);
        jw_key(out, metrics[i].name);
        if (metric)
            jw_tree(out, metric);
        else
            buffer_puts(jw_raw(out), metrics[i].unanswered);
    }
}

static bool write_operator(struct ray *ray, const struct record *stage, struct error *err)
{
    static const struct ray_column columns[] = {
        {"name", OPERATOR_NAME},
        {"progress", OPERATOR_PROGRESS, OR_EMPTY},
        {"total", OPERATOR_TOTAL},
        {"total_rows", OPERATOR_TOTAL_ROWS},
        {"queued_blocks", OPERATOR_QUEUED_BLOCKS, OR_EMPTY},
        {"state", FIELD_STATUS, STATE},
    };
    const char *name = value_or(stage->values[OPERATOR_NAME], value_text("")).text;
    jw_begin_object(ray->out);
    jw_string(jw_key(ray->out, "operator"), arena_printf(ray->arena, "%s_%" PRId64, name,
                                                         stage->values[OPERATOR_POSITION].integer));
    if (!write_columns(ray, stage, SLICE(columns), true, err))
        return false;
    write_metrics(ray->out, stage, OPERATOR_METRICS);
    jw_end_object(ray->out);
    return true;
}

static bool write_dataset(struct ray *ray, const struct record *dataset, struct error *err)
{
    static const struct ray_column columns[] = {
        {"dataset", FIELD_ID},          {"job_id", DATASET_JOB_ID},
        {"state", FIELD_STATUS, STATE}, {"progress", DATASET_PROGRESS, OR_EMPTY},
        {"total", DATASET_TOTAL},       {"total_rows", DATASET_TOTAL_ROWS},
    };
    const struct value *values = dataset->values;
    jw_begin_object(ray->out);
    if (!write_columns(ray, dataset, SLICE(columns), true, err))
        return false;
    write_seconds(jw_key(ray->out, "start_time"), value_int(dataset->sort_time));
    write_seconds(jw_key(ray->out, "end_time"),
                  value_or(values[DATASET_LISTED_END_TIME], values[FIELD_END_TIME]));
    jw_begin_array(jw_key(ray->out, "operators"));
    if (!visit_all(ray, query_operators(dataset, ray->arena), write_operator, err))
        return false;
    jw_end_array(ray->out);
    write_metrics(ray->out, dataset, DATASET_METRICS);
    jw_end_object(ray->out);
    return true;
}

bool list_datasets(struct ray *ray, struct error *err)
{
    struct rest rest = {{ray_query(ray, &dataset_kind)}, 1, -1, write_dataset, "]}"};
    rest.queries->order = NEWEST_FIRST;
    query_where(rest.queries, DATASET_JOB_ID, value_text(ray->call->id), ray->arena);
    jw_begin_object(ray->out);
    jw_begin_array(jw_key(ray->out, "datasets"));
    return write_rest(ray, &rest, err);
}
