#include "api/events/polled.h"

#include "api/events/binding.h"
#include "api/events/polled_row.h"
#include "api/json/field_json.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* Ray writes some as floats, and "never" as the largest 64-bit number. */
static struct value read_time(const json_t *json, int64_t unit)
{
    int64_t count, time;
    const double real = json_real_value(json);
    if (!json_to_int(json, &count))
        count = real > 0 && real < 0x1p62 ? (int64_t)real : 0;
    return count && time_from_units(count, unit, &time) ? value_int(time) : value_null();
}

static bool is_unknown(const struct column *column, const struct field *field, struct value value)
{
    if (field->type == TYPE_HEX)
        return value_is_set(value) && strspn(value.text, "f") == value.size;
    if (column->flags & KEEPS_ZERO)
        return false;
    return field->type == TYPE_INT ? value.integer <= 0 : value.type == VALUE_TEXT && !value.size;
}

static bool read_column(const struct column *column, const json_t *row, struct report *report,
                        struct arena *arena, struct error *err)
{
    const struct field *field = &report->kind->fields[column->field];
    const json_t *json = json_member(row, column->name);
    struct value *value = &report->values[column->field];
    if (column->inner)
        json = json_member(json, column->inner);
    if (column->field == FIELD_STATUS)
        return status_read(report, json, arena, err);
    if (field->type == TYPE_TIME)
        *value = read_time(json, column->flags & IN_MILLISECONDS ? MILLISECOND : 1);
    else if (!field_read(field, json, value, arena, err))
        return false;
    if (is_unknown(column, field, *value))
        *value = value_null();
    return true;
}

bool polled_read(const struct polled *polled, const json_t *row, const struct kind *kind,
                 const struct column *columns, size_t count, struct report *report,
                 struct error *err)
{
    struct arena *arena = &polled->batch->arena;
    *report = report_new(kind, polled->cluster, NULL, polled->time, arena);
    if (kind->keeps == KEEP_HISTORY) {
        report->origin = ORIGIN_POLL;
        report->window = polled->window;
    }
    for (size_t i = 0; i < count; i++)
        if (!read_column(&columns[i], row, report, arena, err))
            return error_in_member(err, columns[i].name);
    return true;
}

bool polled_add(const struct polled *polled, struct report report, struct error *err)
{
    const struct value id = report.values[FIELD_ID];
    if (!id.size || id.size > MAX_ID_SIZE)
        return error_invalid(err, ": expected the %s's id, of 1 to %d bytes", report.kind->singular,
                             MAX_ID_SIZE);
    batch_add(polled->batch, report);
    return true;
}

static row_reader *find_reader(const char *list)
{
    static const struct {
        const char *list;
        row_reader *read;
    } readers[] = {
        {"jobs", read_job_row},
        {"actors", read_actor_row},
        {"actor_times", read_actor_times_row},
        {"nodes", read_node_row},
        {"hosts", read_host_row},
        {"tasks", read_task_row},
        {"placement_groups", read_placement_group_row},
        {"processes", read_process_row},
        {"process_figures", read_process_figures_row},
        {"objects", read_object_row},
        {"released_objects", read_released_object_row},
        {"runs", read_run_row},
        {"attempts", read_attempt_row},
        {"v1_runs", read_v1_run_row},
        {"datasets", read_dataset_row},
    };
    for (size_t i = 0; list && i < COUNT(readers); i++)
        if (text_equal(readers[i].list, list))
            return readers[i].read;
    return NULL;
}

bool polled_event_read(const json_t *event, const char *cluster, struct mapping *mapping,
                       struct batch *batch, struct error *err)
{
    row_reader *read = find_reader(json_string_value(json_member(event, "list")));
    const struct value time = read_time(json_member(event, "timestamp_ns"), 1);
    const json_t *row = json_member(event, "event_data");
    int64_t window;
    if (!json_to_int(json_member(event, "window_s"), &window) || window < 0 ||
        window > UNKNOWN_WINDOW)
        window = UNKNOWN_WINDOW;
    if (!read || !value_is_set(time) || !json_is_object(row))
        return error_invalid(err,
                             "a polled row needs a list that we know, timestamp_ns and event_data");
    const struct polled polled = {row, cluster, time.integer, (uint32_t)window, mapping, batch};
    return read(&polled, err) || error_in_member(err, "event_data");
}
