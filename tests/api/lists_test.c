/* The parameters of a list. */
#include "api/router.h"
#include "tests/support/events.h"
#include "tests/support/state.h"

static void given_four_actors(struct world *world)
{
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .name = "Trainer", .job = "01000000",
                .node = "0e",
                .more = "'pid': 5, 'name': 'x,y', 'is_detached': true, 'labels': {'team': 'ml'}");
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 20, .name = "Loader", .job = "01000000",
                .more = "'pid': 40, 'name': '100%_'");
    given_actor(world, .id = "a2", .state = "DEAD", .at = 25,
                .more = "'death_cause': {'oom_context': {'error_message': 'Out of Memory'}}");
    given_actor(world, .id = "a3", .state = "RESTARTING", .at = 30, .name = "Trainer",
                .job = "02000000", .more = "'pid': 300, 'labels': {'team': 'ops'}");
    given_actor(world, .id = "a4", .state = "ALIVE", .at = NOW - 60, .cluster = "c2");
}

static void check_lists(struct world *world, const struct pair *cases, size_t count)
{
    given_four_actors(world);
    for (size_t i = 0; i < count; i++) {
        const struct reply *list = get(world, text_of(world, "/api/v1/actors?%s", cases[i].name));
        assert_status(list, 200);
        assert_string_equal(
            text_of(world, "%s: %s", cases[i].name, reply_field(list, "items.*.id")),
            text_of(world, "%s: %s", cases[i].name, cases[i].value));
    }
}

/* Each case is a query, and the ids that it lists. */
#define assert_lists(world, ...) check_lists(world, SLICE(((const struct pair[]){__VA_ARGS__})))

static void a_list_spans_clusters_newest_first(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"", "a4 a3 a2 a1"});
    assert_field(get(world, "/api/v1/actors"), "next", "null");
}

static void a_filter_takes_any_of_its_values(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"class_name=Trainer", "a3 a1"}, {"class_name=trainer", ""},
                 {"status=dead,Restarting", "a3 a2"}, {"status=DEAD&status=RESTARTING", "a3 a2"},
                 {"name=x\\,y", "a1"}, {"is_detached=TRUE", "a1"}, {"pid=5,300", "a3 a1"},
                 {"id=A1", "a1"}, {"class_name=Trainer&status=ALIVE", "a1"}, {"class_name=", "a4"},
                 {"class_name=,Loader", "a4 a2"}, {"class_name=x'%20OR%201=1--", ""});
}

static void a_negated_filter_keeps_records_that_lack_the_field(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"class_name!=Trainer", "a4 a2"}, {"status!=alive,dead", "a3"},
                 {"pid!=5&pid!=40", "a4 a3"}, {"class_name!=", "a3 a2 a1"},
                 {"job_id!=01000000", "a4 a3"}, {"cluster!=c1", "a4"});
}

static void ranges_include_their_ends(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"pid.gte=40", "a3 a2"}, {"pid.gte=6&pid.lte=40", "a2"},
                 {"duration_s.lte=5", "a2"}, {"duration_s=60", "a4"},
                 {"start_time.lte=2027-01-15T08:00:20Z", "a2 a1"}, {"start_time.gte=2m", "a4"});
}

static void links_and_labels_are_filters(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"job_id=01000000", "a2 a1"}, {"node_id=0E", "a1"},
                 {"label.team=ml,ops", "a3 a1"}, {"label.team!=ml", "a4 a3 a2"},
                 {"label.team=", "a4 a2"}, {"label.other=ml", ""});
}

static void a_span_selects_what_was_alive_in_it(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"since=2027-01-15T08:00:25Z", "a4 a3 a2 a1"},
                 {"since=2027-01-15T09:00:26%2B01:00", "a4 a3 a1"}, {"since=10m", "a4 a3 a1"},
                 {"until=2027-01-15T08:00:20Z", "a2 a1"}, {"until=2027-01-15", ""},
                 {"since=30m&until=10m", "a3 a1"});
}

static void a_search_looks_in_names_and_errors_and_has_no_wildcards(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"q=train", "a3 a1"}, {"q=OF%20memory", "a2"}, {"q=%25", "a2"},
                 {"q=_", "a2"}, {"q=\\", ""});
}

static void sorting_puts_nulls_last_and_breaks_ties_by_id(void **state)
{
    struct world *world = *state;
    assert_lists(world, {"sort=pid", "a1 a2 a3 a4"}, {"sort=-pid", "a3 a2 a1 a4"},
                 {"sort=-class_name", "a1 a3 a2 a4"}, {"sort=start_time", "a1 a2 a3 a4"},
                 {"sort=duration_s", "a2 a4 a3 a1"}, {"sort=-cluster&limit=2", "a4 a1"});
}

