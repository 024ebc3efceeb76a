/* A job is a submission with its drivers, or a driver that was not submitted. */
#include "tests/support/events.h"

static void a_driver_that_was_not_submitted_is_a_job_that_ends_as_ended(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 10, .start = 10,
                 .more = "'entrypoint': 'python a.py'");
    given_driver(world, .id = "01000000", .at = 20, .start = 10, .end = 20);

    const struct reply *job = get(world, "/api/v1/jobs/01000000");
    assert_field(job, "type", "DRIVER");
    assert_field(job, "timeline.*.status", "RUNNING ENDED");
    assert_field(job, "entrypoint", "python a.py");
    assert_field(job, "duration_s", "10");
}

static void an_end_that_omits_the_address_and_pid_keeps_the_earlier_ones(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 10, .start = 10,
                 .more = "'driver_pid': '42', 'driver_ip_address': '10.0.0.1'");
    given_driver(world, .id = "01000000", .at = 20, .end = 20,
                 .more = "'driver_pid': '0', 'driver_ip_address': ''");

    const struct reply *job = get(world, "/api/v1/jobs/01000000");
    assert_field(job, "status", "ENDED");
    assert_field(job, "driver_pid", "42");
    assert_field(job, "driver_ip_address", "10.0.0.1");
    assert_time(job, "start_time", 10);
}

static void two_clusters_with_the_same_job_id_have_two_jobs(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 10, .start = 10, .cluster = "east");
    given_driver(world, .id = "01000000", .at = 30, .start = 20, .end = 30, .cluster = "west");

    assert_field(get(world, "/api/v1/jobs"), "items.*.cluster", "west east");
    assert_problem(get(world, "/api/v1/jobs/01000000"), 409, "pick one with ?cluster=: west, east");
    assert_field(get(world, "/api/v1/jobs/01000000?cluster=east"), "status", "RUNNING");
}

static void two_drivers_of_one_submission_are_one_job(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "RUNNING", .at = 5, .start = 5);
    given_driver(world, .id = "01000000", .at = 20, .start = 10, .end = 20, .submission = "s");
    given_driver(world, .id = "02000000", .at = 30, .start = 30, .submission = "s");
    given_actor(world, .id = "a1", .state = "DEAD", .at = 15, .job = "01000000", .name = "A");
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 35, .job = "02000000", .name = "A");
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 35, .job = "03000000", .name = "A");

    assert_ids(get(world, "/api/v1/jobs"), "s");
    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "status", "RUNNING");
    assert_field(job, "job_ids.*", "01000000 02000000");
    assert_field(job, "drivers.*.status", "ENDED RUNNING");
    assert_field(job, "actors.by_status", "{'ALIVE':1,'DEAD':1}");
    assert_field(get(world, "/api/v1/jobs/01000000"), "id", "s");
    assert_ids(get(world, "/api/v1/jobs?job_id=01000000"), "s");
    assert_ids(get(world, "/api/v1/actors?job_id=s"), "a2 a1");
    assert_field(get(world, "/api/v1/summary/actors?job_id=s"), "total", "2");
}

static void a_driver_that_names_its_submission_late_leaves_no_job_behind(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 20, .start = 10, .end = 20);
    assert_ids(get(world, "/api/v1/jobs"), "01000000");

    given_driver(world, .id = "01000000", .at = 10, .start = 10, .submission = "s");

    assert_ids(get(world, "/api/v1/jobs"), "s");
    assert_field(get(world, "/api/v1/summary/jobs"), "by_status", "{'ENDED':1}");
}

static void the_submission_has_the_say_over_its_driver(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 20, .start = 10, .end = 20, .submission = "s");
    given_submission(world, .id = "s", .state = "FAILED", .at = 22, .start = 5, .end = 22);

    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "type", "SUBMISSION");
    assert_field(job, "timeline.*.status", "FAILED");
    assert_time(job, "start_time", 5);
    assert_time(job, "end_time", 22);
}

