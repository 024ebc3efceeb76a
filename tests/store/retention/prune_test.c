/* What retention removes, what it leaves, and that it stays removed. The clock is at 3600. */
#include "tests/support/events.h"

#include "store/retention/prune.h"
#include "tests/support/state.h"

static const struct reply *prune(struct world *world, const char *query)
{
    return post(world, text_of(world, "/api/v1/prune?%s", query), "");
}

static const struct reply *delete_cluster(struct world *world, const char *rest)
{
    return request(world, "DELETE", text_of(world, "/api/v1/clusters/%s", rest));
}

static const char *dead_actors(struct world *world, int count)
{
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < count; i++)
        buffer_puts(&lines, event_line(world, actor, .id = text_of(world, "%08x", i + 1),
                                       .state = i % 10 ? "DEAD" : "ALIVE", .at = 1 + i % 7,
                                       .name = i % 3 ? "A" : "B", .job = "01000000"));
    return text_of(world, "%s", buffer_text(&lines));
}

static void only_what_ended_long_ago_goes(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "DEAD", .at = 10);
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 10);
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 10);
    given_actor(world, .id = "a3", .state = "DEAD", .at = 3000);

    assert_field(prune(world, "retain=30m"), "by_kind", "{'actors':1}");

    assert_ids(get(world, "/api/v1/actors?sort=id"), "a2 a3");
    assert_field(get(world, "/api/v1/summary/actors"), "total", "2");
    assert_ids(get(world, "/api/v1/clusters"), "c1");
}

static void tasks_have_a_time_of_their_own(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "DEAD", .at = 10);
    given_task(world, .id = "b1", .state = "FINISHED", .at = 20);

    assert_field(prune(world, "retain_tasks=30m"), "by_kind", "{'tasks':1}");

    /* The tasks' watermark is theirs alone. */
    given_actor(world, .id = "a2", .state = "DEAD", .at = 5);
    assert_ids(get(world, "/api/v1/actors"), "a1 a2");
    assert_problem(prune(world, "retain=1h&retain_tasks=2h"), 400, "longer than their jobs");
    assert_problem(prune(world, "retain=soon"), 400, "retain: expected a duration");
    assert_problem(prune(world, "dry_run=true"), 400, "say what to keep");
}

static void an_open_run_keeps_its_old_attempts_and_can_learn_of_more(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "open", .state = "RUNNING", .at = 1, .start = 1);
    given_attempt(world, .id = "first", .run = "open", .state = "ERRORED", .at = 5, .end = 5);
    given_run(world, .id = "old", .state = "FINISHED", .at = 50, .start = 1, .end = 50);
    given_attempt(world, .id = "only", .run = "old", .state = "FINISHED", .at = 50, .end = 50);

    assert_field(prune(world, "retain=30m"), "by_kind", "{'runs':1,'attempts':1}");

    given_attempt(world, .id = "late", .run = "open", .state = "ERRORED", .at = 9, .end = 9);
    assert_ids(get(world, "/api/v1/attempts?sort=id"), "first late");
}

static void pruned_events_expire_and_newer_ones_do_not(void **state)
{
    struct world *world = *state;
    const char *events =
        text_of(world, "%s%s%s", event_line(world, actor, .id = "a1", .state = "ALIVE", .at = 1),
                event_line(world, actor, .id = "a1", .state = "DEAD", .at = 10),
                event_line(world, actor, .id = "a2", .state = "ALIVE", .at = 2));
    assert_field(post_events(world, events), "expired", "0");
    assert_field(prune(world, "retain=30m"), "total", "1");
    restart_store(world);

    const struct reply *again = post_events(world, events);
    given_actor(world, .id = "a3", .state = "DEAD", .at = 12);
    given_actor(world, .id = "a4", .state = "DEAD", .at = 1, .cluster = "c2");

    assert_field(again, "accepted", "3");
    assert_field(again, "expired", "2");
    assert_ids(get(world, "/api/v1/actors?sort=id"), "a2 a3 a4");
}

static void a_dry_run_counts_what_many_steps_then_remove(void **state)
{
    struct world *world = *state;
    given(world, dead_actors(world, 1500));

    assert_field(prune(world, "retain=30m&dry_run=true"), "by_kind", "{'actors':1350}");
    assert_field(get(world, "/api/v1/summary/actors"), "total", "1500");
    assert_field(prune(world, "retain=30m"), "by_kind", "{'actors':1350}");

    assert_field(get(world, "/api/v1/summary/actors"), "by_status", "{'ALIVE':150}");
    assert_counters_are_exact(world);
    assert_field(prune(world, "retain=30m"), "total", "0");
}

