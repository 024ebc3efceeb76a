/* The aggregator's events, where the recordings do not reach. */
#include "tests/support/events.h"

/* Ids are base64 on the wire: oQ== is a1, 4Q== is e1, and 4g== is e2. */
#define TASK "/api/v1/tasks/a1.0"

static const struct reply *push(struct world *world, const char *type, const char *key,
                                const char *payload)
{
    return post(world, "/api/v1/events",
                text_of(world,
                        "[{'eventType': '%s_EVENT', 'timestamp': '%s', 'sessionName': 'c1', "
                        "'%s': {%s}}]",
                        type, time_text(world, 1), key, payload));
}

static const struct reply *push_task(struct world *world, const char *members)
{
    return push(world, "TASK_LIFECYCLE", "taskLifecycleEvent",
                text_of(world, "'taskId': 'oQ==', %s", members));
}

static const char *entering(struct world *world, const char *state, int64_t at, const char *more)
{
    return text_of(world, "'stateTransitions': [{'state': '%s', 'timestamp': '%s'}]%s", state,
                   time_text(world, at), more);
}

#define assert_taken(reply) assert_field(reply, "errors", "[]")

static void a_task_is_on_its_executors_node_and_not_its_owners(void **state)
{
    struct world *world = *state;
    assert_taken(push_task(world, entering(world, "PENDING_ARGS_AVAIL", 1, ", 'nodeId': '4Q=='")));
    assert_field(get(world, TASK), "node_id", "null");
    assert_taken(push_task(world, entering(world, "SUBMITTED_TO_WORKER", 1, ", 'nodeId': '4g=='")));
    assert_field(get(world, TASK), "node_id", "e2");
    assert_taken(
        push_task(world, entering(world, "RUNNING", 2, ", 'nodeId': '4g==', 'workerPid': 7")));
    assert_taken(
        push_task(world, entering(world, "FINISHED", 3, ", 'nodeId': '4Q==', 'workerId': 'sQ=='")));
    assert_field(get(world, TASK), "node_id", "e2");
    assert_field(get(world, TASK), "worker_pid", "7");
}

static void a_definition_after_the_end_adds_to_the_record_and_does_not_reopen_it(void **state)
{
    struct world *world = *state;
    assert_taken(push(world, "ACTOR_LIFECYCLE", "actorLifecycleEvent",
                      entering(world, "DEAD", 0, ", 'actorId': 'oQ=='")));
    assert_taken(push(world, "ACTOR_DEFINITION", "actorDefinitionEvent",
                      "'actorId': 'oQ==', 'className': 'Counter'"));
    assert_field(get(world, "/api/v1/actors/a1"), "timeline.*.status", "DEAD");
    assert_field(get(world, "/api/v1/actors/a1"), "class_name", "Counter");
}

static void a_push_and_a_file_make_one_record(void **state)
{
    struct world *world = *state;
    given_task(world, .id = "a1", .state = "RUNNING", .at = 2, .name = "f");
    assert_taken(push_task(world, entering(world, "RUNNING", 2, "")));
    assert_taken(push_task(world, entering(world, "FINISHED", 3, "")));
    assert_field(get(world, "/api/v1/tasks"), "items.*.func_or_class_name", "f");
    assert_field(get(world, TASK), "timeline.*.status", "RUNNING FINISHED");
}

static void a_task_event_needs_no_transition(void **state)
{
    struct world *world = *state;
    assert_taken(push_task(world, "'taskLogInfo': {'stdoutFile': 'out', 'stdoutEnd': '12'}"));
    assert_field(get(world, TASK), "stdout_end", "12");
    assert_field(get(world, TASK), "status", "NIL");
}

static void profile_events_go_to_their_task_once(void **state)
{
    struct world *world = *state;
    assert_taken(push_task(world, entering(world, "RUNNING", 2, "")));
    for (int i = 0; i < 2; i++)
        assert_taken(push(world, "TASK_PROFILE", "taskProfileEvents",
                          "'taskId': 'oQ==', 'profileEvents': {'events': [{'startTime': '5', "
                          "'eventName': 'task:execute'}]}"));
    assert_field(get(world, TASK), "profile_events.*.events.*.event_name", "task:execute");
}