static void a_submission_that_never_got_a_driver_is_listed(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 6, .start = 5, .end = 6);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 5);

    assert_ids(get(world, "/api/v1/jobs"), "s");
    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "job_id", "null");
    assert_field(job, "drivers", "[]");
    assert_field(job, "actors.total", "0");
}

static void a_submission_id_that_is_used_again_starts_a_new_life(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 6, .start = 5, .end = 6,
                     .more = "'driver_exit_code': 1, 'metadata': {'try': '1'}");
    given_submission(world, .id = "s", .state = "PENDING", .at = 50, .start = 50);

    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "timeline.*.status", "FAILED PENDING");
    assert_time(job, "start_time", 50);
    assert_field(job, "end_time", "null");
    assert_field(job, "driver_exit_code", "null");
    assert_field(job, "metadata", "{}");
}

static void a_job_counts_its_runs_actors_and_tasks_in_its_own_cluster(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 1, .start = 1);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 2, .job = "01000000", .name = "A");
    given_actor(world, .id = "a2", .state = "DEAD", .at = 2, .job = "01000000", .name = "B");
    given_actor(world, .id = "a3", .state = "DEAD", .at = 2, .job = "01000000", .name = "B");
    given_actor(world, .id = "a4", .state = "DEAD", .at = 2, .job = "01000000", .name = "B",
                .cluster = "other");
    given_task(world, .id = "7a", .state = "RUNNING", .at = 3, .job = "01000000", .name = "f");
    given_run(world, .id = "r", .state = "RUNNING", .at = 3, .job = "01000000");

    const struct reply *job = get(world, "/api/v1/jobs/01000000");
    assert_field(job, "actors.groups.*.key", "B A");
    assert_field(job, "actors.groups.*.by_status", "{'DEAD':2} {'ALIVE':1}");
    assert_field(job, "tasks.total", "1");
    assert_field(job, "runs.by_status", "{'RUNNING':1}");
}

static void a_dead_controller_that_never_got_a_run_shows_on_its_job(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 1, .start = 1);
    given_actor(world, .id = "c1", .state = "DEAD", .at = 5, .job = "01000000",
                .name = "TrainController");
    given_actor(world, .id = "c2", .state = "DEAD", .at = 5, .job = "01000000",
                .name = "TrainController");
    given_actor(world, .id = "c3", .state = "ALIVE", .at = 5, .job = "01000000",
                .name = "TrainController");
    given_run(world, .id = "r", .state = "FINISHED", .at = 4, .job = "01000000", .actor = "c1");
    assert_field(get(world, "/api/v1/jobs/01000000"), "controllers_without_run.*.id", "c2");
}

static void a_submission_id_that_is_a_date_finds_its_job_and_its_actors(void **state)
{
    struct world *world = *state;
    given_driver(world, .id = "01000000", .at = 1, .start = 1, .submission = "20260131");
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 2, .job = "01000000");

    assert_ids(get(world, "/api/v1/actors?job_id=20260131"), "a1");
    assert_ids(get(world, "/api/v1/jobs?job_id=20260131"), "20260131");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_driver_that_was_not_submitted_is_a_job_that_ends_as_ended),
        WORLD_TEST(an_end_that_omits_the_address_and_pid_keeps_the_earlier_ones),
        WORLD_TEST(two_clusters_with_the_same_job_id_have_two_jobs),
        WORLD_TEST(two_drivers_of_one_submission_are_one_job),
        WORLD_TEST(a_driver_that_names_its_submission_late_leaves_no_job_behind),
        WORLD_TEST(the_submission_has_the_say_over_its_driver),
        WORLD_TEST(a_submission_that_never_got_a_driver_is_listed),
        WORLD_TEST(a_submission_id_that_is_used_again_starts_a_new_life),
        WORLD_TEST(a_job_counts_its_runs_actors_and_tasks_in_its_own_cluster),
        WORLD_TEST(a_dead_controller_that_never_got_a_run_shows_on_its_job),
        WORLD_TEST(a_submission_id_that_is_a_date_finds_its_job_and_its_actors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
