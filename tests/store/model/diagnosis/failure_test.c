/* Why attempts, runs and jobs failed: on recordings of real failures, and on each kind of evidence.
 */
#include "tests/support/events.h"

#include <glob.h>

#include "store/model/inference.h"

#define HEAD_NODE "ef6d093f02b5110b6f69f80a91a7f7b96a26a34f882e3c24000ee235"
#define SPOT_NODE "7a77124648da7374a9bcf90b886c04eaec42d3e2e95663d7d10948c9"

/* Texts go inside JSON, so their line ends are escaped. */
#define RANK(ranks) "[Rank " ranks " Error Snippet]:\\n"
#define RAISED(line) \
    "Traceback (most recent call last):\\n  File \\'t.py\\', line 3, in f\\n    g()\\n" line "\\n"
#define VANISHED(why) "A worker health check failed.\\nWorker info: Worker(\\n)\\n" why "\\n"
#define UNAVAILABLE VANISHED("The actor a1 is unavailable: The actor is temporarily unavailable: x")
#define PEER_IS_GONE RAISED("RuntimeError: Connection closed by peer [10.0.0.2]:4711")
#define PREEMPTED "Training was interrupted by node preemption (preempted_ranks=[1, 3], x=False)."
#define HUNG "1 of 2 communicators have a collective mismatch and made no progress for 600 seconds"
#define DRIVER_DIED "'status_detail': '" DETAIL_DRIVER_DIED "'"
#define JOB_LOG(code, log)                               \
    "Job entrypoint command failed with exit code " code \
    ", last available logs (truncated to 20,000 chars):\\n" log

#define DIED(reason, message) \
    "'actor_died_error_context': {'reason': '" reason "', 'error_message': '" message "'}"
#define CRASH DIED("WORKER_DIED", "Worker exit type: SYSTEM_ERROR")
#define WITH_ITS_NODE DIED("NODE_DIED", "The actor died because its node has died.")

enum { STARTED = 10, ENDED = 100 };

