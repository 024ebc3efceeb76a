/* A record that cannot be read fails only what touches it. */
#include "store/admin/check.h"
#include "store/model/kinds.h"
#include "tests/support/events.h"
#include "tests/support/state.h"

static void damage(struct world *world, const char *table, const char *id)
{
    sql_write(world, text_of(world, "UPDATE %s SET history = ?1 WHERE id = '%s'", table, id),
              value_bytes("\xff\xff\xff", 3));
}

static void given_a_failed_training(struct world *world)
{
    given_node(world, "0e", "ALIVE", 1, 1);
    given_driver(world, "01000000", NULL, 1, 1, .submission = "s");
    given_actor(world, "a1", "ALIVE", 2, .job = "01000000", .node = "0e");
    given_task(world, "71", "RUNNING", 3, .job = "01000000", .actor = "a1", .node = "0e");
    given_run(world, "r", "RUNNING", 3, 3, .job = "01000000", .actor = "a1");
    given_attempt(world, "t", "ERRORED", 5, 4, 5, .run = "r",
                  .more = "'workers': [{'world_rank': 0, 'actor_id': 'oQ==', 'node_id': 'Dg=='}]");
}

static void collect_fault(void *faults, const char *fault)
{
    buffer_put_listed(faults, fault);
}

static const char *faults_of(struct world *world)
{
    SCOPED(buffer) faults = {0};
    struct error err;
    int64_t records;
    assert_ok(check_database(world->options.location, NULL, collect_fault, &faults, &records, &err),
              err);
    return text_of(world, "%s", buffer_text(&faults));
}

static void a_due_recheck_of_a_damaged_run_stops_neither_writes_nor_a_start(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'bad', 'lease_s': 5}"), 201);
    assert_status(post(world, "/api/v1/runs", "{'id': 'good', 'lease_s': 5}"), 201);
    damage(world, "runs", "bad");

    world->options.grace = 0;
    restart_store(world);
    pass_seconds(world, GRACE);

    assert_field(get(world, "/api/v1/runs/good"), "status", "ABORTED");
    assert_status(post(world, "/api/v1/runs", "{'id': 'new'}"), 201);
    assert_status(get(world, "/readyz"), 200);
    assert_status(get(world, "/metrics"), 200);
    assert_ids(get(world, "/api/v1/runs?sort=id"), "bad good new");
    assert_problem(get(world, "/api/v1/runs/bad"), 500, "history of run 'bad' is damaged");
    assert_problem(patch(world, "/api/v1/runs/bad", "{'name': 'n'}"), 500, "run 'bad' is damaged");
    assert_status(get(world, "/readyz"), 200);
}

static void an_event_on_a_damaged_record_is_not_acknowledged(void **state)
{
    struct world *world = *state;
    given_actor(world, "a1", "ALIVE", 1);
    damage(world, "actors", "a1");

    assert_problem(post_events(world, event_line(world, actor, "a1", "DEAD", 2)), 500,
                   "history of actor 'a1' is damaged, in cluster 'c1'");

    assert_field(get(world, "/api/v1/actors"), "items.*.status", "ALIVE");
    assert_status(get(world, "/readyz"), 200);
}

static void the_rest_of_a_batch_is_stored_past_a_damaged_record(void **state)
{
    struct world *world = *state;
    given_actor(world, "a1", "ALIVE", 1);
    damage(world, "actors", "a1");

    assert_problem(
        post_events(world, text_of(world, "%s\n%s", event_line(world, actor, "a1", "DEAD", 2),
                                   event_line(world, actor, "a2", "ALIVE", 2))),
        500, "actor 'a1' is damaged");

    assert_ids(get(world, "/api/v1/actors?sort=id"), "a1 a2");
}

static void a_damaged_log_refuses_a_post_but_holds_up_no_feed(void **state)
{
    struct world *world = *state, *source = another_world(world);
    assert_status(post(source, "/api/v1/runs", "{'id': 'r'}"), 201);
    const char *bad = reply_field(post(source, "/api/v1/runs/r/lines?world_rank=0", "a\n"), "id");
    assert_status(
        request(world, "POST", "/api/v1/events", get(source, "/api/v1/export?logs=true")->body),
        200);
    damage(world, "logs", bad);
    assert_status(post(source, "/api/v1/runs/r/lines?world_rank=1", "b\n"), 200);

    assert_status(
        request(world, "POST", "/api/v1/events", get(source, "/api/v1/export?logs=true")->body),
        200);

    assert_field(get(world, "/api/v1/logs?world_rank=1"), "items.0.size", "2");
    assert_problem(post(world, "/api/v1/runs/r/lines?world_rank=0", "c\n"), 500, "is damaged");
}

