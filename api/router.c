#include "api/router.h"

#include <strings.h>

#include "api/http/cors.h"
#include "api/ray/routes.h"
#include "store/base/text.h"
#include "store/model/teams.h"

static bool allows(const struct route *route, const char *method)
{
    return text_equal(route->method, text_equal(method, "HEAD") ? "GET" : method);
}

/* Browsers and curl take an id of `.` or `..` for a step in the path, however it is encoded. So it
 * may be written after `=`. */
static bool read_id(struct call *call, const char *text, size_t size, struct error *err)
{
    const bool is_dots = size > 1 && size <= strlen("=..") && strncmp(text, "=..", size) == 0;
    return url_decode(text + is_dots, size - is_dots, &call->id, &call->arena, err);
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
            return !id || read_id(call, id, id_size, err);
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
        if (text_equal(parameter->name, "cluster"))
            parameter->value = cluster_meant(parameter->value, call->caller.team, &call->arena);
        if (!call->route->takes_anything && !check_parameter(call, i, err))
            return false;
    }
    return true;
}

/* As in `GET http://host/path`. The host there replaces the Host header (RFC 9112, 3.2.2). */
static bool take_absolute_form(struct call *call, struct error *err)
{
    struct request *request = &call->request;
    if (strncasecmp(request->path, "http://", strlen("http://")) != 0 &&
        strncasecmp(request->path, "https://", strlen("https://")) != 0)
        return true;
    const char *host = strstr(request->path, "://") + strlen("://");
    const size_t size = strcspn(host, "/");
    request->path = host[size] ? host + size : "/";
    if (!size || *host == ':' || strcspn(host, "@#\\%") < size)
        return error_invalid(err, "expected a path, or a URL such as http://HOST:PORT/PATH with "
                                  "no user or password");
    struct pair *headers = ARENA_NEW(&call->arena, struct pair, request->header_count + 1);
    headers[0] = (struct pair){"Host", arena_copy(&call->arena, host, size)}; /* the first counts */
    for (size_t i = 0; i < request->header_count; i++)
        headers[i + 1] = request->headers[i];
    request->headers = headers;
    request->header_count++;
    return true;
}

/* False if the path is outside it. */
static bool strip_base_path(struct call *call)
{
    const char *base = call_base_path(call), *path = call->request.path;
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
                         call_base_path(call));

    const bool reads = !route || text_equal(route->method, "GET");
    const enum right needed = route && route->needs ? route->needs
                              : reads               ? RIGHT_READ
                                                    : RIGHT_INGEST;
    return ((route && route->is_open) || access_check(&call->api->access, &call->request, needed,
                                                      &call->caller, &call->arena, err)) &&
           is_found && read_parameters(call, err);
}

bool call_route(struct call *call)
{
    SCOPED(buffer) allowed = {0};
    struct error err;
    call_reset_response(call);
    if (!take_absolute_form(call, &err)) {
        call_fail(call, &err);
        return false;
    }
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
