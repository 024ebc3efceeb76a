/* What retention removes, what it leaves, and that it stays removed. The clock is at 3600. */
#include "tests/support/events.h"

#include "store/prune.h"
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
    struct unlucky_prune unlucky = {{.before = time_at(100)}};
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
        WORLD_TEST(a_step_that_is_rolled_back_is_taken_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
