#include "api/render/series.h"

#include <math.h>

#include "api/render/cells.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static struct jw *json_into(struct series_output *output, struct buffer *out)
{
    output->json.out = out;
    return &output->json;
}

void series_output_begin(struct series_output *output, struct buffer *out)
{
    if (output->is_csv) {
        buffer_puts(out, output->is_of_trials ? "trial_id" : "run_id,attempt_id");
        buffer_puts(out, ",name,step,time,value\r\n");
        return;
    }
    jw_begin_object(json_into(output, out));
    jw_begin_array(jw_key(&output->json, "items"));
}

void series_output_end(struct series_output *output, struct buffer *out)
{
    if (output->is_csv)
        return;
    jw_end_array(json_into(output, out));
    jw_end_object(&output->json);
}

void series_item_begin(struct series_output *output, const struct record *series,
                       struct buffer *out)
{
    if (output->is_csv)
        return;
    struct jw *json = json_into(output, out);
    jw_begin_object(json);
    jw_string(jw_key(json, "cluster"), record_cluster(series));
    jw_string(jw_key(json, "run_id"), record_text(series, SERIES_RUN_ID));
    jw_string(jw_key(json, "attempt_id"), record_text(series, SERIES_ATTEMPT_ID));
    jw_string(jw_key(json, "trial_id"), record_text(series, SERIES_TRIAL_ID));
    jw_string(jw_key(json, "name"), record_text(series, SERIES_NAME));
    jw_begin_array(jw_key(json, "points"));
}

void series_item_end(struct series_output *output, int64_t count, struct buffer *out)
{
    if (output->is_csv)
        return;
    struct jw *json = json_into(output, out);
    jw_end_array(json);
    jw_int(jw_key(json, "count"), count);
    jw_end_object(json);
}

static void put_value(struct buffer *out, double value, const char *quote)
{
    if (!isfinite(value))
        buffer_printf(out, "%s%s%s", quote,
                      isnan(value) ? "NaN" : (value > 0 ? "Infinity" : "-Infinity"), quote);
    else if (value == 0 && signbit(value))
        buffer_puts(out, "-0.0");
    else
        buffer_put_real(out, value);
}

static void write_rows(const struct record *series, struct points points, struct buffer *out)
{
    struct cell cells[] = {{record_text(series, SERIES_RUN_ID)},
                           {record_text(series, SERIES_ATTEMPT_ID)},
                           {record_text(series, SERIES_NAME)}};
    struct cell of_trial[] = {{record_text(series, SERIES_TRIAL_ID)}, cells[2]};
    SCOPED(buffer) start = {0};
    grid_write_csv(value_is_set(series->values[SERIES_TRIAL_ID])
                       ? &(struct grid){SLICE(of_trial), COUNT(of_trial)}
                       : &(struct grid){SLICE(cells), COUNT(cells)},
                   &start);
    start.size -= strlen("\r\n");
    for (size_t i = 0; i < points.count; i++) {
        buffer_append(out, start.data, start.size);
        buffer_put(out, ',');
        buffer_put_int(out, points.items[i].step);
        buffer_put(out, ',');
        time_put(out, points.items[i].time);
        buffer_put(out, ',');
        put_value(out, points.items[i].value, "");
        buffer_puts(out, "\r\n");
    }
}

void series_write_points(struct series_output *output, const struct record *series,
                         struct points points, struct buffer *out)
{
    if (output->is_csv) {
        write_rows(series, points, out);
        return;
    }
    struct jw *json = json_into(output, out);
    for (size_t i = 0; i < points.count; i++) {
        jw_begin_object(json);
        jw_int(jw_key(json, "step"), points.items[i].step);
        jw_time(jw_key(json, "time"), points.items[i].time);
        put_value(jw_raw(jw_key(json, "value")), points.items[i].value, "\"");
        jw_end_object(json);
    }
}
