#include "api/webhooks/filter.h"

#include "api/query/parameters.h"

static bool add_parameter(struct call *call, char *text, struct error *err)
{
    for (char *space = text; (space = strchr(space, '+'));)
        *space = ' ';
    const char *name = strsep(&text, "="), *value = text ? text : "";
    struct pair *pair = &ARENA_PUSH(&call->arena, call->parameters, call->request.parameter_count);
    return url_decode(name, strlen(name), &pair->name, &call->arena, err) &&
           url_decode(value, strlen(value), &pair->value, &call->arena, err);
}

bool webhook_filter_parse(const struct api *api, const char *filter, const struct kind *kind,
                          struct query *query, struct arena *arena, struct error *err)
{
    const struct route list = {.kind = kind, .takes_filters = true, .parameters = "q"};
    struct call call = {api, .route = &list, .arena = *arena};
    bool ok = true;
    for (char *rest = filter ? arena_string(&call.arena, filter) : NULL; ok && rest;)
        ok = add_parameter(&call, strsep(&rest, "&"), err);
    ok = ok && parse_conditions(&call, query, err);
    *arena = call.arena;
    return ok;
}
