/* The write API: what a trainer's requests do to its runs, attempts and workers. */
#include "tests/support/events.h"

#define V1_RUN                                                                                  \
    "'id': 'r', 'name': 'cnn', 'job_id': '01000000', 'controller_actor_id': 'C0', "             \
    "'start_time_ms': 1800000010123, 'resources': [{'CPU': 1}], 'workers': [{'world_rank': 1, " \
    "'pid': 11, 'status': 'ALIVE'}, {'world_rank': 0, 'pid': 10, 'gpu_ids': [2], 'status': "    \
    "'ALIVE'}]"

static void given_posted_run(struct world *world, const char *body)
{
    assert_status(post(world, "/api/v1/runs", body), 201);
}

static void a_name_alone_is_a_run(void **state)
{
    struct world *world = *state;
    const struct reply *run = post(world, "/api/v1/runs", "{'name': 'x'}");

    assert_status(run, 201);
    assert_field(run, "cluster", "default");
    assert_field(run, "status", "RUNNING");
    assert_time(run, "start_time", NOW);
    assert_field(run, "attempts", "[]");
    assert_int_equal(strlen(reply_field(run, "id")), 32);
    assert_string_equal(get(world, reply_header(run, "Location"))->body.data, run->body.data);
}

static void the_location_finds_a_run_with_an_odd_id_in_any_cluster(void **state)
{
    struct world *world = *state;
    const struct reply *run =
        post(world, "/api/v1/runs?cluster=my%20lab&cluster_name=prod", "{'id': 'a/b c?'}");

    assert_string_equal(reply_header(run, "Location"),
                        "/api/v1/runs/a%2Fb%20c%3F?cluster=my%20lab");
    assert_field(get(world, reply_header(run, "Location")), "id", "a/b c?");
    assert_ids(get(world, "/api/v1/runs?cluster=prod"), "a/b c?");
}

static void the_default_content_type_of_curl_is_no_reason_to_refuse(void **state)
{
    struct world *world = *state;
    assert_status(request(world, "POST", "/api/v1/runs", bytes_of("{\"name\": \"x\"}"),
                          {"Content-Type", "application/x-www-form-urlencoded"}),
                  201);
}

static void a_v1_run_becomes_a_run_and_one_attempt(void **state)
{
    struct world *world = *state;
    const struct reply *run = post(world, "/api/v1/runs", "{" V1_RUN ", 'run_status': 'STARTED'}");

    assert_field(run, "status", "INITIALIZING");
    assert_field(run, "start_time", "2027-01-15T08:00:10.123000000Z");
    assert_field(run, "end_time", "null");
    assert_field(run, "controller_actor_id", "c0");
    assert_field(run, "schema_version", "1");
    assert_field(run, "ray_train_version", "1");
    assert_field(run, "attempts.*.id", "r");
    assert_field(run, "attempts.0.status", "PENDING");
    assert_field(run, "attempts.0.resources", "[{'CPU':1}]");
    assert_field(run, "attempts.0.workers.*.pid", "10 11");
    assert_field(run, "attempts.0.workers.0.gpu_ids", "[2]");
}

static void a_v1_record_that_is_sent_again_ends_its_run(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{" V1_RUN ", 'run_status': 'RUNNING'}");

    const struct reply *run =
        post(world, "/api/v1/runs",
             "{" V1_RUN
             ", 'run_status': 'ERRORED', 'status_detail': 'boom', 'end_time_ms': 1800000020000}");

    assert_status(run, 200);
    assert_field(run, "timeline.*.status", "RUNNING ERRORED");
    assert_time(run, "end_time", 20);
    assert_field(run, "attempts.*.status_detail", "boom");
    assert_field(run, "attempts.0.workers.*.status", "DEAD DEAD");
    assert_field(run, "attempts.0.workers.*.inferred", "null null");
}

static void a_missing_v1_end_stays_missing(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{" V1_RUN ", 'run_status': 'RUNNING'}");

    const struct reply *run = patch(world, "/api/v1/runs/r", "{'run_status': 'FINISHED'}");
    assert_field(run, "end_time", "null");
    assert_field(run, "attempts.0.status", "FINISHED");
    assert_field(run, "attempts.0.end_time", "null");
}

static void a_patch_changes_only_what_it_is_given(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{" V1_RUN ", 'run_status': 'STARTED', 'status_detail': 'warming up'}");

    const struct reply *run = patch(world, "/api/v1/runs/r", "{'run_status': 'RUNNING'}");
    assert_field(run, "name", "cnn");
    assert_field(run, "status_detail", "warming up");
    assert_field(run, "attempts.0.status", "RUNNING");
    assert_field(run, "attempts.0.workers.*.pid", "10 11");
}

static void sending_the_same_run_again_adds_no_history(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{" V1_RUN ", 'run_status': 'RUNNING'}");
    const struct reply *before = get(world, "/api/v1/runs/r/export?history=true");
    pass_seconds(world, 5);

    assert_status(post(world, "/api/v1/runs", "{" V1_RUN ", 'run_status': 'RUNNING'}"), 200);
    assert_string_equal(get(world, "/api/v1/runs/r/export?history=true")->body.data,
                        before->body.data);
}