static void a_cluster_goes_once_it_is_over_and_empty(void **state)
{
    struct world *world = *state;
    const char *events = dead_actors(world, 20);
    given(world, events);
    given_actor(world, .id = "a1", .state = "DEAD", .at = 1, .cluster = "c2");
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    pass_seconds(world, GRACE);

    assert_field(prune(world, "retain=30m&dry_run=true"), "by_kind", "{'clusters':1,'actors':21}");
    assert_field(prune(world, "retain=30m"), "by_kind", "{'clusters':1,'actors':21}");

    assert_field(post_events(world, events), "expired", "20");
    assert_ids(get(world, "/api/v1/clusters"), "c2");
    assert_counters_are_exact(world);
}

static void deleting_takes_all_of_one_cluster_and_nothing_else(void **state)
{
    struct world *world = *state;
    const char *events = dead_actors(world, 900);
    given(world, events);
    given_actor(world, .id = "a1", .state = "DEAD", .at = 1, .cluster = "c2");

    assert_field(delete_cluster(world, "c1"), "by_kind", "{'clusters':1,'actors':900}");

    assert_field(post_events(world, events), "expired", "900");
    assert_ids(get(world, "/api/v1/actors"), "a1");
    assert_counters_are_exact(world);
    assert_problem(delete_cluster(world, "c1"), 404, "no cluster with the id 'c1'");
}

static void a_forgotten_cluster_can_be_imported_again(void **state)
{
    struct world *world = *state, *untouched = another_world(world);
    const char *events = dead_actors(world, 20);
    given(world, events);
    given(untouched, events);

    assert_field(delete_cluster(world, "c1?forget=true"), "total", "21");

    assert_field(post_events(world, events), "expired", "0");
    assert_same_state(world, untouched);
}

static void a_cluster_can_be_forgotten_after_it_has_gone(void **state)
{
    struct world *world = *state;
    const char *events = dead_actors(world, 20);
    given(world, events);
    assert_status(delete_cluster(world, "c1"), 200);

    assert_field(delete_cluster(world, "c1?forget=true"), "total", "0");

    assert_status(delete_cluster(world, "c1?forget=true"), 404);
    assert_field(post_events(world, events), "expired", "0");
}

static void a_deleted_record_from_the_future_blocks_no_live_event(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = NOW + 100000);
    assert_status(delete_cluster(world, "c1"), 200);
    given_actor(world, .id = "a2", .state = "ALIVE", .at = NOW + 1);
    assert_ids(get(world, "/api/v1/actors"), "a2");
}

static void evidence_stays_until_its_conclusion_is_drawn(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = 1, .start = 1, .actor = "a1");
    given_actor(world, .id = "a1", .state = "DEAD", .at = 5);
    given_node(world, .id = "b1", .state = "DEAD", .at = 9, .more = "'is_head_node': true");

    assert_field(prune(world, "retain=30m"), "total", "0");

    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r"), "inferred.reason", "controller_died");
    assert_field(prune(world, "retain=30m"), "by_kind", "{'actors':1,'runs':1}");
    pass_seconds(world, LOST_AFTER);
    assert_field(prune(world, "retain=30m"), "by_kind", "{'clusters':1,'nodes':1}");
}

static void a_kept_attempt_keeps_the_node_that_failed_it(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "b1", .state = "DEAD", .at = 9);
    given_node(world, .id = "b2", .state = "DEAD", .at = 9);
    given_run(world, .id = "r", .state = "RUNNING", .at = 1, .start = 1);
    given_attempt(world, .id = "a", .run = "r", .state = "ERRORED", .at = 10, .end = 10,
                  .more = "'workers': [{'world_rank': 0, 'node_id': 'sQ=='}]");

    assert_field(prune(world, "retain=30m"), "by_kind", "{'nodes':1}");
    assert_ids(get(world, "/api/v1/nodes"), "b1");

    given_run(world, .id = "r", .state = "ERRORED", .at = 11, .end = 11);
    const char *rest = "{'nodes':1,'runs':1,'attempts':1,'workers':1}";
    assert_field(prune(world, "retain=30m&dry_run=true"), "by_kind", rest);
    assert_field(prune(world, "retain=30m"), "by_kind", rest);
}