static void given_files(struct world *world, const char *pattern)
{
    glob_t paths;
    assert_int_equal(
        glob(text_of(world, SOURCE_DIR "/tests/fixtures/%s", pattern), 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        given(world, read_file(world, paths.gl_pathv[i]).data);
    globfree(&paths);
}

static const struct reply *run_named(struct world *world, const char *name)
{
    const struct reply *runs = get(world, text_of(world, "/api/v1/runs?name=%s", name));
    return get(world, text_of(world, "/api/v1/runs/%s", reply_field(runs, "items.0.id")));
}

static void assert_recorded_failures(struct world *world)
{
    const struct reply *run = run_named(world, "raises");
    assert_field(run, "failure.cause", "user_error");
    assert_field(run, "failure.rank", "1");
    assert_field(run, "failure.node_id", HEAD_NODE);
    assert_field(run, "failure.message",
                 "ValueError: loss is nan at step 1742, see /data/shard-17/batch.npy");
    assert_field(run, "failure.evidence.*.kind", "attempts");
    assert_field(run, "failure.evidence.0.id", reply_field(run, "attempts.0.id"));
    assert_field(run, "attempts.0.failure", reply_field(run, "failure"));

    run = run_named(world, "worker-killed");
    assert_field(run, "failure", "null");
    assert_field(run, "restarts", "1");
    assert_field(run, "attempts.*.failure_cause", "worker_crashed null");
    assert_field(run, "attempts.*.restart_cause", "null worker_crashed");
    assert_field(run, "attempts.0.failure.rank", "1");
    assert_field(run, "attempts.0.failure.node_id", HEAD_NODE);
    assert_contains(reply_field(run, "attempts.0.failure.message"), "its worker process has died");
    assert_field(run, "attempts.0.failure.evidence.*.field", "status_detail exit_detail");
    assert_field(run, "attempts.0.failure.evidence.1.id", "4703388c802e6693966550ef01000000");

    run = run_named(world, "node-killed");
    assert_field(run, "failure.cause", "node_died");
    assert_field(run, "failure.rank", "0");
    assert_field(run, "failure.node_id", SPOT_NODE);
    assert_field(run, "failure.node_ip", "127.0.0.1");
    assert_field(run, "failure.message",
                 "Unexpected termination: health check failed due to missing too many heartbeats");
    assert_field(run, "failure.evidence.*.kind", "attempts nodes");
    assert_field(run, "failure.evidence.1.id", SPOT_NODE);
    assert_field(run, "attempts.0.failure", reply_field(run, "failure"));
}

static void real_failures_are_explained_in_every_order_of_their_files(void **state)
{
    enum { FILES = 4, ORDERS = 4 * 3 * 2 };
    for (size_t order = 0; order < ORDERS; order++) {
        struct world *world = another_world(*state);
        const char *files[FILES] = {"TRAIN_STATE", "ACTOR", "NODE", "DRIVER_JOB"};
        for (size_t left = FILES, digits = order; left; digits /= left--) {
            given_files(world,
                        text_of(world, "failures/*/event_EXPORT_%s.log", files[digits % left]));
            files[digits % left] = files[left - 1];
        }
        assert_recorded_failures(world);
        close_world(world);
    }
}

static void a_real_node_death_is_unknown_until_another_file_shows_it(void **state)
{
    struct world *world = *state;
    given_files(world, "failures/*/event_EXPORT_TRAIN_STATE.log");
    assert_field(run_named(world, "node-killed"), "failure.cause", "unknown");
    assert_field(run_named(world, "node-killed"), "failure.node_id", SPOT_NODE);
    assert_field(run_named(world, "worker-killed"), "attempts.0.failure.cause", "worker_crashed");

    given_files(world, "failures/*/event_EXPORT_ACTOR.log");
    const struct reply *by_actor = run_named(world, "node-killed");
    assert_field(by_actor, "failure.cause", "node_died");
    assert_field(by_actor, "failure.evidence.*.kind", "attempts actors");

    given_files(world, "failures/*/event_EXPORT_NODE.log");
    assert_field(run_named(world, "node-killed"), "failure.signature",
                 reply_field(by_actor, "failure.signature"));
}

static void a_real_job_stop_interrupts_its_run_whichever_file_comes_last(void **state)
{
    static const char *const files[] = {"TRAIN_STATE", "ACTOR", "SUBMISSION_JOB", "DRIVER_JOB"};
    for (size_t first = 0; first < COUNT(files); first++) {
        struct world *world = another_world(*state);
        for (size_t i = first; i < first + COUNT(files); i++) {
            given_files(world, text_of(world, "stopped/*_%s.log.gz", files[i % COUNT(files)]));
            pass_seconds(world, GRACE);
        }
        const struct reply *runs = get(world, "/api/v1/runs?sort=name");
        assert_field(runs, "items.*.failure_cause", "interrupted interrupted");
        assert_field(runs, "items.*.failure.evidence.1.id", "v1 v2");
        assert_field(get(world, "/api/v1/attempts"), "items.*.failure_cause",
                     "interrupted interrupted");
        close_world(world);
    }
}

static void recorded_runs_of_both_train_versions_have_their_causes(void **state)
{
    struct world *world = *state, *v1 = another_world(world);
    given_files(world, "recordings/train-v2/*/event_EXPORT_[AN]*");
    given_files(world, "recordings/train-v2/*/event_EXPORT_TRAIN*");
    const struct reply *runs = get(world, "/api/v1/runs?failure_cause!=&sort=name");
    assert_field(runs, "items.*.name",
                 "gpt-errored llama-controller-killed t5-driver-killed vit-sigint");
    assert_field(runs, "items.*.failure.cause", "user_error driver_died driver_died interrupted");
    assert_field(runs, "items.0.failure.message", "ValueError: loss is NaN — 损失发散 🔥");

    given_files(v1, "recordings/train-v1/*/event_EXPORT_[AN]*");
    given_files(v1, "recordings/train-v1/*/event_EXPORT_TRAIN*");
    pass_seconds(v1, GRACE);
    runs = get(v1, "/api/v1/runs?sort=name");
    assert_field(runs, "items.*.failure_cause", "driver_died user_error null");
    assert_field(runs, "items.1.failure.rank", "1");
}

static void a_recorded_job_that_exited_by_itself_shows_its_last_words(void **state)
{
    struct world *world = *state;
    given_files(world, "recordings/core/*/event_EXPORT_SUBMISSION*");
    given_files(world, "recordings/edge/*/event_EXPORT_SUBMISSION*");
    const struct reply *jobs = get(world, "/api/v1/jobs?status=failed&sort=driver_exit_code");

    assert_field(jobs, "items.*.failure.cause", "unknown unknown");
    assert_field(jobs, "items.0.failure.message",
                 "Job entrypoint command failed with exit code 1: validation failed: "
                 "\"précision\" < 0.9");
    assert_contains(reply_field(jobs, "items.1.failure.message"), "exit code 127: /bin/sh: 1: ");
    assert_string_not_equal(reply_field(jobs, "items.0.failure.signature"),
                            reply_field(jobs, "items.1.failure.signature"));
    assert_field(jobs, "items.0.failure.evidence.*.field", "message");
}

/* Rank 0 is actor a0 on node e0, and rank 1 is a1 on e1. */
static void given_attempt_that(struct world *world, const char *status, const char *detail)
{
    given_attempt(world, "t", status, ENDED, STARTED, ENDED, .run = "r",
                  .more = text_of(world,
                                  "'status_detail': '%s', 'workers': [{'world_rank': 0, "
                                  "'actor_id': 'oA==', 'node_id': '4A=='}, {'world_rank': 1, "
                                  "'actor_id': 'oQ==', 'node_id': '4Q=='}]",
                                  detail));
}

struct evidence {
    const char *expected; /* the cause, rank and node */
    const char *detail;
    const char *actor_death; /* of rank 1 */
    int64_t actor_died;
    const char *node_death; /* of its node */
    int64_t node_died;
};

static void given_deaths(struct world *world, const struct evidence *evidence)
{
    if (evidence->actor_death)
        given_actor(world, "a1", "DEAD", evidence->actor_died,
                    .more = text_of(world, "'death_cause': {%s}", evidence->actor_death));
    if (evidence->node_death)
        given_node(world, "e1", "DEAD", evidence->node_died, 1, evidence->node_died,
                   .more = text_of(world, "'death_info': {'reason': '%s'}", evidence->node_death));
}

static void assert_explained(struct world *first, const struct evidence *cases, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        struct world *world = another_world(first);
        const struct evidence *evidence = &cases[i / 2];
        if (i % 2)
            given_deaths(world, evidence);
        given_attempt_that(world, "ERRORED", evidence->detail);
        if (i % 2 == 0)
            given_deaths(world, evidence);
        const struct reply *attempt = get(world, "/api/v1/attempts/t");
        assert_string_equal(
            text_of(world, "case %zu: %s %s %s", i / 2, reply_field(attempt, "failure.cause"),
                    reply_field(attempt, "failure.rank"), reply_field(attempt, "failure.node_id")),
            text_of(world, "case %zu: %s", i / 2, evidence->expected));
        close_world(world);
    }
}

static void the_text_alone_gives_a_cause_only_where_it_says(void **state)
{
    static const struct evidence cases[] = {
        {"user_error 1 e1", RANK("1") RAISED("data.BadShard: no rows")},
        {"user_error 1 e1", RANK("1") RAISED("Diverged")},
        {"user_error null null", RANK("0,1") RAISED("ValueError: because its node has died")},
        {"user_error null null", RAISED("ValueError: x") "[Rank 1] cleaning up"},
        {"out_of_memory 1 e1", RANK("1") RAISED("torch.OutOfMemoryError: CUDA out of memory.")},
        {"out_of_memory 1 e1", RANK("1") VANISHED("killed due to the node running low on memory")},
        {"worker_crashed 1 e1", RANK("1") VANISHED("Worker unexpectedly exits with a code")},
        {"node_died 1 e1", RANK("1") VANISHED("The actor died because its node has died.")},
        {"node_preempted 1 e1",
         RANK("1") VANISHED("because its node has died.\\n\\tthe node was preempted: spot")},
        {"node_preempted 1 e1", PREEMPTED},
        {"node_preempted 1 e1", RAISED("ray.train.PreemptionError: " PREEMPTED)},
        {"worker_hung null null", RAISED("ray.train.NCCLHangError: " HUNG)},
        {"worker_hung null null", "Training failed due to controller error:\\n" HUNG},
        {"interrupted null null", RAISED("KeyboardInterrupt")},
        {"unschedulable null null", "Training failed due to controller error:\\nThe worker group "
                                    "startup timed out after 30.0 seconds"},
        {"unknown null null", ""},
        {"unknown null null", "exit status 1"},
        {"unknown 7 null", RANK("7")},
        {"unknown 1 e1", RANK("1") UNAVAILABLE},
        {"unknown null null", RANK("0") PEER_IS_GONE},
        {"unknown 1 e1", RANK("1") RAISED("ray.exceptions.GetTimeoutError: Get timed out")},
    };
    assert_explained(*state, SLICE(cases));
}

static void the_first_failing_rank_is_not_a_peer_that_noticed(void **state)
{
    static const struct evidence cases[] = {
        {"user_error 1 e1", RANK("0") PEER_IS_GONE RANK("1") RAISED("ValueError: x")},
        {"worker_crashed 1 e1", RANK("0") RAISED("OSError: x") RANK("1") VANISHED("died")},
        {"worker_crashed 1 e1", RANK("0") PEER_IS_GONE, CRASH, ENDED - 1},
        {"node_died 1 e1", RANK("0") PEER_IS_GONE, WITH_ITS_NODE, ENDED + 20},
        {"node_died 1 e1", RANK("0") PEER_IS_GONE RANK("1") UNAVAILABLE,
         .node_death = "UNEXPECTED_TERMINATION", ENDED + 20},
    };
    assert_explained(*state, SLICE(cases));
}

static void deaths_explain_what_the_text_does_not(void **state)
{
    static const struct evidence cases[] = {
        {"worker_crashed 1 e1", "", CRASH, ENDED},
        {"out_of_memory 1 e1", RANK("1") VANISHED("died"), "'oom_context': {'error_message': 'm'}",
         ENDED - 1},
        {"unschedulable 1 e1", "", "'actor_unschedulable_context': {'error_message': 'm'}", ENDED},
        {"node_died 1 e1", "", .node_death = "UNEXPECTED_TERMINATION", ENDED - 5},
        {"node_preempted 1 e1", RANK("1") VANISHED("died"), CRASH, ENDED - 1,
         "AUTOSCALER_DRAIN_PREEMPTED", ENDED + 5},
        {"unknown null null", "", DIED("RAY_KILL", "killed by `ray.kill`"), ENDED},
        {"unknown null null", "", DIED("OWNER_DIED", "Worker exit type: SYSTEM_ERROR"), ENDED},
    };
    assert_explained(*state, SLICE(cases));
}

static void a_death_that_came_afterwards_is_not_blamed(void **state)
{
    static const struct evidence cases[] = {
        {"user_error 1 e1", RANK("1") RAISED("ValueError: x"), CRASH, ENDED + 2},
        {"user_error 1 e1", RANK("1") RAISED("ValueError: x"), WITH_ITS_NODE, ENDED + 20,
         "UNEXPECTED_TERMINATION", ENDED + 20},
        {"out_of_memory 1 e1", RANK("1") RAISED("MemoryError"),
         .node_death = "UNEXPECTED_TERMINATION", ENDED + 20},
        {"worker_crashed 1 e1", RANK("1") VANISHED("died"), CRASH, ENDED - 1,
         "EXPECTED_TERMINATION", ENDED + 20},
        {"worker_crashed 1 e1", RANK("1") VANISHED("died"), .node_death = "AUTOSCALER_DRAIN_IDLE",
         ENDED + 60},
        {"unknown 1 e1", RANK("1") UNAVAILABLE, .node_death = "UNEXPECTED_TERMINATION",
         ENDED + 600},
        {"unknown 0 e0", RANK("0") UNAVAILABLE, .node_death = "UNEXPECTED_TERMINATION", ENDED + 20},
    };
    assert_explained(*state, SLICE(cases));
}

static void an_attempt_that_finished_has_no_failure_whatever_dies(void **state)
{
    struct world *world = *state;
    given_run(world, "r", "FINISHED", ENDED, STARTED, ENDED);
    given_attempt_that(world, "FINISHED", "");
    given_deaths(world, &(struct evidence){
                            .actor_death = WITH_ITS_NODE, ENDED, "UNEXPECTED_TERMINATION", ENDED});

    assert_field(get(world, "/api/v1/runs/r"), "failure", "null");
    assert_field(get(world, "/api/v1/attempts/t"), "failure", "null");
}

static void workers_die_of_an_abort_and_not_the_reverse(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "ABORTED", "Run aborted due to user interrupt (SIGINT).");
    given_deaths(world, &(struct evidence){.actor_death = CRASH, ENDED});

    assert_field(get(world, "/api/v1/attempts/t"), "failure.cause", "interrupted");
}

