#include "server/client/local.h"

#include <errno.h>
#include <time.h>

#include "api/http/call.h"
#include "api/json/json.h"
#include "api/router.h"
#include "store/base/timestamp.h"

#define PAUSE (200 * MILLISECOND)

struct local_call {
    struct call call;
    sem_t progress;
    bool is_finished;
};

static void local_call_release(struct local_call *local)
{
    call_release(&local->call);
    sem_destroy(&local->progress);
}

static void note_commit(struct call *call)
{
    sem_post(&((struct local_call *)call)->progress);
}

static void note_finish(struct call *call)
{
    ((struct local_call *)call)->is_finished = true;
    note_commit(call);
}

static void run(struct local_call *local)
{
    sem_init(&local->progress, 0, 0);
    if (!call_route(&local->call))
        return;
    call_run(&local->call);
    while (sem_wait(&local->progress) != 0)
        continue;
    if (!local->is_finished)
        call_answer(&local->call);
}

static bool explain_refusal(const struct response *response, struct error *err)
{
    json_auto_t *problem =
        json_parse(response->body.data, response->body.size, JSON_STRICT_NUMBERS, err);
    const char *detail = json_string_value(json_member(problem, "detail"));
    return error_set(err, client_error_kind(response->status), "%s", detail ? detail : "failed");
}

static bool take(struct buffer *part, const struct client_request *request,
                 struct client_reply *reply, struct error *err)
{
    const size_t size = part->size;
    part->size = 0;
    if (!request->copy_to)
        buffer_append(&reply->body, part->data, size);
    else if (size && fwrite(part->data, 1, size, request->copy_to) != size)
        reply->write_failure = errno;
    return !reply->write_failure ||
           error_set(err, ERROR_SYSTEM, "cannot write: %s", strerror(reply->write_failure));
}

bool local_send(struct store *store, const struct client_request *request,
                struct client_reply *reply, struct error *err)
{
    const struct api api = {store};
    const char *method = request->method ? request->method : request->content_type ? "POST" : "GET";
    SCOPED(local_call) local = {{&api,
                                 {method, request->path, .body = request->body, request->body_size},
                                 note_finish,
                                 note_commit}};
    struct call *call = &local.call;
    struct response *response = &call->response;
    for (size_t i = 0; i < request->parameter_count; i++) {
        const struct pair *parameter = &request->parameters[i];
        SCOPED(buffer) value = {0};
        if (!parameter->value)
            continue;
        url_encode(&value, parameter->value);
        ARENA_PUSH(&call->arena, call->request.parameters, call->request.parameter_count) =
            (struct pair){parameter->name, arena_string(&call->arena, buffer_text(&value))};
    }
    run(&local);
    reply->status = response->status;
    reply->body.size = 0;
    if (response->status / 100 != 2)
        return explain_refusal(response, err);

    for (bool finished = !response->stream.produce; take(&response->body, request, reply, err);) {
        if (finished)
            return true;
        if (call->wait.until)
            nanosleep(&(struct timespec){0, PAUSE}, NULL);
        call->wait = (struct wait){0};
        if (!response->stream.produce(response->stream.context, &response->body, &finished, err))
            return false;
    }
    return false;
}