static void what_a_feed_notes_of_a_deleted_cluster_goes_in_time(void **state)
{
    struct world *world = *state;
    given(world,
          double_quoted(
              world,
              text_of(world,
                      "{'source_type': 'RUNLEDGER_FEED', 'timestamp': %d,"
                      " 'event_data': {'id': 'follow x', 'status': 'ACTIVE', 'type': 'FOLLOW'}}",
                      EPOCH + 10)));
    assert_ids(get(world, "/api/v1/clusters"), "");

    assert_status(prune(world, "retain=2h"), 200);
    assert_ids(get(world, "/api/v1/feeds"), "follow x");
    assert_status(prune(world, "retain=30m"), 200);
    assert_ids(get(world, "/api/v1/feeds"), "");
}

struct busy_deletion {
    struct prune prune;
    struct arena *arena;
    int arrivals, arrived;
};

/* Each arrival is behind the walk, and more than it takes in a step. */
static bool delete_while_events_arrive(void *context, struct txn *txn, struct error *err)
{
    struct busy_deletion *busy = context;
    if (!prune_write(&busy->prune, txn, err))
        return false;
    const struct kind *walked = all_kinds[kind_count - 1 - busy->prune.progress.kind];
    if (prune_is_done(&busy->prune) || walked != &actor_kind || busy->arrived++ >= busy->arrivals)
        return true;
    for (int i = 0; i < 500; i++) {
        const char *id = arena_printf(busy->arena, "%04x%04x", busy->arrived, i);
        const struct report behind =
            report_new(&actor_kind, "c1", id, time_at(-busy->arrived), busy->arena);
        if (!txn_report(txn, &behind, err))
            return false;
    }
    return true;
}

static void a_deletion_goes_back_for_late_arrivals_but_not_for_ever(void **state)
{
    struct world *world = *state;
    struct error err;
    struct busy_deletion endless = {{.cluster = "c1"}, &world->arena, 100};
    struct busy_deletion brief = {{.cluster = "c1"}, &world->arena, 1};
    given(world, dead_actors(world, 500));

    assert_ok(store_write(world->api.store, delete_while_events_arrive, &endless, &err), err);
    assert_true(prune_was_outrun(&endless.prune));
    assert_ids(get(world, "/api/v1/clusters"), "c1");

    assert_status(delete_cluster(world, "c1?forget=true"), 200);
    given(world, dead_actors(world, 500));
    assert_ok(store_write(world->api.store, delete_while_events_arrive, &brief, &err), err);
    assert_int_equal(brief.prune.progress.walks, 1);
    assert_ids(get(world, "/api/v1/clusters"), "");
    assert_counters_are_exact(world);
}

struct unlucky_prune {
    struct prune prune;
    int runs;
};

static bool fail_every_third_run(void *context, struct txn *txn, struct error *err)
{
    struct unlucky_prune *unlucky = context;
    return prune_write(&unlucky->prune, txn, err) &&
           (unlucky->runs++ % 3 != 1 || error_set(err, ERROR_FULL, "as planned"));
}

static void a_step_that_is_rolled_back_is_taken_again(void **state)
{
    struct world *world = *state;
    struct unlucky_prune unlucky = {{.cutoffs.records = time_at(100)}};
    struct error err;
    given(world, dead_actors(world, 1500));

    assert_ok(store_write(world->api.store, fail_every_third_run, &unlucky, &err), err);

    assert_true(unlucky.runs > 4);
    assert_int_equal(prune_total(&unlucky.prune), 1350);
    assert_field(get(world, "/api/v1/summary/actors"), "total", "150");
    assert_counters_are_exact(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(only_what_ended_long_ago_goes),
        WORLD_TEST(tasks_have_a_time_of_their_own),
        WORLD_TEST(an_open_run_keeps_its_old_attempts_and_can_learn_of_more),
        WORLD_TEST(pruned_events_expire_and_newer_ones_do_not),
        WORLD_TEST(a_dry_run_counts_what_many_steps_then_remove),
        WORLD_TEST(a_cluster_goes_once_it_is_over_and_empty),
        WORLD_TEST(deleting_takes_all_of_one_cluster_and_nothing_else),
        WORLD_TEST(a_forgotten_cluster_can_be_imported_again),
        WORLD_TEST(a_cluster_can_be_forgotten_after_it_has_gone),
        WORLD_TEST(a_deleted_record_from_the_future_blocks_no_live_event),
        WORLD_TEST(evidence_stays_until_its_conclusion_is_drawn),
        WORLD_TEST(a_kept_attempt_keeps_the_node_that_failed_it),
        WORLD_TEST(what_a_feed_notes_of_a_deleted_cluster_goes_in_time),
        WORLD_TEST(a_deletion_goes_back_for_late_arrivals_but_not_for_ever),
        WORLD_TEST(a_step_that_is_rolled_back_is_taken_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
