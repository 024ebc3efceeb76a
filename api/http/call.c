#include "api/http/call.h"

#include <ctype.h>

#include "api/http/content_encoding.h"
#include "api/http/cors.h"
#include "api/http/etag_gzip.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/diagnosis/awaiting.h"

void call_fail(struct call *call, const struct error *err)
{
    response_set_problem(&call->response, err);
    cors_add_headers(call);
    if (err->kind == ERROR_BUSY)
        call_add_header(call, "Retry-After", "1");
    if (err->kind == ERROR_OUT_OF_RANGE)
        call_add_header(call, "Content-Range", call->unsatisfied_range);
    if (err->kind == ERROR_UNAUTHORIZED)
        call_add_header(call, "WWW-Authenticate",
                        call->route && call->route->asks_for_password
                            ? "Basic realm=\"runledger: the password is your token\""
                            : "Bearer realm=\"runledger\"");
    if (call->response.status >= 500 && err->kind != ERROR_BUSY)
        log_error("%s %s: %s", call->request.method, call->request.path, err->message);
}

void call_reset_response(struct call *call)
{
    response_release(&call->response);
    call->response = (struct response){.status = 200};
    cors_add_headers(call);
}

static void release_input(struct call *call)
{
    batch_release(&call->batch);
    buffer_release(&call->inflated_body);
    write_budget_return(call->api->budget, &call->budget_share);
}

static void finish(struct call *call, const struct error *err)
{
    struct response *response = &call->response;
    release_input(call);
    if (call->deed)
        log_info("%s %s%s%s", call_caller_name(call), call->deed, err->kind ? ", but: " : "",
                 err->kind ? err->message : "");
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
    if (txn_is_retry(txn))
        call_reset_response(call);
    txn_act_for(txn, call->caller.team);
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

static bool shows_failures(const struct route *route)
{
    return route->answer || route->counts_failures || (route->kind && route->kind->failure_field);
}

/* A wait or a stream may outlast its token. */
static bool check_token(const struct call *call, struct error *err)
{
    return keyring_check(call->api->access.keyring, &call->caller, time_now(), err);
}

bool call_snapshot(const struct call *call, struct snapshot *snapshot, struct error *err)
{
    if (!check_token(call, err) || !snapshot_take(snapshot, call->api->store, err))
        return false;
    db_set_team(snapshot->db, call->caller.team);
    return true;
}

const char *call_caller_name(struct call *call)
{
    const struct caller *caller = &call->caller;
    return caller->token_id
               ? arena_printf(&call->arena, "%s (token %s)", caller->name, caller->token_id)
               : caller->name;
}

static bool read_snapshot(struct call *call, bool (*step)(struct call *, struct error *),
                          struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    const struct api *api = call->api;
    if (!(api->diagnoser && shows_failures(call->route)
              ? snapshot_take_diagnosed(&snapshot, api->store, api->diagnoser, err)
              : snapshot_take(&snapshot, api->store, err)))
        return false;
    db_set_team(snapshot.db, call->caller.team);
    call->db = snapshot.db;
    const bool ok = step(call, err);
    call->db = NULL;
    return ok;
}

/* A write that is stored is answered even if its token has gone since, as one that revokes itself.
 */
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
        return check_token(call, err) && read_snapshot(call, route->handler, err);
    return (route->lane != LANE_WRITE || content_encoding_undo(call, err)) &&
           (!route->handler || route->handler(call, err));
}

void call_run(struct call *call)
{
    struct error err;
    call->wait = (struct wait){0};
    if (!handle(call, &err) || (call->route->write && !call_claim_room(call, &err))) {
        finish(call, &err);
    } else if (call->route->write) {
        store_prepare_batch(&call->batch);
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
    release_input(call);
    arena_release(&call->arena);
}

/* Compressed bytes keep the room that they took when they came, but do not add to what follows. */
static size_t room_without_batch(const struct call *call)
{
    return MAX(call->request.body_size, call->inflated_body.size) + call->arena.size;
}

bool call_claim_room(struct call *call, struct error *err)
{
    return call->has_stored_part ||
           write_budget_claim(call->api->budget, &call->budget_share,
                              room_without_batch(call) + call->batch.arena.size, err);
}

bool call_batch_is_full(const struct call *call)
{
    const struct write_budget *budget = call->api->budget;
    if (!budget || call->batch.arena.size <= write_budget_part_size(budget))
        return false;
    const size_t size = room_without_batch(call) + call->batch.arena.size;
    struct error ignored;
    return call->has_stored_part ||
           !write_budget_has_room(budget, size - MIN(size, call->budget_share), &ignored);
}

static bool apply_part(void *context, struct txn *txn, struct error *err)
{
    struct call *call = context;
    txn_act_for(txn, call->caller.team);
    return txn_report_batch(txn, &call->batch, err);
}

bool call_store_part(struct call *call, int64_t *expired, struct error *err)
{
    struct write_budget *budget = call->api->budget;
    store_prepare_batch(&call->batch);
    if (!store_write(call->api->store, apply_part, call, err))
        return false;
    *expired += call->batch.expired;
    batch_release(&call->batch);
    write_budget_lower(budget, &call->budget_share,
                       room_without_batch(call) + write_budget_part_size(budget));
    call->has_stored_part = true;
    return true;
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

void call_offer_download(struct call *call, const char *what, const char *id, const char *extension)
{
    char *plain = arena_printf(&call->arena, "%.100s", id);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-')
            *c = '_';
    call_add_header(
        call, "Content-Disposition",
        arena_printf(&call->arena, "attachment; filename=\"%s-%s.%s\"", what, plain, extension));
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
