#include "tests/support/requests.h"

#include "api/router.h"
#include "store/base/text.h"

#include <semaphore.h>
#include <stdlib.h>

struct awaited_call {
    struct call call; /* first, so that the one is a pointer to the other */
    sem_t finished;
    bool needs_answer;
};

static void wake(struct call *call)
{
    sem_post(&((struct awaited_call *)call)->finished);
}

static void wake_to_answer(struct call *call)
{
    ((struct awaited_call *)call)->needs_answer = true;
    wake(call);
}

static void split_target(struct request *request, const char *target, struct arena *arena)
{
    char *rest = arena_string(arena, target);
    request->path = strsep(&rest, "?");
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        ARENA_PUSH(arena, request->parameters, request->parameter_count) =
            (struct pair){name, value ? value : ""};
    }
}

static void drain(struct response *response)
{
    const struct body_stream *stream = &response->stream;
    struct error err;
    for (bool finished = !stream->produce; !finished;)
        assert_ok(stream->produce(stream->context, &response->body, &finished, &err), err);
}

static json_t *parse_lines(struct world *world, const char *text)
{
    json_t *lines = json_array();
    json_array_append_new(world->trees, lines);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        json_array_append(lines, strict_json(world, text, (size_t)(end - text)));
    assert_string_equal(text, "");
    return lines;
}

static struct reply *copy_response(struct world *world, struct response *response)
{
    struct arena *arena = &world->arena;
    struct reply *reply = ARENA_NEW(arena, struct reply, 1);
    *reply = (struct reply){world, response->status,
                            response->content_type ? response->content_type : ""};
    reply->body = (struct bytes){
        arena_copy(arena, buffer_text(&response->body), response->body.size), response->body.size};
    for (size_t i = 0; i < response->header_count; i++)
        ARENA_PUSH(arena, reply->headers, reply->header_count) =
            (struct pair){arena_string(arena, response->headers[i].name),
                          arena_string(arena, response->headers[i].value)};
    return reply;
}

const struct reply *send_request(struct world *world, struct request_spec spec)
{
    struct awaited_call awaited = {
        {.api = &world->api, .finished = wake, .committed = wake_to_answer}};
    struct call *call = &awaited.call;
    call->request = (struct request){spec.method, .headers = &spec.header,
                                     .header_count = spec.header.name != NULL,
                                     .body = spec.body.data, .body_size = spec.body.size};
    split_target(&call->request, spec.target, &world->arena);

    sem_init(&awaited.finished, 0, 0);
    if (call_route(call)) {
        call_run(call);
        assert_int_equal(sem_wait(&awaited.finished), 0);
        if (awaited.needs_answer)
            call_answer(call);
    }
    sem_destroy(&awaited.finished);
    drain(&call->response);
    struct reply *reply = copy_response(world, &call->response);
    call_release(call);

    if (strstr(reply->content_type, "ndjson"))
        reply->json = parse_lines(world, reply->body.data);
    else if (strstr(reply->content_type, "json"))
        reply->json = strict_json(world, reply->body.data, reply->body.size);
    return reply;
}

const struct reply *get(struct world *world, const char *target)
{
    return request(world, "GET", target);
}

const struct reply *post(struct world *world, const char *target, const char *body)
{
    return request(world, "POST", target, bytes_of(double_quoted(world, body)));
}

const struct reply *patch(struct world *world, const char *target, const char *body)
{
    return request(world, "PATCH", target, bytes_of(double_quoted(world, body)));
}

const char *reply_header(const struct reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->header_count; i++)
        if (text_equal(reply->headers[i].name, name))
            return reply->headers[i].value;
    return "(missing)";
}

static void put_value(struct buffer *out, const json_t *json)
{
    if (!json || json_is_string(json)) {
        buffer_puts(out, json ? json_string_value(json) : "(missing)");
        return;
    }
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    for (const char *c = text; *c; c++)
        buffer_put(out, *c == '"' ? '\'' : *c);
    free(text);
}

static void put_path(struct buffer *out, const json_t *json, const char *path)
{
    const size_t size = strcspn(path, ".");
    const char *rest = path + size + (path[size] == '.');
    if (!json || !*path) {
        put_value(out, json);
    } else if (!json_is_array(json)) {
        put_path(out, json_object_getn(json, path, size), rest);
    } else if (*path != '*') {
        put_path(out, json_array_get(json, strtoul(path, NULL, 10)), rest);
    } else {
        for (size_t i = 0; i < json_array_size(json); i++) {
            buffer_puts(out, i ? " " : "");
            put_path(out, json_array_get(json, i), rest);
        }
    }
}

const char *reply_field(const struct reply *reply, const char *path)
{
    SCOPED(buffer) text = {0};
    put_path(&text, reply->json, path);
    return arena_string(&reply->world->arena, buffer_text(&text));
}

void check_status(const struct reply *reply, int status, const char *file, int line)
{
    if (reply->status == status)
        return;
    print_error("expected status %d, not %d: %.600s\n", status, reply->status, reply->body.data);
    _fail(file, line);
}

void check_field(const struct reply *reply, const char *path, const char *expected,
                 const char *file, int line)
{
    if (reply->status >= 300)
        check_status(reply, 200, file, line);
    _assert_string_equal(reply_field(reply, path), expected, file, line);
}

void check_time(const struct reply *reply, const char *path, int64_t seconds, const char *file,
                int line)
{
    check_field(reply, path, time_text(reply->world, seconds), file, line);
}

void check_problem(const struct reply *reply, int status, const char *detail, const char *file,
                   int line)
{
    check_status(reply, status, file, line);
    _assert_string_equal(reply->content_type, "application/problem+json", file, line);
    _assert_string_equal(reply_field(reply, "status"), text_of(reply->world, "%d", status), file,
                         line);
    check_contains(reply_field(reply, "detail"), detail, true, file, line);
}
