/* The ends that Ray never reports: each rule, and how a conclusion comes and goes. */
#include "tests/support/events.h"
#include "tests/support/state.h"

#define DRIVER_DIED "Run aborted because the driver process exited unexpectedly."

/* Run r, with controller c0 and attempt t, whose one worker is the actor a1. */
static void given_a_running_run(struct world *world)
{
    given_actor(world, .id = "c0", .state = "ALIVE", .at = 5);
    given_run(world, .id = "r", .state = "RUNNING", .at = 10, .start = 10, .actor = "c0");
    given_attempt(world, .id = "t", .run = "r", .state = "RUNNING", .at = 11, .start = 11,
                  .more = "'workers': [{'status': 'ALIVE', 'actor_id': 'oQ=='}]");
}

static void given_a_run_whose_controller_died(struct world *world)
{
    given_a_running_run(world);
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    pass_seconds(world, GRACE);
}

static void a_dead_controller_aborts_its_run_attempt_and_workers(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "status", "ABORTED");
    assert_field(run, "status_detail", DRIVER_DIED);
    assert_time(run, "end_time", 20);
    assert_field(run, "inferred.reason", "controller_died");
    assert_field(run, "inferred.reported_status", "RUNNING");
    assert_field(run, "inferred.evidence.id", "c0");
    assert_field(run, "timeline.*.inferred", "false true");
    assert_field(run, "attempts.0.status", "ABORTED");
    assert_field(run, "attempts.0.status_detail", DRIVER_DIED);
    assert_time(run, "attempts.0.end_time", 20);
    assert_field(run, "attempts.0.workers.0.status", "DEAD");
}

static void a_conclusion_shows_in_filters_summaries_and_exports(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);

    assert_ids(get(world, "/api/v1/runs?status=aborted&inferred=true"), "r");
    assert_ids(get(world, "/api/v1/runs?inferred=controller_died"), "r");
    assert_ids(get(world, "/api/v1/runs?status=running"), "");
    assert_ids(get(world, "/api/v1/runs?inferred=false"), "");
    assert_field(get(world, "/api/v1/summary/runs"), "by_status", "{'ABORTED':1}");
    assert_field(get(world, "/api/v1/export?kind=runs"), "*.event_data.status", "ABORTED");
    assert_field(get(world, "/api/v1/export?kind=runs"), "*.inferred.reason", "controller_died");
    assert_contains(get(world, "/api/v1/runs?format=table")->body.data, "ABORTED (inferred)");
}

static void a_run_that_is_read_after_its_controller_died_is_aborted_too(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    given_run(world, .id = "r", .state = "SCHEDULING", .at = 10, .start = 10, .actor = "c0");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r"), "timeline.*.status", "SCHEDULING ABORTED");
}

static void evidence_in_another_cluster_is_none(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20, .cluster = "other");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
}

static void a_run_that_finishes_within_the_grace_never_flickers(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    pass_seconds(world, GRACE - 1);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");

    given_run(world, .id = "r", .state = "FINISHED", .at = 19, .start = 10, .end = 19);
    pass_seconds(world, 1);
    assert_field(get(world, "/api/v1/runs/r"), "timeline.*.status", "RUNNING FINISHED");
}

static void a_reported_end_replaces_a_conclusion(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);

    given_run(world, .id = "r", .state = "FINISHED", .at = 19, .start = 10, .end = 19);
    pass_seconds(world, GRACE);

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "timeline.*.status", "RUNNING FINISHED");
    assert_field(run, "inferred", "null");
    assert_field(run, "status_detail", "null");
    assert_field(run, "attempts.0.status", "FINISHED");
    assert_time(run, "attempts.0.workers.0.end_time", 19);
}

static void a_transition_after_the_evidence_undoes_a_conclusion(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);

    given_run(world, .id = "r", .state = "RESTARTING", .at = 25, .start = 10);

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "status", "RESTARTING");
    assert_field(run, "end_time", "null");
    assert_field(run, "attempts.0.status", "RUNNING");
    assert_field(run, "attempts.0.workers.0.status", "ALIVE");
}

static void repeating_the_stale_status_does_not_undo_a_conclusion(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);
    given_run(world, .id = "r", .state = "RUNNING", .at = 25, .start = 10);
    assert_field(get(world, "/api/v1/runs/r"), "status", "ABORTED");
}

