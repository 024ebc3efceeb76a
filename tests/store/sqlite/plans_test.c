/* The plans of the common queries, for every kind. */
#include "api/router.h"
#include "tests/support/events.h"

#include "api/query/parameters.h"
#include "store/model/kinds.h"
#include "store/query/select.h"

/* The query that a GET of this route makes with at most one parameter, as SQLite would run it. */
static const char *plan_of(struct world *world, const char *path, const char *name,
                           const char *value)
{
    struct pair parameter = {name, value};
    SCOPED(call) call = {&world->api, {"GET", path, &parameter, name != NULL}};
    SCOPED(sql) sql = {0};
    struct query query;
    struct error err;
    assert_true(call_route(&call));
    assert_ok(parse_conditions(&call, &query, &err) && parse_paging(&call, &query, &err), err);
    sql_add(&sql, "EXPLAIN QUERY PLAN ");
    if (strstr(path, "/summary/"))
        select_summary_sql(&sql, &query,
                           query.kind->group_field ? query.kind->group_field : FIELD_CLUSTER);
    else
        select_page_sql(&sql, &query);

    SCOPED(snapshot) snapshot = {0};
    SCOPED(buffer) plan = {0};
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    SCOPED(stmt) step = stmt_start(snapshot.db, sql_text(&sql), sql_args(&sql));
    buffer_printf(&plan, "%s?%s", path, name ? name : "");
    while (stmt_next(&step))
        buffer_put_listed(&plan, stmt_value(&step, 3).text);
    assert_ok(stmt_finish(&step, &err), err);
    return text_of(world, "%s", buffer_text(&plan));
}

/* Our notes on feeds are too few to need indexes, and series have no list of records. */
static bool holds_history(const struct kind *kind)
{
    return !kind->part_of && !kind->is_bookkeeping && kind != &series_kind;
}

static void a_summary_reads_only_counters(void **state)
{
    struct world *world = *state;
    static const char counters[] = "SEARCH t USING PRIMARY KEY (kind=? AND level=?";
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        const char *path = text_of(world, "/api/v1/summary/%s", kind->name);
        if (kind->uncounted)
            continue;
        assert_contains(plan_of(world, path, NULL, NULL), counters);
        assert_contains(plan_of(world, path, "status", kind->states[0].name), counters);
        assert_contains(plan_of(world, path, "cluster", "c1"), counters);
        if (kind->job_field)
            assert_contains(plan_of(world, path, "job_id", "01000000"), counters);
    }
}

static void the_first_page_walks_an_index_in_order(void **state)
{
    struct world *world = *state;
    for (size_t k = 0; k < kind_count; k++) {
        if (!holds_history(all_kinds[k]))
            continue;
        const char *plan =
            plan_of(world, text_of(world, "/api/v1/%s", all_kinds[k]->name), NULL, NULL);
        assert_contains(plan, text_of(world, "INDEX %s_by_time", all_kinds[k]->name));
        assert_lacks(plan, "B-TREE FOR ORDER BY");
    }
}

static void an_id_or_a_link_is_found_without_a_scan(void **state)
{
    struct world *world = *state;
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        for (field_id i = 0; holds_history(kind) && i < kind->field_count; i++)
            if (i == FIELD_ID || kind->fields[i].flags & IS_LINK)
                assert_lacks(plan_of(world, text_of(world, "/api/v1/%s", kind->name),
                                     kind->fields[i].name, "01000000"),
                             "SCAN");
    }
    assert_lacks(plan_of(world, "/api/v1/jobs", "job_id", "01000000"), "SCAN");
    assert_lacks(plan_of(world, "/api/v1/tasks", "job_id", "a-submission"), "SCAN");
}

static void a_status_or_a_cluster_is_found_without_a_scan(void **state)
{
    struct world *world = *state;
    static const struct pair lists[] = {
        {"runs", "ERRORED"}, {"jobs", "FAILED"}, {"actors", "DEAD"}, {"tasks", "FAILED"}};
    for (size_t i = 0; i < COUNT(lists); i++) {
        const char *path = text_of(world, "/api/v1/%s", lists[i].name);
        assert_lacks(plan_of(world, path, "status", lists[i].value), "SCAN");
        assert_lacks(plan_of(world, path, "cluster", "prod"), "SCAN");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_summary_reads_only_counters),
        WORLD_TEST(the_first_page_walks_an_index_in_order),
        WORLD_TEST(an_id_or_a_link_is_found_without_a_scan),
        WORLD_TEST(a_status_or_a_cluster_is_found_without_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
