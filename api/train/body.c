#include "api/train/body.h"

#include <stdlib.h>
#include <strings.h>

#include "api/events/framer.h"
#include "api/json/field_json.h"
#include "api/train/settings.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

/* These leave room for what an export adds to make an event of a body. */
enum { MAX_BODY_SIZE = 32 << 20, MAX_BODY_DEPTH = JSON_MAX_DEPTH - 4, MAX_GIVEN_ID_SIZE = 256 };

struct parser {
    struct train_body *body;
    struct report *report; /* the one that the object being read is about */
    struct arena *arena;
};

struct key {
    const char *name;
    field_id field;
    shape *check; /* optional */

    /* Optional: reads it, in place of field_read(). */
    bool (*read)(struct parser *parser, const struct key *key, const json_t *json,
                 struct error *err);
};

static bool read_field(struct parser *parser, const struct key *key, const json_t *json,
                       struct error *err)
{
    struct value *value = &parser->report->values[key->field];
    if (!field_read(&parser->report->kind->fields[key->field], json, value, parser->arena, err))
        return false;
    *value = value_or(*value, value_text("")); /* an empty id, for settle_empties() to judge */
    return true;
}

static bool is_unknown(const struct key *keys, size_t count, struct error *err)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0; i < count; i++)
        buffer_put_listed(&names, keys[i].name);
    return error_invalid(err, ": unknown field; the fields here are %s", buffer_text(&names));
}

static bool read_member(struct parser *parser, const struct key *keys, size_t count,
                        const char *name, const json_t *json, struct error *err)
{
    for (const struct key *key = keys; key < keys + count; key++)
        if (text_equal(key->name, name))
            return json_is_null(json) ||
                   ((!key->check || key->check(json, err)) &&
                    (key->read ? key->read : read_field)(parser, key, json, err));
    return is_unknown(keys, count, err);
}

static bool read_object(struct parser *parser, const struct key *keys, size_t count,
                        const json_t *object, struct error *err)
{
    const char *name;
    json_t *json;
    json_object_foreach ((json_t *)object, name, json)
        if (!read_member(parser, keys, count, name, json, err))
            return error_in_member(err, name);
    return is_object(object, err);
}

static bool is_id(const json_t *json, struct error *err)
{
    const size_t size = json_string_length(json);
    return (size && size <= MAX_GIVEN_ID_SIZE) ||
           json_mismatch(json, "a string of 1 to 256 bytes", err);
}

static bool is_seconds(const json_t *json, struct error *err)
{
    const double seconds = json_number_value(json);
    return (json_is_number(json) && seconds >= 0 && seconds <= 1e9) ||
           json_mismatch(json, "seconds from 0 to 1000000000", err);
}

static bool is_strings(const json_t *json, struct error *err)
{
    return is_map_of(is_string, json, err);
}

static bool is_resources(const json_t *json, struct error *err)
{
    return is_map_of(is_number, json, err);
}

static bool is_bundles(const json_t *json, struct error *err)
{
    return is_list_of(is_resources, json, err);
}

static bool is_gpu_ids(const json_t *json, struct error *err)
{
    return is_list_of(is_int32, json, err);
}

static bool is_dataset(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {
        {"name", is_string}, {"dataset_name", is_string}, {"dataset_uuid", is_string}};
    return has_members(SLICE(members), json, err) &&
           (json_member(json, "name") || error_invalid(err, "name: missing"));
}

static bool is_datasets(const json_t *json, struct error *err)
{
    return is_list_of(is_dataset, json, err);
}

static bool read_status(struct parser *parser, const struct key *key, const json_t *json,
                        struct error *err)
{
    struct report *report = parser->report;
    parser->body->has_native_keys |= report->kind != &worker_kind;
    return state_read(report->kind, json, &report->state, parser->arena, err);
}

static bool read_time(struct parser *parser, const struct key *key, const json_t *json,
                      struct error *err)
{
    parser->body->has_native_keys = true;
    return read_field(parser, key, json, err);
}

