/* Holds docs/openapi.json, as it is served, against the route table. */
#include "api/router.h"
#include "tests/support/requests.h"

#include "api/json/field_json.h"
#include "store/base/text.h"

#include <strings.h>

static const json_t *resolve(const json_t *document, const json_t *parameter)
{
    static const char prefix[] = "#/components/parameters/";
    const char *reference = json_string_value(json_object_get(parameter, "$ref"));
    if (!reference)
        return parameter;
    assert_true(text_starts_with(reference, prefix));
    const json_t *shared = json_object_get(json_object_get(document, "components"), "parameters");
    const json_t *found = json_object_get(shared, reference + strlen(prefix));
    if (!found)
        fail_msg("%s leads nowhere", reference);
    return found;
}

/* Adds the names of the owner's query parameters, as keys. */
static void add_query_names(json_t *names, const json_t *document, const json_t *owner)
{
    const json_t *list = json_object_get(owner, "parameters");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *parameter = resolve(document, json_array_get(list, i));
        if (text_equal(json_string_value(json_object_get(parameter, "in")), "query"))
            json_object_set_new(names, json_string_value(json_object_get(parameter, "name")),
                                json_true());
    }
}

static const json_t *find_path(const json_t *document, const struct route *route)
{
    return json_object_get(json_object_get(document, "paths"), route->pattern);
}

static const json_t *find_operation(struct world *world, const json_t *document,
                                    const struct route *route)
{
    return json_object_get(find_path(document, route),
                           value_in_case(route->method, false, &world->arena).text);
}

static json_t *documented_names(struct world *world, const json_t *document,
                                const struct route *route)
{
    json_t *names = strict_json(world, "{}", 2);
    add_query_names(names, document, find_path(document, route));
    add_query_names(names, document, find_operation(world, document, route));
    return names;
}

static bool is_routed(const char *method, const char *pattern)
{
    for (size_t i = 0; i < route_count; i++)
        if (strcasecmp(routes[i].method, method) == 0 && text_equal(routes[i].pattern, pattern))
            return true;
    return false;
}

/* OpenAPI describes parameters with free names as one object, whose own name is never sent. */
static bool is_filter(const struct route *route, const char *name)
{
    field_id field;
    return route->takes_filters &&
           (text_equal(name, "filters") || kind_field(route->kind, name, &field));
}

static void every_route_is_documented_with_its_parameters(void **state)
{
    struct world *world = *state;
    const json_t *document = get(world, "/api/v1/openapi.json")->json;
    for (const struct route *route = routes; route < routes + route_count; route++) {
        if (!find_operation(world, document, route))
            fail_msg("%s %s is not documented", route->method, route->pattern);
        const json_t *names = documented_names(world, document, route);
        char *rest = arena_string(&world->arena, route->parameters ? route->parameters : "");
        for (const char *name; (name = strsep(&rest, ", "));)
            if (*name && !json_object_get(names, name))
                fail_msg("%s %s: '%s' is not documented", route->method, route->pattern, name);
    }
}

static void every_documented_operation_is_routed(void **state)
{
    struct world *world = *state;
    const json_t *document = get(world, "/api/v1/openapi.json")->json;
    const char *pattern, *method;
    json_t *path, *operation;
    size_t count = 0;
    json_object_foreach (json_object_get(document, "paths"), pattern, path) {
        json_object_foreach (path, method, operation) {
            if (!json_object_get(operation, "responses"))
                continue;
            if (!is_routed(method, pattern))
                fail_msg("%s %s is not a route", method, pattern);
            count++;
        }
    }
    assert_int_equal(count, route_count);
}

static void every_documented_parameter_is_taken(void **state)
{
    struct world *world = *state;
    const json_t *document = get(world, "/api/v1/openapi.json")->json;
    for (const struct route *route = routes; route < routes + route_count; route++) {
        json_t *names = documented_names(world, document, route), *unused;
        const char *name;
        json_object_foreach (names, name, unused)
            if (!route_takes(route, name) && !is_filter(route, name))
                fail_msg("%s %s does not take '%s'", route->method, route->pattern, name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_route_is_documented_with_its_parameters),
        WORLD_TEST(every_documented_operation_is_routed),
        WORLD_TEST(every_documented_parameter_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
