#include "server/wrapper/run_api.h"

#include <inttypes.h>

#include "api/json/json.h"
#include "server/wrapper/ranks.h"
#include "store/base/timestamp.h"

#define RUNS "/api/v1/runs"

/* To the run's own `route`, or if that is NULL to the list of runs. */
static bool post(struct run_api *api, const char *route, struct client_request request)
{
    SCOPED(arena) arena = {0};
    request.path = route ? arena_printf(&arena, RUNS "/%s/%s", api->run.id, route) : RUNS;
    return client_send(&api->client, &request, &api->reply, &api->err);
}

static bool post_json(struct run_api *api, const char *route, const struct buffer *body)
{
    return post(api, route,
                (struct client_request){.content_type = "application/json",
                                        .body = body->data,
                                        .body_size = body->size});
}

static bool register_run(struct run_api *api)
{
    const struct reported_run *run = &api->run;
    SCOPED(buffer) body = {0};
    struct jw out = {&body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "id"), run->id);
    jw_string(jw_key(&out, "name"), run->name);
    jw_time(jw_key(&out, "start_time"), run->start_time);
    jw_int(jw_key(&out, "lease_s"), run->lease / SECOND);
    jw_begin_object(jw_key(&out, "labels"));
    for (size_t i = 0; i < run->labels.count; i++) {
        const char *label = run->labels.items[i];
        const size_t key_size = strcspn(label, "=");
        jw_string(jw_sized_key(&out, label, key_size), label + key_size + 1);
    }
    jw_end_object(&out);
    jw_end_object(&out);
    return post_json(api, NULL, &body);
}

static bool register_attempt(struct run_api *api)
{
    SCOPED(buffer) body = {0};
    struct jw out = {&body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "id"), api->run.attempt_id);
    jw_string(jw_key(&out, "status"), "RUNNING");
    jw_time(jw_key(&out, "start_time"), api->run.start_time);
    jw_end_object(&out);
    return post_json(api, "attempts", &body);
}

/* A conflict says that someone has ended the run, which still takes its output. */
static bool has_conflicted(const struct run_api *api)
{
    return api->reply.status == 409;
}

bool run_api_register(struct run_api *api)
{
    return (register_run(api) && register_attempt(api)) || has_conflicted(api);
}

bool run_api_heartbeat(struct run_api *api)
{
    return post_json(api, "heartbeat", &(struct buffer){0}) || has_conflicted(api);
}

bool run_api_end(struct run_api *api, struct run_ending ending, int64_t time)
{
    SCOPED(buffer) body = {0};
    struct jw out = {&body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "id"), api->run.id);
    jw_string(jw_key(&out, "status"), ending.status);
    jw_string(jw_key(&out, "status_detail"), ending.detail);
    jw_time(jw_key(&out, "end_time"), MAX(time, api->run.start_time));
    jw_end_object(&out);
    return post_json(api, NULL, &body);
}

static bool post_text(struct run_api *api, const struct outgoing_log *log, const char *text,
                      size_t size)
{
    SCOPED(arena) arena = {0};
    const struct pair parameters[] = {
        {"attempt_id", api->run.attempt_id},
        {"world_rank", log->rank == NO_RANK ? NULL : arena_printf(&arena, "%" PRId64, log->rank)},
        {"stream", log->stream == STREAM_STDOUT ? "stdout" : "stderr"},
        {"offset", size ? arena_printf(&arena, "%" PRId64, log->offset) : NULL}};
    return post(api, "lines",
                (struct client_request){NULL, SLICE(parameters), "text/plain", text, size});
}

/* A server that was restored from a backup has less than we sent. Go on from what it has. */
static bool find_offset(struct run_api *api, struct outgoing_log *log)
{
    if (!post_text(api, log, NULL, 0))
        return false;
    json_auto_t *record =
        json_parse(api->reply.body.data, api->reply.body.size, JSON_STRICT_NUMBERS, &api->err);
    log->offset = json_integer_value(json_member(record, "size"));
    return record;
}

bool run_api_append(struct run_api *api, struct outgoing_log *log, const char *text, size_t size)
{
    if (!post_text(api, log, text, size) &&
        !(has_conflicted(api) && find_offset(api, log) && post_text(api, log, text, size)))
        return false;
    log->offset += (int64_t)size;
    return true;
}

bool run_api_send_events(struct run_api *api, const char *events, size_t size)
{
    const struct client_request request = {"/api/v1/events", .content_type = "application/x-ndjson",
                                           .body = events, .body_size = size};
    return client_send(&api->client, &request, &api->reply, &api->err);
}

void run_api_release(struct run_api *api)
{
    client_reply_release(&api->reply);
    client_release(&api->client);
}
