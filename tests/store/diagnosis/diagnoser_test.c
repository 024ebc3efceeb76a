/* When failures are diagnosed, and what becomes of the answers. */
#include "store/diagnosis/diagnoser.h"

#include <stdlib.h>

#include "store/model/host_share.h"
#include "tests/support/events.h"

#define API "/api/v1"
#define PEER_LEFT                                                                                 \
    "RuntimeError: [/pytorch/third_party/gloo/gloo/transport/tcp/pair.cc:534] Connection closed " \
    "by peer [10.0.0.2]:4455"
#define SEGFAULT "Fatal Python error: Segmentation fault\n"
#define BAD_ECC "RuntimeError: CUDA error: uncorrectable ECC error encountered"
#define BAD_BUCKET \
    "botocore.exceptions.ClientError: An error occurred (SlowDown) when calling the PutObject"
#define BAD_KEY "KeyError: label"
#define SITE_RULES "network_error\n    FabricError\n"

/* Returns how many transactions it took. */
static int diagnose_with(struct world *world, const char *site_rules, int most_steps)
{
    struct rulebook *rules;
    struct error err;
    int steps = 0;
    assert_ok(rulebook_new(&rules, site_rules, &err), err);
    struct diagnoser diagnoser = {world->api.store, rules};
    for (bool has_more = true; has_more && steps < most_steps; steps++) {
        assert_ok(diagnose_all_pending(&diagnoser, &err), err);
        assert_ok(diagnose_some_outdated(&diagnoser, &has_more, &err), err);
    }
    rulebook_free(rules);
    return steps;
}

static void diagnose_all(struct world *world)
{
    diagnose_with(world, NULL, INT32_MAX);
    assert_string_equal(sql_column(world, "SELECT id FROM pending_diagnoses"), "");
}

/* Run `id` has one attempt, "ID.0", whose ranks 0 and 1 are on these hosts of 10.0.0.0/24. */
static void given_training(struct world *world, const char *id, int first_host, int second_host)
{
    const char *start = time_text(world, 0);
    assert_status(
        post(world, API "/runs?cluster=c",
             text_of(world, "{'id': '%s', 'name': 'n-%s', 'status': 'RUNNING', 'start_time': '%s'}",
                     id, id, start)),
        201);
    assert_status(post(world, text_of(world, API "/runs/%s/attempts", id),
                       text_of(world,
                               "{'id': '%s.0', 'status': 'RUNNING', 'start_time': '%s', "
                               "'resources': [{'GPU': 2}], 'workers': "
                               "[{'node_ip': '10.0.0.%d'}, {'node_ip': '10.0.0.%d'}]}",
                               id, start, first_host, second_host)),
                  201);
}

/* It finishes, if there is no error. */
static void given_end(struct world *world, const char *id, int rank, const char *error, int64_t end)
{
    const char *status =
        error ? text_of(world, "'ERRORED', 'status_detail': '[Rank %d Error Snippet]:\\n%s'", rank,
                        error)
              : "'FINISHED'";
    const char *body =
        text_of(world, "{'status': %s, 'end_time': '%s'}", status, time_text(world, end));
    assert_status(patch(world, text_of(world, API "/attempts/%s.0", id), body), 200);
    assert_status(patch(world, text_of(world, API "/runs/%s", id), body), 200);
}

static void given_output(struct world *world, const char *id, int rank, const char *text)
{
    assert_status(
        request(world, "POST",
                text_of(world, API "/runs/%s/lines?attempt_id=%s.0&world_rank=%d", id, id, rank),
                bytes_of(text)),
        200);
}

static void given_a_segfault_of_rank_1(struct world *world)
{
    given_training(world, "r", 1, 2);
    given_output(world, "r", 0, "step 1\nstep 2\n" PEER_LEFT "\n");
    given_output(world, "r", 1, "step 1\nstep 2\n" SEGFAULT);
    given_end(world, "r", 0, PEER_LEFT, 1800);
}