static void a_controller_that_comes_back_undoes_a_conclusion(void **state)
{
    struct world *world = *state;
    given_a_run_whose_controller_died(world);
    given_actor(world, .id = "c0", .state = "ALIVE", .at = 25);
    assert_field(get(world, "/api/v1/runs/r"), "timeline.*.status", "RUNNING");
}

static void a_restart_forgets_no_evidence_and_starts_the_grace_again(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    stop_store(world);
    pass_seconds(world, 1000);
    restart_store(world);

    pass_seconds(world, GRACE - 1);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
    pass_seconds(world, 1);
    restart_store(world);
    assert_field(get(world, "/api/v1/runs/r"), "status", "ABORTED");
}

static void concluding_now_waits_for_no_grace(void **state)
{
    struct world *world = *state;
    struct error err;
    given_a_running_run(world);
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    assert_ok(store_conclude_now(world->api.store, "c1", &err), err);
    assert_field(get(world, "/api/v1/workers/t.0"), "status", "DEAD");
}

static void an_ended_attempt_has_no_live_workers(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    given_attempt(world, .id = "t", .run = "r", .state = "ERRORED", .at = 15, .start = 11,
                  .end = 15);
    assert_field(get(world, "/api/v1/workers/t.0"), "inferred.reason", "attempt_ended");
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
}

static void a_worker_dies_with_its_actor(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    given_actor(world, .id = "a1", .state = "DEAD", .at = 15);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/workers/t.0"), "inferred.reason", "actor_died");
    assert_field(get(world, "/api/v1/attempts/t"), "status", "RUNNING");
}

static void a_task_fails_with_its_actor_node_or_job(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "71", .state = "RUNNING", .at = 10, .actor = "a1");
    given_task(world, .id = "72", .state = "RUNNING", .at = 10, .node = "0e");
    given_task(world, .id = "73", .state = "RUNNING", .at = 10, .job = "01000000");
    given_task(world, .id = "74", .state = "FINISHED", .at = 10, .job = "01000000");
    given_actor(world, .id = "a1", .state = "DEAD", .at = 20);
    given_node(world, .id = "0e", .state = "DEAD", .at = 20, .end = 20);
    given_driver(world, .id = "01000000", .at = 20, .start = 1, .end = 20);
    pass_seconds(world, GRACE);

    const struct reply *tasks = get(world, "/api/v1/tasks?sort=id");
    assert_field(tasks, "items.*.status", "FAILED FAILED FAILED FINISHED");
    assert_field(tasks, "items.*.inferred.reason", "actor_died node_died job_ended (missing)");
    assert_time(tasks, "items.2.end_time", 20);
}

static void a_task_fails_when_only_the_submission_reports_the_end(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 1, .start = 1, .submission = "s");
    given_task(world, .id = "71", .state = "RUNNING", .at = 10, .job = "01000000");
    given_submission(world, .id = "s", .state = "STOPPED", .at = 20, .start = 1, .end = 20);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/tasks/71.0"), "inferred.reason", "job_ended");
}

static void a_task_on_a_detached_actor_outlives_its_job_but_not_the_actor(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 5, .more = "'is_detached': true");
    given_task(world, .id = "71", .state = "RUNNING", .at = 10, .job = "01000000", .actor = "a1");
    given_driver(world, .id = "01000000", .at = 20, .start = 1, .end = 20);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/tasks/71.0"), "status", "RUNNING");

    given_actor(world, .id = "a1", .state = "DEAD", .at = 40, .more = "'is_detached': true");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/tasks/71.0"), "inferred.reason", "actor_died");
    assert_time(get(world, "/api/v1/tasks/71.0"), "end_time", 40);
}

static void a_run_is_aborted_when_its_lease_and_the_grace_have_passed(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 60, 'workers': [{}]}"), 201);
    pass_seconds(world, 50);
    assert_time(post(world, "/api/v1/runs/r/heartbeat", ""), "heartbeat_time", NOW + 50);
    pass_seconds(world, 60 + GRACE - 1);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");

    pass_seconds(world, 1);

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "inferred.reason", "lease_expired");
    assert_field(run, "status_detail",
                 "Run aborted because its lease expired without a heartbeat.");
    assert_time(run, "end_time", NOW + 50);
    assert_field(run, "attempts.0.status", "ABORTED");
    assert_field(run, "attempts.0.workers.0.status", "DEAD");
}