static void a_memory_kill_that_crashed_the_controller_is_the_cause(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "ABORTED", DETAIL_DRIVER_DIED);
    given_run(world, "r", "ABORTED", ENDED, STARTED, ENDED, .more = DRIVER_DIED);
    assert_field(get(world, "/api/v1/runs/r"), "failure.cause", "driver_died");

    given_deaths(world, &(struct evidence){.actor_death = "'oom_context': {'error_message': 'm'}",
                                           ENDED - 2});
    assert_field(get(world, "/api/v1/runs/r"), "failure.cause", "out_of_memory");
    assert_field(get(world, "/api/v1/runs/r"), "failure.rank", "1");
}

static const struct reply *run_that_errored(struct world *world, const char *detail)
{
    given_run(world, "r", "ERRORED", ENDED + 50, STARTED, ENDED + 50,
              .more = text_of(world, "'status_detail': '%s'", detail));
    return get(world, "/api/v1/runs/r");
}

static void a_run_shares_the_failure_of_its_last_attempt(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "ERRORED", RANK("1") RAISED("ValueError: x"));
    const struct reply *run = run_that_errored(world, "gave up");

    assert_field(run, "failure_cause", "user_error");
    assert_field(run, "failure", reply_field(run, "attempts.0.failure"));
    assert_field(run, "failure_signature", reply_field(run, "failure.signature"));
}