static bool read_v1_status(struct parser *parser, const struct key *key, const json_t *json,
                           struct error *err)
{
    static const char *const names[] = {"STARTED", "RUNNING", "FINISHED", "ERRORED", "ABORTED"};
    parser->body->has_v1_keys = true;
    for (size_t i = 0; json_is_string(json) && i < COUNT(names); i++) {
        if (strcasecmp(names[i], json_string_value(json)) == 0) {
            parser->report->state = kind_state(&run_kind, i ? names[i] : "INITIALIZING");
            return true;
        }
    }
    return json_mismatch(json, "one of STARTED, RUNNING, FINISHED, ERRORED, ABORTED", err);
}

static bool read_v1_time(struct parser *parser, const struct key *key, const json_t *json,
                         struct error *err)
{
    int64_t milliseconds, time;
    parser->body->has_v1_keys = true;
    if (!json_to_int(json, &milliseconds) || !time_from_units(milliseconds, MILLISECOND, &time))
        return json_mismatch(json, "whole milliseconds since 1970", err);
    parser->report->values[key->field] = time ? value_int(time) : value_null();
    return true;
}

static bool read_bundles(struct parser *parser, const struct key *key, const json_t *json,
                         struct error *err)
{
    parser->body->has_attempt = true;
    parser->body->attempt.values[ATTEMPT_RESOURCES] = json_to_text(json, parser->arena);
    return true;
}

static bool read_graceful(struct parser *parser, const struct key *key, const json_t *json,
                          struct error *err)
{
    parser->body->graceful = json_is_true(json);
    return true;
}

static const struct key worker_keys[] = {
    {"world_rank", WORKER_WORLD_RANK, is_int32},
    {"local_rank", WORKER_LOCAL_RANK, is_int32},
    {"node_rank", WORKER_NODE_RANK, is_int32},
    {"actor_id", WORKER_ACTOR_ID},
    {"node_id", WORKER_NODE_ID},
    {"node_ip", WORKER_NODE_IP},
    {"pid", WORKER_PID, is_int32},
    {"gpu_ids", WORKER_GPU_IDS, is_gpu_ids},
    {"status", .read = read_status},
    {"resources", WORKER_RESOURCES, is_resources},
    {"log_file_path", WORKER_LOG_FILE_PATH},
};

static int64_t rank_of(const struct report *worker)
{
    return worker->values[WORKER_WORLD_RANK].integer;
}

static int by_rank(const void *left, const void *right)
{
    return (rank_of(left) > rank_of(right)) - (rank_of(left) < rank_of(right));
}

static bool read_workers(struct parser *parser, const struct key *key, const json_t *json,
                         struct error *err)
{
    struct train_body *body = parser->body;
    if (!json_is_array(json))
        return json_mismatch(json, "a list", err);
    body->has_attempt = true;
    body->worker_count = json_array_size(json);
    body->workers = ARENA_NEW(parser->arena, struct report, body->worker_count);
    for (size_t i = 0; i < body->worker_count; i++) {
        body->workers[i] = report_new(&worker_kind, NULL, NULL, 0, parser->arena);
        body->workers[i].values[WORKER_WORLD_RANK] = value_int((int64_t)i);
        struct parser inner = {body, &body->workers[i], parser->arena};
        if (!read_object(&inner, SLICE(worker_keys), json_array_get(json, i), err))
            return error_in_item(err, i);
    }
    qsort(body->workers, body->worker_count, sizeof *body->workers, by_rank);
    for (size_t i = 1; i < body->worker_count; i++)
        if (by_rank(&body->workers[i - 1], &body->workers[i]) == 0)
            return error_invalid(err, ": two have the world_rank %d",
                                 (int)rank_of(&body->workers[i]));
    return true;
}

static const struct key run_keys[] = {
    {"id", FIELD_ID, is_id},
    {"cluster", FIELD_CLUSTER, is_id},
    {"name", RUN_NAME},
    {"job_id", RUN_JOB_ID},
    {"controller_actor_id", RUN_CONTROLLER_ACTOR_ID},
    {"status", .read = read_status},
    {"status_detail", RUN_STATUS_DETAIL},
    {"start_time", FIELD_START_TIME, .read = read_time},
    {"end_time", FIELD_END_TIME, .read = read_time},
    {"run_status", .read = read_v1_status},
    {"start_time_ms", FIELD_START_TIME, .read = read_v1_time},
    {"end_time_ms", FIELD_END_TIME, .read = read_v1_time},
    {"labels", RUN_LABELS, is_strings},
    {"lease_s", RUN_LEASE, is_seconds},
    {"datasets", RUN_DATASETS, is_datasets},
    {"framework_versions", RUN_FRAMEWORK_VERSIONS, is_strings},
    {"run_settings", RUN_SETTINGS, is_run_settings},
    {"controller_log_file_path", RUN_CONTROLLER_LOG_FILE_PATH},
    {"resources", .check = is_bundles, .read = read_bundles},
    {"workers", .read = read_workers},
};