static void a_name_means_all_its_clusters_in_a_list_and_the_newest_alone(void **state)
{
    struct world *world = *state;
    assert_status(request(world, "POST", "/api/v1/events?cluster=old&cluster_name=prod",
                          bytes_of(event_line(world, actor, "a1", "ALIVE", 10))),
                  200);
    assert_status(request(world, "POST", "/api/v1/events?cluster=new&cluster_name=prod",
                          bytes_of(event_line(world, actor, "a2", "ALIVE", 20))),
                  200);
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 30);

    assert_ids(get(world, "/api/v1/actors?cluster=prod"), "a2 a1");
    assert_ids(get(world, "/api/v1/actors?cluster=old,c1"), "a3 a1");
    assert_field(get(world, "/api/v1/summary/actors?cluster=prod"), "total", "2");
    assert_field(get(world, "/api/v1/clusters/prod"), "id", "new");
}

static void fields_picks_and_orders_the_members(void **state)
{
    struct world *world = *state;
    given_four_actors(world);
    assert_field(get(world, "/api/v1/actors?fields=pid,id,pid&id=a1"), "items",
                 "[{'pid':5,'id':'a1'}]");
}

static void a_page_has_100_records_and_links_to_the_next(void **state)
{
    struct world *world = *state;
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < 101; i++)
        buffer_puts(&lines, event_line(world, actor, text_of(world, "%02x", i), "ALIVE", i));
    given(world, buffer_text(&lines));

    const struct reply *page = get(world, "/api/v1/actors?status=alive");
    const char *query = text_of(world, "?status=alive&after=%s", reply_field(page, "next"));

    assert_string_equal(reply_header(page, "Link"), text_of(world, "<%s>; rel=\"next\"", query));
    assert_ids(get(world, text_of(world, "/api/v1/actors%s", query)), "00");
    assert_field(get(world, "/api/v1/actors?limit=101"), "next", "null");
}

static void pages_add_up_to_the_list_in_every_order(void **state)
{
    struct world *world = *state;
    static const char *const sorts[] = {"id",         "cluster",  "status",
                                        "start_time", "end_time", "duration_s",
                                        "class_name", "pid",      "is_detached"};
    given_four_actors(world);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10, .name = "Trainer", .cluster = "c2");
    given_actor(world, .id = "a0", .state = "ALIVE", .at = 10);

    for (size_t i = 0; i < 2 * COUNT(sorts); i++) {
        const char *target =
            text_of(world, "/api/v1/actors?sort=%s%s", i % 2 ? "-" : "", sorts[i / 2]);
        assert_field(get_every_page(world, text_of(world, "%s&limit=1", target)), "",
                     reply_field(get(world, target), "items"));
    }
}

static void a_token_fits_only_its_own_list(void **state)
{
    struct world *world = *state;
    given_four_actors(world);
    const char *token = reply_field(get(world, "/api/v1/actors?limit=1"), "next");

    assert_problem(get(world, text_of(world, "/api/v1/tasks?after=%s", token)), 400,
                   "after: expected");
    assert_problem(get(world, text_of(world, "/api/v1/actors?sort=pid&after=%s", token)), 400,
                   "the same sort");
    for (int size = 1; size < (int)strlen(token); size++)
        assert_problem(get(world, text_of(world, "/api/v1/actors?after=%.*s", size, token)), 400,
                       "after: expected");
}