static const struct {
    const char *table, *id;
} victims[] = {{"clusters", "c1"}, {"nodes", "0e"},   {"drivers", "01000000"},
               {"jobs", "s"},      {"actors", "a1"},  {"tasks", "71.0"},
               {"runs", "r"},      {"attempts", "t"}, {"workers", "t.0"}};

static void whatever_is_damaged_its_neighbours_go_on_and_it_can_be_deleted(void **state)
{
    for (size_t i = 0; i < COUNT(victims); i++) {
        struct world *world = another_world(*state);
        given_a_failed_training(world);
        damage(world, victims[i].table, victims[i].id);

        given_driver(world, "02000000", NULL, 6, 6, 7, .submission = "s");
        given_attempt(world, "u", "RUNNING", 6, 6, .run = "r");
        given_actor(world, "a2", "ALIVE", 6, .node = "0e");
        pass_seconds(world, GRACE);
        const char *named =
            text_of(world, "the stored history of %s '%s' is damaged, in cluster 'c1'",
                    kind_named(victims[i].table)->singular, victims[i].id);
        assert_string_equal(faults_of(world), named);

        assert_status(request(world, "DELETE", "/api/v1/clusters/c1"), 200);
        assert_string_equal(
            sql_column(world, text_of(world, "SELECT id FROM %s", victims[i].table)), "");
        assert_string_equal(faults_of(world), "");
    }
}

static void whatever_is_damaged_can_be_pruned(void **state)
{
    for (size_t i = 0; i < COUNT(victims); i++) {
        struct world *world = another_world(*state);
        given_a_failed_training(world);
        const bool is_cluster = kind_named(victims[i].table) == &cluster_kind;
        if (!is_cluster)
            damage(world, victims[i].table, victims[i].id);
        assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
        pass_seconds(world, GRACE);
        if (is_cluster)
            damage(world, victims[i].table, victims[i].id);

        /* What an open record rests on stays until that has gone. */
        for (int pass = 0; pass < 2; pass++)
            assert_status(post(world, "/api/v1/prune?retain=1s", ""), 200);

        assert_string_equal(sql_column(world, "SELECT id FROM clusters"), "");
        assert_counters_are_exact(world);
    }
}

static void a_job_can_be_stopped_though_a_field_of_its_driver_and_run_is_damaged(void **state)
{
    struct world *world = *state;
    const struct value cut_frame = value_bytes("\x28\xB5\x2F\xFD", 4);
    given_a_failed_training(world);
    sql_write(world, "UPDATE drivers SET runtime_env_info = ?1", cut_frame);
    sql_write(world, "UPDATE runs SET train_run_panels = ?1", cut_frame);

    given_submission(world, "s", "STOPPED", 6);

    assert_field(get(world, "/api/v1/jobs"), "items.*.status", "STOPPED");
    assert_status(get(world, "/readyz"), 200);
}

static void check_names_every_damaged_record(void **state)
{
    struct world *world = *state;
    given_a_failed_training(world);
    damage(world, "actors", "a1");
    sql_write(world, "UPDATE runs SET train_run_panels = ?1", value_bytes("\x28\xB5\x2F\xFD", 4));

    const struct bytes faults = bytes_of(faults_of(world));

    assert_true(bytes_contain(faults, "history of actor 'a1'"));
    assert_true(bytes_contain(faults, "train_run_panels of run 'r'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_due_recheck_of_a_damaged_run_stops_neither_writes_nor_a_start),
        WORLD_TEST(an_event_on_a_damaged_record_is_not_acknowledged),
        WORLD_TEST(the_rest_of_a_batch_is_stored_past_a_damaged_record),
        WORLD_TEST(a_damaged_log_refuses_a_post_but_holds_up_no_feed),
        WORLD_TEST(whatever_is_damaged_its_neighbours_go_on_and_it_can_be_deleted),
        WORLD_TEST(whatever_is_damaged_can_be_pruned),
        WORLD_TEST(a_job_can_be_stopped_though_a_field_of_its_driver_and_run_is_damaged),
        WORLD_TEST(check_names_every_damaged_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