static void a_late_heartbeat_revives_a_run_and_its_lease(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 60, 'workers': [{}]}"), 201);
    pass_seconds(world, 100);

    assert_field(post(world, "/api/v1/runs/r/heartbeat", ""), "status", "RUNNING");
    assert_field(get(world, "/api/v1/workers/r.0"), "status", "ALIVE");
    pass_seconds(world, 100);
    assert_field(get(world, "/api/v1/runs/r"), "status", "ABORTED");
}

static void our_own_downtime_does_not_count_against_a_lease(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 60}"), 201);
    stop_store(world);
    pass_seconds(world, 1000);
    restart_store(world);

    pass_seconds(world, 59);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
    pass_seconds(world, 1 + GRACE);
    assert_field(get(world, "/api/v1/runs/r"), "status", "ABORTED");
}

static void an_expired_lease_stays_expired_over_a_restart(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 60}"), 201);
    pass_seconds(world, 100);
    restart_store(world);

    assert_field(patch(world, "/api/v1/runs/r", "{'labels': {'seen': 'yes'}}"), "status",
                 "ABORTED");
}

static void a_lease_of_zero_is_none(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 60}"), 201);
    assert_status(post(world, "/api/v1/runs/r/heartbeat", "{'lease_s': 0}"), 200);
    pass_seconds(world, 1000);
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
}

static void given_an_ended_cluster(struct world *world)
{
    given_a_running_run(world);
    given_node(world, .id = "0e", .state = "ALIVE", .at = 1, .start = 1);
    given_driver(world, .id = "01000000", .at = 2, .start = 2);
    given_submission(world, .id = "s", .state = "PENDING", .at = 3, .start = 3);
    given_task(world, .id = "71", .state = "RUNNING", .at = 40);
    assert_field(post(world, "/api/v1/clusters/c1/end", ""), "status", "ENDED");
    pass_seconds(world, GRACE);
}

static void what_is_open_ends_when_its_cluster_was_last_heard(void **state)
{
    struct world *world = *state;
    static const struct pair ends[] = {
        {"runs/r", "ABORTED"}, {"attempts/t", "ABORTED"},   {"workers/t.0", "DEAD"},
        {"jobs/s", "FAILED"},  {"jobs/01000000", "FAILED"}, {"tasks/71.0", "FAILED"},
        {"actors/c0", "DEAD"}, {"nodes/0e", "DEAD"},        {"clusters/c1", "ENDED"}};
    given_an_ended_cluster(world);

    for (size_t i = 0; i < COUNT(ends); i++) {
        const struct reply *record = get(world, text_of(world, "/api/v1/%s", ends[i].name));
        assert_field(record, "status", ends[i].value);
        assert_time(record, "end_time", 40);
    }
    assert_field(get(world, "/api/v1/runs/r"), "inferred.reason", "cluster_ended");
    assert_counters_are_exact(world);
}

static void new_activity_undoes_the_end_of_a_cluster_and_all_that_followed(void **state)
{
    struct world *world = *state;
    static const char *const kinds[] = {"clusters", "runs",  "attempts", "workers",
                                        "jobs",     "tasks", "actors",   "nodes"};
    given_an_ended_cluster(world);

    given_actor(world, .id = "a9", .state = "ALIVE", .at = 50);

    for (size_t i = 0; i < COUNT(kinds); i++)
        assert_ids(get(world, text_of(world, "/api/v1/%s?inferred=true", kinds[i])), "");
    assert_counters_are_exact(world);
}

static void an_old_event_does_not_revive_a_cluster(void **state)
{
    struct world *world = *state;
    given_an_ended_cluster(world);
    given_actor(world, .id = "a9", .state = "ALIVE", .at = 30);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ENDED");
    assert_field(get(world, "/api/v1/actors/a9"), "status", "DEAD");
}

static void an_unknown_cluster_cannot_be_ended(void **state)
{
    struct world *world = *state;
    assert_problem(post(world, "/api/v1/clusters/nope/end", ""), 404, "no cluster 'nope'");
    assert_ids(get(world, "/api/v1/clusters"), "");
}