static void changes_within_one_instant_keep_their_order(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r', 'status': 'INITIALIZING'}");
    assert_status(patch(world, "/api/v1/runs/r", "{'status': 'resizing'}"), 200);
    assert_status(patch(world, "/api/v1/runs/r", "{'status': 'SCHEDULING'}"), 200);

    const struct reply *run = patch(world, "/api/v1/runs/r", "{'status': 'FINISHED'}");
    assert_field(run, "timeline.*.status", "INITIALIZING RESIZING SCHEDULING FINISHED");
    assert_time(run, "end_time", NOW);
}

static void workers_alone_do_not_make_a_run_train_v1(void **state)
{
    struct world *world = *state;
    const struct reply *run = post(world, "/api/v1/runs", "{'id': 'r', 'workers': [{}]}");

    assert_field(run, "ray_train_version", "null");
    assert_field(run, "attempts.0.ray_train_version", "null");
}

static void a_run_has_any_number_of_attempts(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r'}");
    const struct reply *first =
        post(world, "/api/v1/runs/r/attempts", "{'id': 'z', 'workers': [{}, {}]}");
    assert_status(first, 201);
    assert_string_equal(reply_header(first, "Location"), "/api/v1/attempts/z");
    pass_seconds(world, 5);
    assert_field(
        patch(world, "/api/v1/attempts/z", "{'status': 'ERRORED', 'status_detail': 'oom'}"),
        "workers.*.status", "DEAD DEAD");
    assert_status(post(world, "/api/v1/runs/r/attempts", "{'id': 'a', 'status': 'PENDING'}"), 201);
    assert_status(post(world, "/api/v1/runs/r/attempts", "{'id': 'a', 'status': 'RUNNING'}"), 200);

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "status", "RUNNING");
    assert_field(run, "attempts.*.id", "z a");
    assert_field(run, "attempts.*.status", "ERRORED RUNNING");
    assert_field(run, "attempts.0.duration_s", "5");
}

static void a_patch_on_one_worker_keeps_the_others(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r', 'workers': [{'pid': 1}, {'pid': 2}]}");

    const struct reply *attempt =
        patch(world, "/api/v1/attempts/r", "{'workers': [{'world_rank': 1, 'status': 'DEAD'}]}");
    assert_field(attempt, "workers.*.status", "ALIVE DEAD");
    assert_field(attempt, "workers.*.pid", "1 2");
}

static void an_attempt_cannot_change_runs(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r1'}");
    given_posted_run(world, "{'id': 'r2'}");
    assert_status(post(world, "/api/v1/runs/r1/attempts", "{'id': 't'}"), 201);
    assert_problem(post(world, "/api/v1/runs/r2/attempts", "{'id': 't'}"), 409,
                   "attempt 't' belongs to another run");
}

static void an_unknown_run_is_not_found_and_not_created(void **state)
{
    struct world *world = *state;
    assert_problem(patch(world, "/api/v1/runs/r", "{'name': 'x'}"), 404, "no run 'r'");
    assert_problem(post(world, "/api/v1/runs/r/attempts", "{}"), 404, "no run 'r'");
    assert_problem(post(world, "/api/v1/runs/r/abort", ""), 404, "no run 'r'");
    assert_problem(post(world, "/api/v1/runs/r/heartbeat", ""), 404, "no run 'r'");
    assert_problem(patch(world, "/api/v1/attempts/t", "{}"), 404, "no attempt 't'");
    assert_field(get(world, "/api/v1/export?history=true"), "", "[]");
}

static void an_ended_run_cannot_be_reopened(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r', 'status': 'FINISHED'}");

    assert_problem(patch(world, "/api/v1/runs/r", "{'status': 'RUNNING', 'name': 'again'}"), 409,
                   "has ended as FINISHED");
    assert_problem(post(world, "/api/v1/runs", "{'id': 'r', 'run_status': 'STARTED'}"), 409,
                   "has ended as FINISHED");
    assert_problem(post(world, "/api/v1/runs/r/attempts", "{}"), 409, "has ended as FINISHED");
    assert_problem(post(world, "/api/v1/runs/r/heartbeat", ""), 409, "has ended as FINISHED");
    assert_problem(post(world, "/api/v1/runs/r/abort", ""), 409, "has already ended as FINISHED");
    assert_field(get(world, "/api/v1/runs/r"), "name", "null");
}

static void of_two_ends_the_first_stands(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r', 'status': 'FINISHED'}");
    assert_field(post(world, "/api/v1/runs", "{'id': 'r', 'status': 'ERRORED'}"), "status",
                 "FINISHED");
}

static void a_patch_can_annotate_an_ended_run(void **state)
{
    struct world *world = *state;
    given_posted_run(
        world, "{'id': 'r', 'status': 'ERRORED', 'status_detail': 'old', 'labels': {'a': '1'}}");

    const struct reply *run =
        patch(world, "/api/v1/runs/r",
              "{'status': 'ERRORED', 'status_detail': 'new', 'labels': {'b': '2'}}");
    assert_field(run, "status_detail", "new");
    assert_field(run, "labels", "{'b':'2'}");
    assert_field(run, "timeline.*.status", "ERRORED");
}