static void assert_rank_1_segfaulted(struct world *world)
{
    const struct reply *run = get(world, API "/runs/r");
    assert_field(run, "failure.category", "segfault");
    assert_field(run, "failure_category", "segfault");
    assert_field(run, "failure.rank", "1");
    assert_field(run, "failure.node_ip", "10.0.0.2");
    assert_field(run, "failure.reported_by_rank", "0");
    assert_field(run, "attempts.0.failure", reply_field(run, "failure"));
    assert_contains(reply_field(run, "failure.evidence"), "'line':3");
}

static void a_failure_shows_at_once_and_is_diagnosed_later(void **state)
{
    struct world *world = *state;
    given_a_segfault_of_rank_1(world);
    assert_field(get(world, API "/runs/r"), "failure.cause", "unknown");
    assert_field(get(world, API "/runs/r"), "failure.category", "null");

    restart_store(world);
    diagnose_all(world);

    assert_rank_1_segfaulted(world);
    assert_ids(get(world, API "/attempts?failure_category=segfault"), "r.0");
    assert_contains(get(world, "/metrics")->body.data,
                    "\nrunledger_run_failures{category=\"segfault\",blame=\"");
}

static size_t count_of_failed_runs(struct world *world, const char *labels)
{
    const char *sample = text_of(world, "\nrunledger_run_failures{%s", labels);
    size_t total = 0;
    for (const char *at = get(world, "/metrics")->body.data; (at = strstr(at, sample)); at++)
        total += strtoul(strchr(at, '}') + 1, NULL, 10);
    return total;
}

static void the_counts_of_failures_follow_a_new_diagnosis_and_a_deletion(void **state)
{
    struct world *world = *state;
    given_training(world, "r", 1, 2);
    given_end(world, "r", 0, PEER_LEFT, 1800);
    diagnose_all(world);
    assert_int_equal(count_of_failed_runs(world, ""), 1);
    assert_int_equal(count_of_failed_runs(world, "category=\"segfault"), 0);

    given_output(world, "r", 1, SEGFAULT);
    diagnose_all(world);
    assert_int_equal(count_of_failed_runs(world, ""), 1);
    assert_int_equal(count_of_failed_runs(world, "category=\"segfault"), 1);

    assert_status(request(world, "DELETE", API "/clusters/c"), 200);
    assert_int_equal(count_of_failed_runs(world, ""), 0);
}

static void a_log_that_comes_late_corrects_the_diagnosis(void **state)
{
    struct world *world = *state;
    given_training(world, "r", 1, 2);
    given_end(world, "r", 0, PEER_LEFT, 1800);
    diagnose_all(world);
    assert_string_not_equal(reply_field(get(world, API "/runs/r"), "failure_category"), "segfault");

    given_output(world, "r", 1, "step 1\nstep 2\n" SEGFAULT);
    diagnose_all(world);

    assert_rank_1_segfaulted(world);
}

static void text_with_no_attempt_is_that_of_the_attempt_at_its_time(void **state)
{
    struct world *world = *state;
    given_training(world, "r", 1, 2);
    given_end(world, "r", 0, PEER_LEFT, 1800);
    diagnose_all(world);

    assert_status(request(world, "POST", API "/runs/r/lines?world_rank=1",
                          bytes_of("step 1\nstep 2\n" SEGFAULT)),
                  200);
    diagnose_all(world);

    assert_rank_1_segfaulted(world);
}

static void a_write_that_says_nothing_of_the_failure_leaves_the_diagnosis(void **state)
{
    struct world *world = *state;
    given_a_segfault_of_rank_1(world);
    diagnose_all(world);

    assert_status(patch(world, API "/runs/r", "{'labels': {'seen': 'yes'}}"), 200);
    assert_status(patch(world, API "/attempts/r.0", "{'worker_group_start_time_s': 3}"), 200);

    assert_rank_1_segfaulted(world);
}

