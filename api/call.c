#include "api/call.h"

#include "api/cors.h"
#include "api/delivery.h"
#include "api/ray/routes.h"
#include "store/base/log.h"
#include "store/base/text.h"

bool path_matches(const char *pattern, const char *path, const char **id, size_t *id_size)
{
    while (*pattern) {
        if (*pattern == '{') {
            *id = path;
            *id_size = text_starts_with(pattern, "{path}") ? strlen(path) : strcspn(path, "/");
            if (!*id_size)
                return false;
            path += *id_size;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path || text_equal(path, "/");
}

static bool allows(const struct route *route, const char *method)
{
    return text_equal(route->method, text_equal(method, "HEAD") ? "GET" : method);
}

static bool find_route(struct call *call, struct buffer *allowed, struct error *err)
{
    const struct request *request = &call->request;
    for (const struct route *route = routes; route < routes + route_count; route++) {
        const char *id = NULL;
        size_t id_size = 0;
        if (!path_matches(route->pattern, request->path, &id, &id_size))
            continue;
        if (allows(route, request->method)) {
            call->route = route;
            return !id || url_decode(id, id_size, &call->id, &call->arena, err);
        }
        buffer_put_listed(allowed, text_equal(route->method, "GET") ? "GET, HEAD" : route->method);
    }
    call->route = allowed->size ? NULL : ray_route_for(request->path);
    if (call->route && !allows(call->route, request->method)) {
        buffer_puts(allowed, "GET, HEAD");
        return error_set(
            err, ERROR_NOT_ALLOWED,
            "runledger keeps a cluster's history and is read-only here: to submit, stop "
            "or delete a job, go to the cluster's own dashboard");
    }
    if (call->route)
        return true;
    if (allowed->size)
        return error_set(err, ERROR_NOT_ALLOWED, "%.200s takes %s, not %.20s", request->path,
                         buffer_text(allowed), request->method);
    return error_set(err, ERROR_NOT_FOUND, "no route %.200s; /api/v1/openapi.json lists them all",
                     request->path);
}

bool route_takes(const struct route *route, const char *name)
{
    const size_t size = strlen(name);
    for (const char *known = route->parameters; known && *known;) {
        const size_t known_size = strcspn(known, ",");
        if (known_size == size && memcmp(known, name, size) == 0)
            return true;
        known += known_size + strspn(known + known_size, ", ");
    }
    return false;
}

static bool decode(const char *text, const char **decoded, struct arena *arena, struct error *err)
{
    return url_decode(text, strlen(text), decoded, arena, err);
}

static bool check_parameter(const struct call *call, size_t index, struct error *err)
{
    const struct route *route = call->route;
    const char *name = call->parameters[index].name;
    if (!route_takes(route, name))
        return route->takes_filters || !*name ||
               error_invalid(err, "unknown parameter '%.100s'; this route takes %s", name,
                             route->parameters ? route->parameters : "none");
    for (size_t i = 0; i < index; i++)
        if (text_equal(call->parameters[i].name, name))
            return error_invalid(err, "%s: given twice", name);
    return true;
}

static bool read_parameters(struct call *call, struct error *err)
{
    const struct request *request = &call->request;
    if (request->parameter_count > MAX_PARAMETERS)
        return error_invalid(err, "a URL takes at most %d parameters", MAX_PARAMETERS);
    call->parameters = ARENA_NEW(&call->arena, struct pair, request->parameter_count);
    for (size_t i = 0; i < request->parameter_count; i++) {
        struct pair *parameter = &call->parameters[i];
        if (!decode(request->parameters[i].name, &parameter->name, &call->arena, err))
            return false;
        if (!decode(request->parameters[i].value, &parameter->value, &call->arena, err))
            return error_wrap(err, "%.100s: ", parameter->name);
        if (!call->route->takes_anything && !check_parameter(call, i, err))
            return false;
    }
    return true;
}

static const char *base_path_of(const struct call *call)
{
    return call->api->base_path ? call->api->base_path : "";
}

/* False if the path is outside it. */
static bool strip_base_path(struct call *call)
{
    const char *base = base_path_of(call), *path = call->request.path;
    const bool is_inside = !*base || (text_starts_with(path, base) && path[strlen(base)] == '/');
    call->request.path += is_inside ? strlen(base) : 0;
    return is_inside;
}

static bool resolve(struct call *call, struct buffer *allowed, struct error *err)
{
    const bool is_inside = strip_base_path(call);
    const bool is_found = find_route(call, allowed, err);
    const struct route *route = call->route;
    if (!is_inside && !(route && route->is_probe))
        return error_set(err, ERROR_NOT_FOUND, "this server's routes are under %s/",
                         base_path_of(call));

    enum right needed = RIGHT_READ;
    if (route && route->is_open)
        needed = RIGHT_NONE;
    else if (route && !text_equal(route->method, "GET"))
        needed = RIGHT_WRITE;
    return access_check(&call->api->access, &call->request, needed, err) && is_found &&
           read_parameters(call, err);
}

bool call_route(struct call *call)
{
    SCOPED(buffer) allowed = {0};
    struct error err;
    call->response.status = 200;
    cors_add_headers(call);
    if (cors_is_preflight(&call->request)) {
        if (!cors_answer_preflight(call, &err))
            call_fail(call, &err);
        return false;
    }
    if (call->api->base_path && text_equal(call->request.path, call->api->base_path)) {
        call_redirect_to_folder(call);
        return false;
    }
    if (resolve(call, &allowed, &err))
        return true;
    call_fail(call, &err);
    if (err.kind == ERROR_NOT_ALLOWED)
        call_add_header(call, "Allow", arena_string(&call->arena, buffer_text(&allowed)));
    return false;
}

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
    backlog_return(call->api->backlog, &call->backlog_share);
    if (err->kind != ERROR_NONE)
        call_fail(call, err);
    else if (response->content_type && text_equal(response->content_type, TYPE_APPLICATION_JSON) &&
             response->body.size && response->body.data[response->body.size - 1] != '\n')
        buffer_put(&response->body, '\n');
    if (!call->wait.until)
        delivery_prepare(call);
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
    finish(call, &call->write.error);
}

static bool handle(struct call *call, struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    if (call->route->lane == LANE_READ && !snapshot_take(&snapshot, call->api->store, err))
        return false;
    call->db = snapshot.db;
    const bool ok = !call->route->handler || call->route->handler(call, err);
    call->db = NULL;
    return ok;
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
    backlog_return(call->api->backlog, &call->backlog_share);
    arena_release(&call->arena);
}

bool call_claim_room(struct call *call, struct error *err)
{
    const size_t size = call->request.body_size + call->arena.size + call->batch.arena.size;
    return backlog_claim(call->api->backlog, &call->backlog_share, size, err);
}

const char *call_parameter(const struct call *call, const char *name)
{
    for (size_t i = 0; i < call->request.parameter_count; i++)
        if (text_equal(call->parameters[i].name, name))
            return call->parameters[i].value;
    return NULL;
}

void call_add_header(struct call *call, const char *name, const char *value)
{
    struct response *response = &call->response;
    if (*value == '/' && text_equal(name, "Location"))
        value = arena_printf(&call->arena, "%s%s", base_path_of(call), value);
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