static void a_run_may_fail_for_another_reason_than_its_last_attempt(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "ERRORED", RANK("1") RAISED("ValueError: x"));
    const struct reply *run =
        run_that_errored(world, "Training failed due to controller error:\\nBad snapshot");

    assert_field(run, "failure.cause", "unknown");
    assert_field(run, "failure.message", "Bad snapshot");
    assert_field(run, "failure.evidence", "[{'kind':'runs','id':'r','field':'status_detail'}]");
}

static void a_preempted_run_has_the_node_that_its_attempt_lost(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "ERRORED", RANK("1") VANISHED("the node was preempted: spot"));
    const struct reply *run = run_that_errored(world, PREEMPTED);

    assert_field(run, "failure.cause", "node_preempted");
    assert_field(run, "failure.node_id", "e1");
}

static void a_run_hangs_although_its_attempt_finished(void **state)
{
    struct world *world = *state;
    given_attempt_that(world, "FINISHED", "");
    const struct reply *run =
        run_that_errored(world, "Training failed due to worker errors:\\n" HUNG);

    assert_field(run, "failure.cause", "worker_hung");
    assert_field(run, "failure.message", HUNG);
}

static void a_stop_explains_only_an_abort_that_it_could_have_caused(void **state)
{
    static const struct {
        const char *cause, *status, *more, *job_status;
        int64_t job_ended;
    } cases[] = {
        {"interrupted", "ABORTED", DRIVER_DIED, "STOPPED", ENDED - 20},
        {"interrupted", "ABORTED", DRIVER_DIED, "STOPPED", ENDED + 3},
        {"interrupted", "ABORTED", NULL, "STOPPED", ENDED},
        {"driver_died", "ABORTED", DRIVER_DIED, "STOPPED", ENDED + 60},
        {"driver_died", "ABORTED", DRIVER_DIED, "STOPPED", STARTED - 5},
        {"driver_died", "ABORTED", DRIVER_DIED, "FAILED", ENDED},
        {"unknown", "ERRORED", NULL, "STOPPED", ENDED},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct world *world = another_world(*state);
        given_submission(world, "s", cases[i].job_status, cases[i].job_ended, 1,
                         cases[i].job_ended);
        given_submission(world, "s", "RUNNING", 1000, 1000); /* its id is used again */
        given_driver(world, "01000000", .at = 2, 2, .submission = "s");
        given_attempt(world, "t", cases[i].status, ENDED, STARTED, ENDED, .run = "r",
                      .more = cases[i].more);
        given_run(world, "r", cases[i].status, ENDED, STARTED, ENDED, .job = "01000000",
                  .more = cases[i].more);

        const struct reply *run = get(world, "/api/v1/runs/r");
        assert_field(run, "failure_cause", cases[i].cause);
        assert_field(run, "attempts.0.failure_cause", cases[i].cause);
        close_world(world);
    }
}