static void a_diagnosis_outlives_its_logs_even_when_the_rules_change(void **state)
{
    struct world *world = *state;
    given_a_segfault_of_rank_1(world);
    diagnose_all(world);
    pass_seconds(world, 7200);
    assert_status(post(world, API "/prune?retain_logs=1h", ""), 200);
    assert_ids(get(world, API "/logs"), "");

    diagnose_with(world, SITE_RULES, INT32_MAX);

    assert_rank_1_segfaulted(world);
}

static void new_rules_are_applied_to_all_across_a_restart(void **state)
{
    enum { FAILURES = 70 };
    struct world *world = *state;
    for (int i = 0; i < FAILURES; i++) {
        const char *id = text_of(world, "r%d", i);
        given_training(world, id, 1, 2);
        given_end(world, id, 1, "FabricError: link flapped", 100 + i);
    }
    diagnose_all(world);
    const char *count = "SELECT count(*) FROM runs WHERE failure_category = 'network_error'";
    assert_string_equal(sql_column(world, count), "0");

    diagnose_with(world, SITE_RULES, 1);
    assert_field(get(world, API "/attempts/r69.0"), "failure_category", "network_error");
    assert_field(get(world, API "/attempts/r0.0"), "failure_category", "user_exception");
    restart_store(world);
    diagnose_with(world, SITE_RULES, INT32_MAX);

    assert_string_equal(sql_column(world, count), "70");
    assert_int_equal(diagnose_with(world, SITE_RULES, INT32_MAX),
                     6); /* one for each kind, and the end */
}

static void a_job_that_starts_again_loses_its_diagnosis(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "j", .state = "FAILED", .at = 20, .start = 10, .end = 20,
                     .more = "'message': 'ModuleNotFoundError: No module named apex'");
    diagnose_all(world);
    assert_field(get(world, API "/jobs/j"), "failure_category", "missing_module");

    given_submission(world, .id = "j", .state = "RUNNING", .at = 40, .start = 40);
    diagnose_all(world);

    assert_field(get(world, API "/jobs/j"), "failure", "null");
    assert_field(get(world, API "/jobs/j"), "failure_category", "null");
}

static void a_failure_that_is_deleted_first_leaves_nothing_behind(void **state)
{
    struct world *world = *state;
    given_a_segfault_of_rank_1(world);
    assert_status(request(world, "DELETE", API "/clusters/c?forget=true"), 200);
    const char *keys = sql_column(world, "SELECT id FROM cluster_keys");

    diagnose_all(world);

    assert_ids(get(world, API "/runs"), "");
    assert_string_equal(sql_column(world, "SELECT id FROM cluster_keys"), keys);
}

static void a_damaged_log_does_not_hide_the_others(void **state)
{
    struct world *world = *state;
    given_a_segfault_of_rank_1(world);
    sql_write(
        world,
        "UPDATE chunks SET data = ?1 WHERE owner = (SELECT id FROM logs WHERE world_rank = 0)",
        value_bytes("junk", 4));

    diagnose_all(world);

    assert_rank_1_segfaulted(world);
}

static void a_failure_says_where_it_was_seen_before(void **state)
{
    struct world *world = *state;
    const char *const errors[] = {BAD_KEY, BAD_ECC, BAD_KEY, BAD_KEY};
    for (int i = 0; i < (int)COUNT(errors); i++) {
        const char *id = text_of(world, "r%d", i);
        given_training(world, id, 1, 10 + i);
        given_end(world, id, 1, errors[i], 100 + i);
    }
    given_training(world, "open", 1, 2);
    diagnose_all(world);

    const struct reply *last = get(world, API "/runs/r3");
    assert_field(last, "seen_before.count", "2");
    assert_field(last, "seen_before.latest.*.name", "n-r2 n-r0");
    assert_field(last, "seen_before.latest.*.node_ip", "10.0.0.12 10.0.0.10");
    assert_field(get(world, API "/attempts/r2.0"), "seen_before.latest.*.id", "r0.0");
    assert_field(get(world, API "/runs/r1"), "seen_before", "{'count':0,'latest':[]}");
    assert_field(get(world, API "/runs/open"), "seen_before", "null");
}

