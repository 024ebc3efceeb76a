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
        {"'stateTransitions': [{'state': 'NEW', 'timestamp': '2027-01-15T08:00:00Z'}]", "NEW"},
        {"'stateTransitions': [{'state': 99, 'timestamp': '2027-01-15T08:00:00Z'}]", "99"},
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
        WORLD_TEST(an_unspecified_state_is_no_transition),
        WORLD_TEST(a_type_we_do_not_know_is_kept_with_its_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
