#include "tests/support/events.h"

#include <inttypes.h>

#include "api/events/polled.h"
#include "store/base/encoding.h"

static json_t *payload(struct world *world, struct event_spec spec)
{
    const char *text = double_quoted(world, text_of(world, "{%s}", spec.more ? spec.more : ""));
    return strict_json(world, text, strlen(text));
}

static json_t *child(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_string(text));
}

static void set_id(json_t *object, const char *key, const char *hex)
{
    if (!hex)
        return;
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) base64 = {0};
    assert_true(hex_decode(&bytes, hex, strlen(hex)));
    base64_encode(&base64, bytes.data, bytes.size);
    set_text(object, key, buffer_text(&base64));
}

static void set_time(json_t *object, const char *key, int64_t seconds, int64_t unit)
{
    if (seconds)
        json_object_set_new(object, key,
                            json_sprintf("%lld", (long long)(time_at(seconds) / unit)));
}

static int append(const char *bytes, size_t size, void *out)
{
    buffer_append(out, bytes, size);
    return 0;
}

static const char *envelop(struct world *world, const char *type, json_t *data,
                           struct event_spec spec)
{
    json_auto_t *event = json_pack(
        "{ss ss sI sO}", "event_id", text_of(world, "%08x", ++world->event_count), "source_type",
        type, "timestamp", (json_int_t)EPOCH + spec.at, "event_data", data);
    set_text(event, "cluster", spec.cluster);
    SCOPED(buffer) line = {0};
    json_dump_callback(event, append, &line, JSON_COMPACT);
    return text_of(world, "%s\n", buffer_text(&line));
}

const char *actor_line(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_id(data, "actor_id", spec.id);
    set_text(data, "state", spec.state);
    set_text(data, "class_name", spec.name);
    set_id(data, "job_id", spec.job);
    set_id(data, "node_id", spec.node);
    return envelop(world, "EXPORT_ACTOR", data, spec);
}

const char *node_line(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_id(data, "node_id", spec.id);
    set_text(data, "state", spec.state);
    set_time(data, "start_time_ms", spec.start, MILLISECOND);
    set_time(data, "end_time_ms", spec.end, MILLISECOND);
    return envelop(world, "EXPORT_NODE", data, spec);
}

const char *driver_line(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_id(data, "job_id", spec.id);
    json_object_set_new(data, "is_dead", json_boolean(spec.end));
    set_time(data, "start_time", spec.start, MILLISECOND);
    set_time(data, "end_time", spec.end, MILLISECOND);
    if (spec.submission)
        set_text(child(child(data, "config"), "metadata"), "job_submission_id", spec.submission);
    return envelop(world, "EXPORT_DRIVER_JOB", data, spec);
}

const char *submission_line(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_text(data, "submission_job_id", spec.id);
    set_text(data, "status", spec.state);
    set_time(data, "start_time", spec.start, MILLISECOND);
    set_time(data, "end_time", spec.end, MILLISECOND);
    return envelop(world, "EXPORT_SUBMISSION_JOB", data, spec);
}

/* Ray keys a task's times by the number of each status. */
static const char *task_status_number(const char *name)
{
    static const struct pair numbers[] = {{"PENDING_ARGS_AVAIL", "1"},
                                          {"SUBMITTED_TO_WORKER", "5"},
                                          {"RUNNING", "8"},
                                          {"FINISHED", "11"},
                                          {"FAILED", "12"},
                                          {"GETTING_AND_PINNING_ARGS", "13"}};
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return numbers[i].value;
    return name;
}

const char *task_line(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_id(data, "task_id", spec.id);
    set_id(data, "job_id", spec.job);
    if (spec.name || spec.actor) {
        set_text(child(data, "task_info"), "func_or_class_name", spec.name);
        set_id(child(data, "task_info"), "actor_id", spec.actor);
    }
    json_t *updates = child(data, "state_updates");
    set_id(updates, "node_id", spec.node);
    if (spec.state)
        set_time(child(updates, "state_ts_ns"), task_status_number(spec.state), spec.at, 1);
    return envelop(world, "EXPORT_TASK", data, spec);
}

static json_t *train_payload(struct world *world, struct event_spec spec)
{
    json_t *data = payload(world, spec);
    set_text(data, "status", spec.state);
    set_time(data, "start_time_ns", spec.start, 1);
    set_time(data, "end_time_ns", spec.end, 1);
    return data;
}

const char *run_line(struct world *world, struct event_spec spec)
{
    json_t *data = train_payload(world, spec);
    set_text(data, "id", spec.id);
    set_text(data, "name", spec.name);
    set_id(data, "job_id", spec.job);
    set_id(data, "controller_actor_id", spec.actor);
    return envelop(world, "EXPORT_TRAIN_RUN", data, spec);
}

const char *attempt_line(struct world *world, struct event_spec spec)
{
    json_t *data = train_payload(world, spec);
    set_text(data, "attempt_id", spec.id);
    set_text(data, "run_id", spec.run);
    return envelop(world, "EXPORT_TRAIN_RUN_ATTEMPT", data, spec);
}

const struct reply *post_events(struct world *world, const char *lines)
{
    return request(world, "POST", "/api/v1/events?cluster=c1", bytes_of(lines));
}

const char *row_line(struct world *world, const char *list, int64_t at, int window,
                     const char *members)
{
    return double_quoted(world, text_of(world,
                                        "{'source_type': '" POLLED_TYPE "', 'list': '%s',"
                                        " 'timestamp_ns': %" PRId64 ", 'window_s': %d,"
                                        " 'event_data': {%s}}\n",
                                        list, time_at(at) - MILLISECOND, window, members));
}
