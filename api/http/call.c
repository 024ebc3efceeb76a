#include "api/http/call.h"

#include "api/http/cors.h"
#include "api/http/etag_gzip.h"
#include "store/base/log.h"
#include "store/base/text.h"

void call_fail(struct call *call, const struct error *err)
{
    response_set_problem(&call->response, err);
    cors_add_headers(call);
    if (err->kind == ERROR_BUSY)
        call_add_header(call, "Retry-After", "1");
    if (err->kind == ERROR_UNAUTHORIZED)
        call_add_header(call, "WWW-Authenticate",
                        call->route && call->route->asks_for_password
                            ? "Basic realm=\"runledger: the password is your token\""
                            : "Bearer realm=\"runledger\"");
    if (call->response.status >= 500 && err->kind != ERROR_BUSY)
        log_error("%s %s: %s", call->request.method, call->request.path, err->message);
}

static void finish(struct call *call, const struct error *err)
{
    struct response *response = &call->response;
    batch_release(&call->batch);
    write_budget_return(call->api->budget, &call->budget_share);
    if (err->kind != ERROR_NONE)
        call_fail(call, err);
    else if (response->content_type && text_equal(response->content_type, TYPE_APPLICATION_JSON) &&
             response->body.size && response->body.data[response->body.size - 1] != '\n')
        buffer_put(&response->body, '\n');
    if (!call->wait.until)
        etag_gzip_prepare(call);
    call->finished(call);
}

static bool apply_write(void *context, struct txn *txn, struct error *err)
{
    struct call *call = context;
    if (txn_is_retry(txn)) {
        response_release(&call->response);
        call->response = (struct response){.status = 200};
    }
    return call->route->write(call, txn, err);
}

static void finish_write(void *context)
{
    struct call *call = context;
    if (call->route->answer && call->write.error.kind == ERROR_NONE)
        call->committed(call);
    else
        finish(call, &call->write.error);
}

static bool read_snapshot(struct call *call, bool (*step)(struct call *, struct error *),
                          struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    if (!snapshot_take(&snapshot, call->api->store, err))
        return false;
    call->db = snapshot.db;
    const bool ok = step(call, err);
    call->db = NULL;
    return ok;
}

void call_answer(struct call *call)
{
    struct error err;
    if (read_snapshot(call, call->route->answer, &err))
        err.kind = ERROR_NONE;
    else
        (void)error_wrap(&err, "the write is stored, but cannot be read back: ");
    finish(call, &err);
}

static bool handle(struct call *call, struct error *err)
{
    const struct route *route = call->route;
    if (route->lane == LANE_READ)
        return read_snapshot(call, route->handler, err);
    return !route->handler || route->handler(call, err);
}

void call_run(struct call *call)
{
    struct error err;
    call->wait = (struct wait){0};
    if (!handle(call, &err) || (call->route->write && !call_claim_room(call, &err))) {
        finish(call, &err);
    } else if (call->route->write) {
        call->write = (struct write){apply_write, finish_write, call};
        store_submit(call->api->store, &call->write);
    } else {
        err.kind = ERROR_NONE;
        finish(call, &err);
    }
}

void call_release(struct call *call)
{
    response_release(&call->response);
    batch_release(&call->batch);
    write_budget_return(call->api->budget, &call->budget_share);
    arena_release(&call->arena);
}

bool call_claim_room(struct call *call, struct error *err)
{
    const size_t size = call->request.body_size + call->arena.size + call->batch.arena.size;
    return write_budget_claim(call->api->budget, &call->budget_share, size, err);
}

const char *call_parameter(const struct call *call, const char *name)
{
    for (size_t i = 0; i < call->request.parameter_count; i++)
        if (text_equal(call->parameters[i].name, name))
            return call->parameters[i].value;
    return NULL;
}

const char *call_base_path(const struct call *call)
{
    return call->api->base_path ? call->api->base_path : "";
}

void call_add_header(struct call *call, const char *name, const char *value)
{
    struct response *response = &call->response;
    if (*value == '/' && text_equal(name, "Location"))
        value = arena_printf(&call->arena, "%s%s", call_base_path(call), value);
    ARENA_PUSH(&call->arena, response->headers, response->header_count) =
        (struct pair){name, value};
}

/* The location is relative, for the sake of proxies. */
void call_redirect_to_folder(struct call *call)
{
    call->response.status = 302;
    call->response.content_type = NULL;
    call_add_header(call, "Location",
                    arena_printf(&call->arena, ".%s/", strrchr(call->request.path, '/')));
}

struct jw call_json(struct call *call)
{
    call->response.content_type = TYPE_APPLICATION_JSON;
    return (struct jw){&call->response.body};
}