static void a_password_in_a_runtime_environment_is_redacted(void **state)
{
    struct world *world = *state;
    assert_taken(push(world, "ACTOR_DEFINITION", "actorDefinitionEvent",
                      "'actorId': 'oQ==', 'serializedRuntimeEnv': "
                      "'{\\'working_dir\\': \\'https://me:hunter2@example.com/a.zip\\'}'"));
    assert_contains(reply_field(get(world, "/api/v1/actors/a1"), "serialized_runtime_env"),
                    "https://me:[redacted]@example.com");
}

static void a_bad_event_is_rejected_whole_and_the_status_stays_200(void **state)
{
    struct world *world = *state;
    static const char *const cases[][2] = {
        {"'stateTransitions': [{'state': 'RUNNING', 'timestamp': '2027-01-15T08:00:00Z'}, {}]",
         "taskLifecycleEvent.stateTransitions[1]"},
        {"'stateTransitions': [null]", "[0]"},
        {"'stateTransitions': [{'state': 'RUNNING', 'timestamp': 'soon'}]", "RFC 3339"},
        {"'workerPid': 'x'", "taskLifecycleEvent.worker"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(reply_field(push_task(world, cases[i][0]), "errors.0.message"),
                        cases[i][1]);
    assert_field(push(world, "TASK_LIFECYCLE", "taskLifecycleEvent", ""), "errors.0.message",
                 "taskLifecycleEvent.taskId: missing");
    assert_field(push(world, "TASK_LIFECYCLE", "other", ""), "errors.0.message",
                 "taskLifecycleEvent: missing");
    assert_ids(get(world, "/api/v1/tasks"), "");
}

static void an_unspecified_state_is_no_transition(void **state)
{
    struct world *world = *state;
    push_task(world, entering(world, "RUNNING", 1, ""));
    assert_status(push_task(world, entering(world, "TASK_STATUS_UNSPECIFIED", 2, "")), 200);
    assert_field(get(world, TASK), "status", "RUNNING");
}

static void a_type_we_do_not_know_is_kept_with_its_cluster(void **state)
{
    struct world *world = *state;
    assert_field(push(world, "NEW", "newEvent", ""), "unparsed", "1");
    assert_field(get(world, "/api/v1/unparsed?cluster=c1"), "items.*.source_type", "NEW_EVENT");
}

static void a_state_that_we_do_not_know_is_no_transition(void **state)
{
    struct world *world = *state;
    static const char *const types[][4] = {
        {"TASK", "task", "taskId", "tasks/a1.0"},
        {"ACTOR", "actor", "actorId", "actors/a1"},
        {"NODE", "node", "nodeId", "nodes/a1"},
        {"WORKER", "worker", "workerId", "processes/a1"},
        {"PLACEMENT_GROUP", "placementGroup", "placementGroupId", "placement_groups/a1"},
        {"SUBMISSION_JOB", "submissionJob", "submissionId", "jobs/oQ=="},
        {"DRIVER_JOB", "driverJob", "jobId", "jobs/a1"},
    };
    for (size_t i = 0; i < COUNT(types); i++) {
        const char *at = time_text(world, 1);
        assert_taken(
            push(world, text_of(world, "%s_LIFECYCLE", types[i][0]),
                 text_of(world, "%sLifecycleEvent", types[i][1]),
                 text_of(world,
                         "'%s': 'oQ==', 'stateTransitions': [{'state': 'NEW', 'timestamp': "
                         "'%s'}, {'state': 99, 'timestamp': '%s'}]",
                         types[i][2], at, at)));
        assert_field(get(world, text_of(world, "/api/v1/%s", types[i][3])), "timeline", "[]");
    }
}

static const char *offsets(struct world *world)
{
    const struct reply *task = get(world, TASK);
    return text_of(world, "%s-%s %s-%s", reply_field(task, "stdout_start"),
                   reply_field(task, "stdout_end"), reply_field(task, "stderr_start"),
                   reply_field(task, "stderr_end"));
}

static void a_log_offset_of_0_is_kept_where_it_was_said(void **state)
{
#define SIX(file, start, out_end, err_end)                                          \
    "'stdout_file': '" file "', 'stderr_file': '" file "', 'stdout_start': " #start \
    ", 'stderr_start': " #start ", 'stdout_end': " #out_end ", 'stderr_end': " #err_end
    static const char *const cases[][3] = {
        {"RUNNING", "'stdout_start': 0", "0-null null-null"},
        {"FINISHED", "'stdout_end': 0, 'stderr_end': 0", "null-0 null-0"},
        {"RUNNING", SIX("f", 0, 0, 0), "0-null 0-null"},
        {"FINISHED", SIX("f", 0, 0, 0), "0-0 0-0"},
        {"FINISHED", SIX("f", 5, 0, 0), "5-null 5-null"},
        {"FINISHED", SIX("", 0, 9, 0), "null-9 null-0"},
        {"FINISHED", SIX("", 0, 0, 0), "null-null null-null"},
    };
#undef SIX
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct world *pushed = another_world(*state), *filed = another_world(*state),
                     *copy = another_world(*state);
        const char *info = text_of(pushed, "'task_log_info': {%s}", cases[i][1]);
        assert_taken(
            push_task(pushed, entering(pushed, cases[i][0], 1, text_of(pushed, ", %s", info))));
        given_task(filed, "a1", cases[i][0], 1,
                   .more = text_of(filed, "'state_updates': {%s}", info));
        assert_taken(request(copy, "POST", "/api/v1/events",
                             get(pushed, "/api/v1/export?format=protobuf")->body));
        assert_string_equal(offsets(pushed), cases[i][2]);
        assert_string_equal(offsets(filed), cases[i][2]);
        assert_string_equal(offsets(copy), cases[i][2]);
    }
}

static void offsets_of_0_that_look_like_filling_survive_an_export(void **state)
{
    struct world *world = *state, *copy = another_world(world);
    push_task(world, "'taskLogInfo': {'stdoutEnd': 0, 'stderrEnd': 0}");
    push_task(world, entering(world, "RUNNING", 2,
                              ", 'taskLogInfo': {'stdoutFile': 'o', 'stderrFile': 'e', "
                              "'stdoutStart': 0, 'stderrStart': 0}"));
    assert_taken(request(copy, "POST", "/api/v1/events", get(world, "/api/v1/export")->body));
    assert_string_equal(offsets(copy), "0-0 0-0");
}

static void a_driver_that_was_never_launched_has_no_launch_time(void **state)
{
    struct world *world = *state;
    assert_taken(push(world, "WORKER_LIFECYCLE", "workerLifecycleEvent",
                      text_of(world,
                              "'workerId': 'oQ==', 'stateTransitions': [{'timestamp': '%s', "
                              "'workerLaunchTimeMs': '18446744073709551615'}]",
                              time_text(world, 3))));
    assert_field(get(world, "/api/v1/processes/a1"), "launch_time", "null");
    assert_time(get(world, "/api/v1/processes/a1"), "start_time", 3);
}

static void submit(struct world *world, int64_t at, const char *entrypoint, const char *metadata)
{
    given(
        world,
        double_quoted(
            world, text_of(world,
                           "{'eventType': 'SUBMISSION_JOB_DEFINITION_EVENT', 'timestamp': '%s', "
                           "'submissionJobDefinitionEvent': "
                           "{'submissionId': 's', 'entrypoint': '%s', 'config': {'metadata': %s}}}",
                           time_text(world, at), entrypoint, metadata)));
    assert_taken(push(world, "SUBMISSION_JOB_LIFECYCLE", "submissionJobLifecycleEvent",
                      entering(world, "PENDING", at, ", 'submissionId': 's'")));
}

static void a_submission_id_that_is_used_again_has_its_new_definition(void **state)
{
    struct world *world = *state;
    submit(world, 1, "first", "{'a': 'b'}");
    assert_taken(push(world, "SUBMISSION_JOB_LIFECYCLE", "submissionJobLifecycleEvent",
                      entering(world, "FAILED", 5, ", 'submissionId': 's'")));
    submit(world, 9, "second", "{}");
    assert_field(get(world, "/api/v1/jobs/s"), "entrypoint", "second");
    assert_field(get(world, "/api/v1/jobs/s"), "metadata", "{}");
    assert_time(get(world, "/api/v1/jobs/s"), "start_time", 9);
}

static void poll_row(struct world *world, const char *list, int64_t at, const char *row)
{
    given(world, double_quoted(world, text_of(world,
                                              "{'source_type': 'RUNLEDGER_POLLED', 'list': '%s', "
                                              "'timestamp_ns': %lld, 'event_data': {%s}}",
                                              list, (long long)time_at(at), row)));
}

static void pushes_and_polled_rows_add_to_each_other(void **state)
{
    struct world *world = *state;
    assert_taken(push(world, "WORKER_LIFECYCLE", "workerLifecycleEvent",
                      entering(world, "DEAD", 5, ", 'workerId': 'oQ=='")));
    poll_row(world, "processes", 4, "'worker_id': 'a1', 'is_alive': true, 'ip': '10.0.0.1'");
    assert_field(get(world, "/api/v1/processes/a1"), "status", "DEAD");
    assert_field(get(world, "/api/v1/processes/a1"), "ip", "10.0.0.1");

    poll_row(world, "placement_groups", 4,
             "'placement_group_id': 'a1', 'state': 'CREATED', 'stats': {'a': 1}");
    assert_taken(push(world, "PLACEMENT_GROUP_LIFECYCLE", "placementGroupLifecycleEvent",
                      entering(world, "CREATED", 2, ", 'placementGroupId': 'oQ=='")));
    const struct reply *group = get(world, "/api/v1/placement_groups/a1");
    assert_field(group, "timeline.*.status", "CREATED");
    assert_time(group, "start_time", 2);
    assert_field(group, "stats", "{'a':1}");
}

static void a_polled_state_that_we_do_not_know_changes_no_status(void **state)
{
    struct world *world = *state;
    poll_row(world, "actors", 1, "'actor_id': 'a1', 'state': 'ALIVE'");
    poll_row(world, "actors", 2, "'actor_id': 'a1', 'state': 'NEW', 'pid': 7");
    assert_field(get(world, "/api/v1/actors/a1"), "status", "ALIVE");
    assert_field(get(world, "/api/v1/actors/a1"), "pid", "7");
}

static void a_poll_says_how_a_job_ended_of_which_only_the_driver_was_pushed(void **state)
{
    struct world *world = *state;
    assert_taken(push(world, "DRIVER_JOB_DEFINITION", "driverJobDefinitionEvent",
                      "'jobId': 'oQ==', 'config': {'metadata': {'job_submission_id': 's'}}"));
    assert_taken(push(world, "DRIVER_JOB_LIFECYCLE", "driverJobLifecycleEvent",
                      entering(world, "FINISHED", 5, ", 'jobId': 'oQ=='")));
    assert_field(get(world, "/api/v1/jobs/s"), "status", "ENDED");
    poll_row(world, "jobs", 9, "'submission_id': 's', 'status': 'FAILED'");
    assert_field(get(world, "/api/v1/jobs/s"), "status", "FAILED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_task_is_on_its_executors_node_and_not_its_owners),
        WORLD_TEST(a_definition_after_the_end_adds_to_the_record_and_does_not_reopen_it),
        WORLD_TEST(a_push_and_a_file_make_one_record),
        WORLD_TEST(a_task_event_needs_no_transition),
        WORLD_TEST(profile_events_go_to_their_task_once),
        WORLD_TEST(a_password_in_a_runtime_environment_is_redacted),
        WORLD_TEST(a_bad_event_is_rejected_whole_and_the_status_stays_200),
        WORLD_TEST(a_state_that_we_do_not_know_is_no_transition),
        WORLD_TEST(a_log_offset_of_0_is_kept_where_it_was_said),
        WORLD_TEST(offsets_of_0_that_look_like_filling_survive_an_export),
        WORLD_TEST(a_driver_that_was_never_launched_has_no_launch_time),
        WORLD_TEST(a_submission_id_that_is_used_again_has_its_new_definition),
        WORLD_TEST(pushes_and_polled_rows_add_to_each_other),
        WORLD_TEST(a_polled_state_that_we_do_not_know_changes_no_status),
        WORLD_TEST(a_poll_says_how_a_job_ended_of_which_only_the_driver_was_pushed),
        WORLD_TEST(an_unspecified_state_is_no_transition),
        WORLD_TEST(a_type_we_do_not_know_is_kept_with_its_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
