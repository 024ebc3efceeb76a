/* What the change log holds. */
#include "tests/support/events.h"

#include "store/model/kinds.h"
#include "store/query/change_log.h"
#include "store/write/txn_private.h"

/* As "id:FROM>TO", with "?" after an inferred one. It moves `after` past them. */
static const char *changes_since(struct world *world, const struct kind *kind, int64_t *after)
{
    SCOPED(snapshot) snapshot = {0};
    SCOPED(buffer) text = {0};
    struct error err;
    struct change_mask wanted = {0};
    struct change_page page = {0};
    change_mask_add_kind(&wanted, kind);
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    while (!page.is_latest) {
        const struct change_query query = {*after, wanted.kinds};
        assert_ok(changes_select(snapshot.db, &query, &page, &world->arena, &err), err);
        for (size_t i = 0; i < page.count; i++) {
            const struct change *change = &page.changes[i];
            buffer_printf(&text, "%s%s:%s>%s%s", text.size ? " " : "", change->id,
                          change->previous_status ? change->previous_status : "", change->status,
                          change->is_inferred ? "?" : "");
        }
        *after = page.read_to;
    }
    return arena_string(&world->arena, buffer_text(&text));
}

#define assert_changes(kind, expected) \
    assert_string_equal(changes_since(world, &(kind), &after), expected)

#define RUN(status, time) \
    event_line(world, run, .id = "r", .state = (status), .at = (time), .actor = "0c")

static void changes_are_in_the_order_of_commits_not_of_events(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    given_run(world, .id = "b", .state = "RUNNING", .at = 50);
    given_run(world, .id = "a", .state = "RUNNING", .at = 10);
    given_run(world, .id = "b", .state = "FINISHED", .at = 60);
    assert_changes(run_kind, "b:>RUNNING a:>RUNNING b:RUNNING>FINISHED");
    assert_changes(run_kind, "");
}

static void one_batch_gives_each_of_its_transitions(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    given(world, text_of(world, "%s%s", RUN("RUNNING", 2), RUN("INITIALIZING", 1)));
    assert_changes(run_kind, "r:>INITIALIZING r:INITIALIZING>RUNNING");
    given(world, text_of(world, "%s%s", RUN("RESTARTING", 2), RUN("RUNNING", 3)));
    assert_changes(run_kind, "r:RUNNING>RESTARTING r:RESTARTING>RUNNING");
}

static void late_and_repeated_events_change_nothing(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    const char *running = RUN("RUNNING", 5);
    given(world, running);
    assert_changes(run_kind, "r:>RUNNING");
    given(world, running);
    given(world, RUN("RUNNING", 6));
    given(world, RUN("SCHEDULING", 2));
    assert_changes(run_kind, "");
    given(world, text_of(world, "%s%s", RUN("INITIALIZING", 1), RUN("FINISHED", 9)));
    assert_changes(run_kind, "r:RUNNING>FINISHED");
    given(world, RUN("ERRORED", 10));
    assert_changes(run_kind, "");
}

static void late_events_of_the_same_second_reopen_nothing(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    given(world, RUN("ERRORED", 5));
    given(world, text_of(world, "%s%s", RUN("INITIALIZING", 5), RUN("SCHEDULING", 5)));
    assert_changes(run_kind, "r:>ERRORED");
}

static void infer_an_abort(struct world *world)
{
    given(world, RUN("RUNNING", 5));
    given_actor(world, .id = "0c", .state = "DEAD", .at = 20);
    pass_seconds(world, GRACE);
}

static void an_inferred_end_is_marked_and_a_report_replaces_it(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    infer_an_abort(world);
    assert_changes(run_kind, "r:>RUNNING r:RUNNING>ABORTED?");
    given(world, RUN("RESTARTING", 10));
    assert_changes(run_kind, "");
    given(world, RUN("FINISHED", 15));
    assert_changes(run_kind, "r:ABORTED>FINISHED");
}

static void a_report_confirms_an_inferred_end(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    infer_an_abort(world);
    given(world, RUN("ABORTED", 21));
    assert_changes(run_kind, "r:>RUNNING r:RUNNING>ABORTED? r:ABORTED>ABORTED");
}

static void a_task_gives_only_its_latest_status_in_each_commit(void **state)
{
    struct world *world = *state;
    int64_t after = 0;
    given(world,
          text_of(world, "%s%s",
                  event_line(world, task, .id = "7a", .state = "PENDING_ARGS_AVAIL", .at = 1),
                  event_line(world, task, .id = "7a", .state = "FINISHED", .at = 3)));
    given_task(world, .id = "7a", .state = "RUNNING", .at = 2);
    assert_changes(task_kind, "7a.0:>FINISHED");
}