static void a_run_that_ray_reported_can_be_written_to(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = NOW + 500, .start = 10);
    assert_field(post(world, "/api/v1/runs", "{'id': 'r', 'status': 'FINISHED'}"),
                 "timeline.*.status", "RUNNING FINISHED");
    assert_field(get(world, "/api/v1/runs"), "items.*.cluster", "c1");
}

static void an_abort_ends_the_run_its_open_attempt_and_its_workers(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r'}");
    assert_status(post(world, "/api/v1/runs/r/attempts",
                       "{'id': 't1', 'status': 'ERRORED', 'status_detail': 'oom'}"),
                  201);
    pass_seconds(world, 1);
    assert_status(post(world, "/api/v1/runs/r/attempts", "{'id': 't2', 'workers': [{}, {}]}"), 201);
    pass_seconds(world, 9);

    const struct reply *run = post(world, "/api/v1/runs/r/abort", "{'graceful': true}");

    assert_field(run, "status", "ABORTED");
    assert_field(run, "inferred", "null");
    assert_field(run, "status_detail", "Run aborted due to user interrupt (SIGINT).");
    assert_time(run, "end_time", NOW + 10);
    assert_field(run, "attempts.*.status", "ERRORED ABORTED");
    assert_field(run, "attempts.0.status_detail", "oom");
    assert_time(run, "attempts.0.end_time", NOW);
    assert_time(run, "attempts.1.end_time", NOW + 10);
    assert_field(run, "attempts.1.workers.*.status", "DEAD DEAD");
}

static void an_abort_that_is_not_graceful_blames_the_driver_and_can_be_repeated(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{'id': 'r'}");
    const struct reply *run = post(world, "/api/v1/runs/r/abort", "{'graceful': false}");
    pass_seconds(world, 5);

    assert_field(run, "status_detail",
                 "Run aborted because the driver process exited unexpectedly.");
    assert_string_equal(post(world, "/api/v1/runs/r/abort", "")->body.data, run->body.data);
}

static void a_remark_on_the_past_does_not_revive_a_cluster(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = 10, .start = 10);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 10);
    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    pass_seconds(world, GRACE);

    assert_field(patch(world, "/api/v1/runs/r", "{'labels': {'a': 'b'}}"), "status", "ABORTED");
    assert_field(post(world, "/api/v1/runs/r/abort", ""), "inferred", "null");
    assert_field(get(world, "/api/v1/clusters/c1"), "status", "ENDED");
    assert_field(get(world, "/api/v1/actors/a1"), "status", "DEAD");
}

static void an_end_time_that_came_before_its_status_is_kept(void **state)
{
    struct world *world = *state;
    given_posted_run(world, "{" V1_RUN ", 'run_status': 'RUNNING'}");
    assert_status(patch(world, "/api/v1/runs/r", "{'end_time_ms': 1800000020000}"), 200);

    const struct reply *run = patch(world, "/api/v1/runs/r", "{'run_status': 'FINISHED'}");
    assert_time(run, "end_time", 20);
    assert_time(run, "attempts.0.end_time", 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_name_alone_is_a_run),
        WORLD_TEST(the_location_finds_a_run_with_an_odd_id_in_any_cluster),
        WORLD_TEST(the_default_content_type_of_curl_is_no_reason_to_refuse),
        WORLD_TEST(a_v1_run_becomes_a_run_and_one_attempt),
        WORLD_TEST(a_v1_record_that_is_sent_again_ends_its_run),
        WORLD_TEST(a_missing_v1_end_stays_missing),
        WORLD_TEST(a_patch_changes_only_what_it_is_given),
        WORLD_TEST(sending_the_same_run_again_adds_no_history),
        WORLD_TEST(changes_within_one_instant_keep_their_order),
        WORLD_TEST(workers_alone_do_not_make_a_run_train_v1),
        WORLD_TEST(a_run_has_any_number_of_attempts),
        WORLD_TEST(a_patch_on_one_worker_keeps_the_others),
        WORLD_TEST(an_attempt_cannot_change_runs),
        WORLD_TEST(an_unknown_run_is_not_found_and_not_created),
        WORLD_TEST(an_ended_run_cannot_be_reopened),
        WORLD_TEST(of_two_ends_the_first_stands),
        WORLD_TEST(a_patch_can_annotate_an_ended_run),
        WORLD_TEST(a_run_that_ray_reported_can_be_written_to),
        WORLD_TEST(an_abort_ends_the_run_its_open_attempt_and_its_workers),
        WORLD_TEST(an_abort_that_is_not_graceful_blames_the_driver_and_can_be_repeated),
        WORLD_TEST(a_remark_on_the_past_does_not_revive_a_cluster),
        WORLD_TEST(an_end_time_that_came_before_its_status_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