static const struct key attempt_keys[] = {
    {"id", FIELD_ID, is_id},
    {"attempt_id", FIELD_ID, is_id},
    {"status", .read = read_status},
    {"status_detail", ATTEMPT_STATUS_DETAIL},
    {"start_time", FIELD_START_TIME},
    {"end_time", FIELD_END_TIME},
    {"worker_group_start_time_s", ATTEMPT_GROUP_START_TIME, is_seconds},
    {"worker_group_shutdown_time_s", ATTEMPT_GROUP_SHUTDOWN_TIME, is_seconds},
    {"resources", .check = is_bundles, .read = read_bundles},
    {"workers", .read = read_workers},
};

static const struct key abort_keys[] = {{"graceful", .check = is_boolean, .read = read_graceful}};
static const struct key lease_keys[] = {{"lease_s", RUN_LEASE, is_seconds}};

static bool check_whole(const struct train_body *body, const struct report *report,
                        struct error *err)
{
    const char *unit = body->has_v1_keys ? "_ms" : "";
    const struct value start = report->values[FIELD_START_TIME],
                       end = report->values[FIELD_END_TIME];
    if (body->has_v1_keys && body->has_native_keys)
        return error_invalid(err, "give either status, start_time and end_time, or Train V1's "
                                  "run_status, start_time_ms and end_time_ms, not some of each");
    if (value_is_set(end) && end.integer < start.integer)
        return error_invalid(err, "end_time%s: it is before start_time%s", unit, unit);
    return true;
}

static json_t *parse_text(const char *bytes, size_t size, struct error *err)
{
    SCOPED(input) input = {0};
    input_open_memory(&input, bytes, size);
    struct stream *text = input.plain;
    const bool is_too_large = stream_fill(text, MAX_BODY_SIZE + 1);
    if (is_too_large)
        error_format(err, ERROR_TOO_LARGE, "the body is larger than the limit of 32 MiB");
    else if (text->error.kind)
        *err = text->error;
    else if (has_too_many_values(text->next, text->available))
        error_format(err, ERROR_TOO_LARGE, "the body has more than the limit of 3,000,000 values");
    else if (json_depth(text->next, text->available) > MAX_BODY_DEPTH)
        error_format(err, ERROR_INVALID, "the body nests deeper than the limit of %d",
                     MAX_BODY_DEPTH);
    else
        return size ? json_parse(text->next, text->available, JSON_STRICT_NUMBERS, err)
                    : json_object();
    return NULL;
}

bool train_body_parse(struct train_body *body, enum body_type type, const char *text, size_t size,
                      const struct kept_env *kept, struct arena *arena, struct error *err)
{
    static const struct {
        const struct key *keys;
        size_t count;
    } types[] = {
        [BODY_RUN] = {SLICE(run_keys)},
        [BODY_ATTEMPT] = {SLICE(attempt_keys)},
        [BODY_ABORT] = {SLICE(abort_keys)},
        [BODY_LEASE] = {SLICE(lease_keys)},
    };
    json_auto_t *json = parse_text(text, size, err);
    if (!json)
        return false;
    if (!json_is_object(json))
        return error_invalid(err, "the body must be a JSON object");
    secrets_redact(json, kept);

    *body = (struct train_body){report_new(&run_kind, NULL, NULL, 0, arena),
                                report_new(&attempt_kind, NULL, NULL, 0, arena), .graceful = true};
    struct parser parser = {body, type == BODY_ATTEMPT ? &body->attempt : &body->run, arena};
    return read_object(&parser, types[type].keys, types[type].count, json, err) &&
           check_whole(body, parser.report, err);
}