static void a_failure_goes_when_an_inferred_end_is_undone(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r', 'lease_s': 5, 'workers': [{}]}"), 201);
    pass_seconds(world, 5);
    pass_seconds(world, 2 * (int64_t)GRACE);
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/runs/r"), "failure.cause", "unknown");

    assert_status(post(world, "/api/v1/runs/r/heartbeat", ""), 200);
    assert_field(get(world, "/api/v1/runs/r"), "failure", "null");
    assert_field(get(world, "/api/v1/attempts/r"), "failure", "null");
}

static void jobs_fail_by_their_type_exit_code_and_log(void **state)
{
    static const struct {
        const char *cause, *message, *more;
    } cases[] = {
        {"user_error", "KeyError: k",
         "'driver_exit_code': 1, 'message': '" JOB_LOG("1", RAISED("KeyError: k")) "'"},
        {"driver_died", "Job entrypoint command failed with exit code 137",
         "'driver_exit_code': 137, 'message': '" JOB_LOG("137", RAISED("KeyError: k") "retry") "'"},
        {"interrupted", "Job entrypoint command failed with exit code -2",
         "'driver_exit_code': -2, 'message': '" JOB_LOG("-2", "step 3") "'"},
        {"unknown", "Job entrypoint command failed with exit code 3",
         "'driver_exit_code': 3, 'message': '" JOB_LOG("3", "") "'"},
        {"unschedulable", "m",
         "'error_type': 'JOB_SUPERVISOR_ACTOR_START_TIMEOUT', 'message': 'm'"},
        {"driver_died", "m", "'error_type': 'JOB_SUPERVISOR_ACTOR_DIED', 'message': 'm'"},
        {"node_died", "died because its node has died",
         "'error_type': 'JOB_SUPERVISOR_ACTOR_DIED', 'message': 'died because its node has died'"},
        {"user_error", "m", "'error_type': 'RUNTIME_ENV_SETUP_FAILURE', 'message': 'm'"},
        {"unknown", "null", ""},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        given_submission(world, text_of(world, "j%zu", i), "FAILED", ENDED, STARTED, ENDED,
                         .more = cases[i].more);
        const struct reply *job = get(world, text_of(world, "/api/v1/jobs/j%zu", i));
        assert_field(job, "failure.message", cases[i].message);
        assert_field(job, "failure.cause", cases[i].cause);
    }
    given_submission(world, "stopped", "STOPPED", ENDED, STARTED, ENDED);
    assert_field(get(world, "/api/v1/jobs/stopped"), "failure", "null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(real_failures_are_explained_in_every_order_of_their_files),
        WORLD_TEST(a_real_node_death_is_unknown_until_another_file_shows_it),
        WORLD_TEST(a_real_job_stop_interrupts_its_run_whichever_file_comes_last),
        WORLD_TEST(recorded_runs_of_both_train_versions_have_their_causes),
        WORLD_TEST(a_recorded_job_that_exited_by_itself_shows_its_last_words),
        WORLD_TEST(the_text_alone_gives_a_cause_only_where_it_says),
        WORLD_TEST(the_first_failing_rank_is_not_a_peer_that_noticed),
        WORLD_TEST(deaths_explain_what_the_text_does_not),
        WORLD_TEST(a_death_that_came_afterwards_is_not_blamed),
        WORLD_TEST(an_attempt_that_finished_has_no_failure_whatever_dies),
        WORLD_TEST(workers_die_of_an_abort_and_not_the_reverse),
        WORLD_TEST(a_memory_kill_that_crashed_the_controller_is_the_cause),
        WORLD_TEST(a_run_shares_the_failure_of_its_last_attempt),
        WORLD_TEST(a_run_may_fail_for_another_reason_than_its_last_attempt),
        WORLD_TEST(a_preempted_run_has_the_node_that_its_attempt_lost),
        WORLD_TEST(a_run_hangs_although_its_attempt_finished),
        WORLD_TEST(a_stop_explains_only_an_abort_that_it_could_have_caused),
        WORLD_TEST(a_failure_goes_when_an_inferred_end_is_undone),
        WORLD_TEST(jobs_fail_by_their_type_exit_code_and_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