static void a_cluster_ends_once_it_has_been_headless_and_quiet_for_long(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "0e", .state = "DEAD", .at = 20, .start = 1, .end = 20,
               .more = "'is_head_node': true");
    pass_seconds(world, LOST_AFTER - 1);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 30);
    pass_seconds(world, LOST_AFTER - 1);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ACTIVE");

    pass_seconds(world, 1);
    assert_field(get(world, "/api/v1/clusters/c1"), "inferred.reason", "head_node_died");
    assert_time(get(world, "/api/v1/clusters/c1"), "end_time", 30);
}

static void a_cluster_whose_head_restarted_goes_on(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "0e", .state = "DEAD", .at = 20, .start = 1, .end = 20,
               .more = "'is_head_node': true");
    given_node(world, .id = "0f", .state = "ALIVE", .at = 25, .start = 25,
               .more = "'is_head_node': true");
    pass_seconds(world, 2 * LOST_AFTER);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ACTIVE");
}

static void a_late_file_with_the_restarted_head_undoes_the_end_of_its_cluster(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "0e", .state = "DEAD", .at = 20, .start = 1, .end = 20,
               .more = "'is_head_node': true");
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 30);
    pass_seconds(world, LOST_AFTER);

    given_node(world, .id = "0f", .state = "ALIVE", .at = 25, .start = 25,
               .more = "'is_head_node': true");
    pass_seconds(world, LOST_AFTER);

    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ACTIVE");
}

static void a_quiet_feed_is_no_evidence(void **state)
{
    struct world *world = *state;
    given_a_running_run(world);
    pass_seconds(world, 100 * LOST_AFTER);
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ACTIVE");
    assert_field(get(world, "/api/v1/runs/r"), "status", "RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_dead_controller_aborts_its_run_attempt_and_workers),
        WORLD_TEST(a_conclusion_shows_in_filters_summaries_and_exports),
        WORLD_TEST(a_run_that_is_read_after_its_controller_died_is_aborted_too),
        WORLD_TEST(evidence_in_another_cluster_is_none),
        WORLD_TEST(a_run_that_finishes_within_the_grace_never_flickers),
        WORLD_TEST(a_reported_end_replaces_a_conclusion),
        WORLD_TEST(a_transition_after_the_evidence_undoes_a_conclusion),
        WORLD_TEST(repeating_the_stale_status_does_not_undo_a_conclusion),
        WORLD_TEST(a_controller_that_comes_back_undoes_a_conclusion),
        WORLD_TEST(a_restart_forgets_no_evidence_and_starts_the_grace_again),
        WORLD_TEST(concluding_now_waits_for_no_grace),
        WORLD_TEST(an_ended_attempt_has_no_live_workers),
        WORLD_TEST(a_worker_dies_with_its_actor),
        WORLD_TEST(a_task_fails_with_its_actor_node_or_job),
        WORLD_TEST(a_task_fails_when_only_the_submission_reports_the_end),
        WORLD_TEST(a_task_on_a_detached_actor_outlives_its_job_but_not_the_actor),
        WORLD_TEST(a_run_is_aborted_when_its_lease_and_the_grace_have_passed),
        WORLD_TEST(a_late_heartbeat_revives_a_run_and_its_lease),
        WORLD_TEST(our_own_downtime_does_not_count_against_a_lease),
        WORLD_TEST(an_expired_lease_stays_expired_over_a_restart),
        WORLD_TEST(a_lease_of_zero_is_none),
        WORLD_TEST(what_is_open_ends_when_its_cluster_was_last_heard),
        WORLD_TEST(new_activity_undoes_the_end_of_a_cluster_and_all_that_followed),
        WORLD_TEST(an_old_event_does_not_revive_a_cluster),
        WORLD_TEST(an_unknown_cluster_cannot_be_ended),
        WORLD_TEST(a_cluster_ends_once_it_has_been_headless_and_quiet_for_long),
        WORLD_TEST(a_cluster_whose_head_restarted_goes_on),
        WORLD_TEST(a_late_file_with_the_restarted_head_undoes_the_end_of_its_cluster),
        WORLD_TEST(a_quiet_feed_is_no_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