/* Whatever the order and the batches, a listener that follows the log knows the status. */
static void the_log_is_a_chain_that_ends_in_the_status(void **state)
{
    static const char *const statuses[] = {"INITIALIZING", "SCHEDULING", "RUNNING", "RESTARTING",
                                           "SCHEDULING",   "RUNNING",    "FINISHED"};
    struct world *world = *state;
    struct dice dice = {6};
    for (int round = 0; round < 100; round++) {
        const char *id = text_of(world, "r%d", round), *lines[COUNT(statuses)], *batch = "";
        int64_t time = 1;
        for (size_t i = 0; i < COUNT(statuses); i++) {
            time += (int64_t)dice_roll(&dice, 2);
            lines[i] = event_line(world, run, .id = id, .state = statuses[i], .at = time);
        }
        dice_shuffle(&dice, lines, COUNT(lines));
        for (size_t i = 0; i < COUNT(lines); i++) {
            batch = text_of(world, "%s%s", batch, lines[i]);
            if (i + 1 == COUNT(lines) || !dice_roll(&dice, 3)) {
                given(world, batch);
                batch = "";
            }
        }
    }
    assert_string_equal(
        sql_column(world, "SELECT id FROM (SELECT *, lag(status) OVER own AS before,"
                          "  lead(status) OVER own AS next FROM changes WHERE kind = 'runs'"
                          "  WINDOW own AS (PARTITION BY id ORDER BY serial)) AS chain"
                          " WHERE previous_status IS DISTINCT FROM before OR status = before"
                          "  OR (next IS NULL) != (status = 'FINISHED')"),
        "");
    assert_string_equal(sql_column(world, "SELECT count(*) FROM changes WHERE status = 'FINISHED'"),
                        "100");
}

static bool skip_ahead(void *serial, struct txn *txn, struct error *err)
{
    return db_run(txn->set.db,
                  "INSERT INTO changes (serial, kind, cluster, id, status, previous_status, "
                  "inferred, time) SELECT ?1, kind, cluster, id, status, NULL, 0, time"
                  " FROM changes WHERE serial = 1",
                  ARGS(value_int(*(int64_t *)serial)), err);
}

static void a_cursor_holds_until_a_change_after_it_is_pruned(void **state)
{
    struct world *world = *state;
    struct error err;
    given(world, RUN("INITIALIZING", 1));
    given(world, RUN("RUNNING", 2));
    assert_ok(store_write(world->api.store, skip_ahead, &(int64_t){200001}, &err), err);
    given(world, RUN("FINISHED", 3));
    restart_store(world);
    assert_string_equal(sql_column(world, "SELECT serial FROM changes"), "3 200001 200002");
    assert_problem(get(world, "/api/v1/changes?after=1"), 410, "pruned");
    assert_problem(get(world, "/api/v1/changes?after=200003"), 410, "not from this database");
    int64_t after = 2;
    assert_contains(changes_since(world, &run_kind, &after), "r:RUNNING>FINISHED");
}

static void a_cursor_outlasts_the_changes_that_it_does_not_ask_for(void **state)
{
    struct world *world = *state;
    struct error err;
    given_run(world, .id = "r", .state = "RUNNING", .at = 1);
    int64_t after = 2;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);
    given_node(world, .id = "0d", .state = "ALIVE", .at = 1, .cluster = "c2");
    assert_ok(store_write(world->api.store, skip_ahead, &(int64_t){300000}, &err), err);
    given_run(world, .id = "r", .state = "FINISHED", .at = 2);
    assert_string_equal(sql_column(world, "SELECT min(serial) FROM changes"), "300000");

    assert_problem(get(world, "/api/v1/changes?after=2"), 410, "pruned");
    assert_problem(get(world, "/api/v1/changes?after=2&kind=runs,actors"), 410, "pruned");
    assert_problem(get(world, "/api/v1/changes?after=2&kind=nodes&cluster=c2"), 410, "pruned");
    assert_problem(get(world, "/api/v1/changes?after=0&kind=runs"), 410, "pruned");
    assert_contains(changes_since(world, &run_kind, &after), "r:RUNNING>FINISHED");

    struct value c1 = value_text("c1");
    const struct change_query nodes_of_c1 = {
        2, kind_bit(&node_kind), {FIELD_CLUSTER, .values = &c1, .count = 1}};
    SCOPED(snapshot) snapshot = {0};
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    assert_ok(changes_check_cursor(snapshot.db, &nodes_of_c1, &err), err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(changes_are_in_the_order_of_commits_not_of_events),
        WORLD_TEST(one_batch_gives_each_of_its_transitions),
        WORLD_TEST(late_and_repeated_events_change_nothing),
        WORLD_TEST(late_events_of_the_same_second_reopen_nothing),
        WORLD_TEST(an_inferred_end_is_marked_and_a_report_replaces_it),
        WORLD_TEST(a_report_confirms_an_inferred_end),
        WORLD_TEST(a_task_gives_only_its_latest_status_in_each_commit),
        WORLD_TEST(the_log_is_a_chain_that_ends_in_the_status),
        WORLD_TEST(a_cursor_holds_until_a_change_after_it_is_pruned),
        WORLD_TEST(a_cursor_outlasts_the_changes_that_it_does_not_ask_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