static void a_bad_parameter_is_named_with_what_would_be_right(void **state)
{
    struct world *world = *state;
    static const struct pair refusals[] = {
        {"state=DEAD", "unknown parameter 'state'; this route takes since, until, at, q, sort"},
        {"labels=a", "label.KEY"},
        {"status=GONE", "status: expected one of DEPENDENCIES_UNREADY, "},
        {"pid=1.5", "pid: expected an integer, not '1.5'"},
        {"pid.gte=1,2", "pid.gte: expected one value"},
        {"duration_s=nan", "duration_s: expected a number"},
        {"is_detached=maybe", "is_detached: expected true or false"},
        {"node_id=xyz", "node_id: expected an id in hex"},
        {"since=yesterday", "since: expected a time"},
        {"limit=0", "limit: expected a number from 1 to 1000"},
        {"limit=1001", "limit: expected a number from 1 to 1000"},
        {"limit=1&limit=2", "limit: given twice"},
        {"sort=size", "sort: actors have no field 'size'; they have id, cluster"},
        {"sort=labels", "is an object or a list, so records cannot be sorted"},
        {"sort=serialized_runtime_env", "is stored compressed, so records cannot be sorted"},
        {"fields=id,evidence", "fields: actors have no field 'evidence'"},
        {"format=xml", "format: expected one of json, table, csv"},
        {"q=100%", "write it as %25"},
        {"name=%FF", "is not UTF-8"},
        {"name=a%00b", "is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_problem(get(world, text_of(world, "/api/v1/actors?%s", refusals[i].name)), 400,
                       refusals[i].value);
}

static void a_query_has_bounds(void **state)
{
    struct world *world = *state;
    assert_problem(get(world, text_of(world, "/api/v1/actors?pid=%s1", repeated(world, "1,", 250))),
                   400, "at most 50 filters and 250 values");
    assert_problem(get(world, text_of(world, "/api/v1/actors?q=%s", repeated(world, "x", 1001))),
                   400, "limit of 1000 bytes");
    assert_ids(
        get(world, text_of(world, "/api/v1/tasks?task_id=%s7a", repeated(world, "7b,", 249))), "");
}

static void every_scalar_field_of_every_list_filters_and_sorts(void **state)
{
    struct world *world = *state;
    static const char *const samples[] = {
        [TYPE_TEXT] = "x",   [TYPE_HEX] = "ab",    [TYPE_WORD] = "X", [TYPE_INT] = "1",
        [TYPE_REAL] = "1.5", [TYPE_BOOL] = "true", [TYPE_TIME] = "1h"};
    static const char *const comparisons[] = {"=", "!=", ".gte=", "=,"};
    for (const struct route *route = routes; route < routes + route_count; route++) {
        const bool is_list = route->takes_filters && !strchr(route->pattern, '{');
        for (field_id i = 0; is_list && i < route->kind->field_count; i++) {
            const struct field *field = &route->kind->fields[i];
            if (!field_is_comparable(field) || field->flags & IS_HIDDEN)
                continue;
            if (i == FIELD_STATUS && !route->kind->state_count) {
                const struct reply *reply =
                    get(world, text_of(world, "%s?status=X", route->pattern));
                assert_status(reply, 400);
                assert_contains(reply_field(reply, "detail"), "have no status");
                continue;
            }
            const char *value =
                i == FIELD_STATUS ? route->kind->states[0].name : samples[field->type];
            const char *sort =
                route_takes(route, "sort") ? text_of(world, "sort=%s", field->name) : "";
            for (size_t c = 0; c < COUNT(comparisons); c++)
                assert_status(get(world, text_of(world, "%s?%s%s%s&%s", route->pattern, field->name,
                                                 comparisons[c], value, sort)),
                              200);
        }
    }
}

static void an_id_of_rays_is_found_in_upper_case_too(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "0a000000", .at = 1, .start = 1);
    given_driver(world, .id = "0b000000", .at = 1, .start = 1, .submission = "Nightly");
    given_actor(world, .id = "ab", .state = "ALIVE", .at = 1);
    given_task(world, .id = "cd", .state = "RUNNING", .at = 1);
    assert_field(get(world, "/api/v1/jobs/0A000000"), "id", "0a000000");
    assert_field(get(world, "/api/v1/jobs/0B000000"), "id", "Nightly");
    assert_field(get(world, "/api/v1/actors/AB"), "id", "ab");
    assert_field(get(world, "/api/v1/tasks/CD.0"), "id", "cd.0");
    assert_status(get(world, "/api/v1/jobs/NIGHTLY"), 404);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_list_spans_clusters_newest_first),
        WORLD_TEST(a_filter_takes_any_of_its_values),
        WORLD_TEST(a_negated_filter_keeps_records_that_lack_the_field),
        WORLD_TEST(ranges_include_their_ends),
        WORLD_TEST(links_and_labels_are_filters),
        WORLD_TEST(a_span_selects_what_was_alive_in_it),
        WORLD_TEST(a_search_looks_in_names_and_errors_and_has_no_wildcards),
        WORLD_TEST(sorting_puts_nulls_last_and_breaks_ties_by_id),
        WORLD_TEST(a_name_means_all_its_clusters_in_a_list_and_the_newest_alone),
        WORLD_TEST(fields_picks_and_orders_the_members),
        WORLD_TEST(a_page_has_100_records_and_links_to_the_next),
        WORLD_TEST(pages_add_up_to_the_list_in_every_order),
        WORLD_TEST(a_token_fits_only_its_own_list),
        WORLD_TEST(a_bad_parameter_is_named_with_what_would_be_right),
        WORLD_TEST(a_query_has_bounds),
        WORLD_TEST(an_id_of_rays_is_found_in_upper_case_too),
        WORLD_TEST(every_scalar_field_of_every_list_filters_and_sorts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