static void only_a_host_that_keeps_causing_faults_is_named(void **state)
{
    /* Host 1 has rank 0 of every attempt, and so every victim. */
    static const struct {
        int host, times;
        const char *error;
    } history[] = {{2, 3, BAD_ECC}, {2, 1},          {3, 1, BAD_ECC},
                   {3, 3},          {4, 4, BAD_KEY}, {4, 3, BAD_BUCKET}};
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(history); i++)
        for (int k = 0; k < history[i].times; k++) {
            const char *id = text_of(world, "r%zu-%d", i, k);
            given_training(world, id, 1, history[i].host);
            if (history[i].error)
                given_output(
                    world, id, 1,
                    text_of(
                        world,
                        "Traceback (most recent call last):\n  File \"t.py\", line 1, in f\n%s\n",
                        history[i].error));
            given_end(world, id, 0, history[i].error ? PEER_LEFT : NULL, 1800);
        }
    diagnose_all(world);

    const struct reply *hosts = get(world, API "/insights/hosts");
    assert_field(hosts, "hosts", "4");
    assert_field(hosts, "items.*.host", "10.0.0.2");
    assert_field(hosts, "items.0.attempts", "4");
    assert_field(hosts, "items.0.categories", "{'gpu_hardware':3}");
    hosts = get(world, API "/insights/hosts?all=true");
    assert_field(hosts, "items.*.host", "10.0.0.2 10.0.0.3");
    assert_field(hosts, "items.*.is_suspect", "true false");
    const struct reply *blames = get(world, API "/insights/failures?group_by=blame");
    assert_field(blames, "groups.*.key", "infrastructure user");
    assert_field(blames, "groups.*.gpu_hours", "7 4");
    assert_field(blames, "groups.1.by_category", "{'user_exception':4}");
}

static void unlucky_hosts_of_a_large_sound_fleet_are_hardly_ever_suspected(void **state)
{
    enum { HOSTS = 500, ATTEMPTS = 100, FAILURES = 100, FLEETS = 50 };
    const struct hosting fleet = {(int64_t)HOSTS * ATTEMPTS, FAILURES};
    struct dice dice = {17};
    int suspects = 0;
    for (int round = 0; round < FLEETS; round++) {
        int64_t failures[HOSTS] = {0};
        for (int i = 0; i < FAILURES; i++)
            failures[dice_roll(&dice, HOSTS)]++;
        for (int i = 0; i < HOSTS; i++)
            suspects += host_is_suspect((struct hosting){ATTEMPTS, failures[i]}, fleet, HOSTS);
    }
    assert_in_range(suspects, 0, FLEETS / 5);
    assert_true(host_is_suspect((struct hosting){ATTEMPTS, 4}, fleet, HOSTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_failure_shows_at_once_and_is_diagnosed_later),
        WORLD_TEST(the_counts_of_failures_follow_a_new_diagnosis_and_a_deletion),
        WORLD_TEST(a_log_that_comes_late_corrects_the_diagnosis),
        WORLD_TEST(text_with_no_attempt_is_that_of_the_attempt_at_its_time),
        WORLD_TEST(a_write_that_says_nothing_of_the_failure_leaves_the_diagnosis),
        WORLD_TEST(a_diagnosis_outlives_its_logs_even_when_the_rules_change),
        WORLD_TEST(new_rules_are_applied_to_all_across_a_restart),
        WORLD_TEST(a_job_that_starts_again_loses_its_diagnosis),
        WORLD_TEST(a_failure_that_is_deleted_first_leaves_nothing_behind),
        WORLD_TEST(a_damaged_log_does_not_hide_the_others),
        WORLD_TEST(a_failure_says_where_it_was_seen_before),
        WORLD_TEST(only_a_host_that_keeps_causing_faults_is_named),
        cmocka_unit_test(unlucky_hosts_of_a_large_sound_fleet_are_hardly_ever_suspected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
