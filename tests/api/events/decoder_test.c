/* From one event to its reports: its cluster, its text, and what we cannot use. */
#include "tests/support/events.h"

#include "store/base/text.h"

static void an_event_that_names_its_cluster_goes_there(void **state)
{
    struct world *world = *state;
    const struct reply *reply = post_events(
        world, text_of(world, "%s%s", event_line(world, actor, "a1", "ALIVE", 1, .cluster = "own"),
                       event_line(world, actor, "a2", "ALIVE", 2)));
    assert_field(reply, "clusters.*", "own c1");
    assert_field(get(world, "/api/v1/actors"), "items.*.cluster", "c1 own");
}

static void a_cluster_is_never_guessed(void **state)
{
    struct world *world = *state;
    const char *lines =
        text_of(world, "%s%s", event_line(world, actor, "a1", "ALIVE", 1, .cluster = "own"),
                event_line(world, actor, "a2", "ALIVE", 2));

    assert_problem(request(world, "POST", "/api/v1/events", bytes_of(lines)), 400,
                   "line 2 names no cluster: add ?cluster=");
    assert_problem(request(world, "POST", "/api/v1/events?cluster=", bytes_of(lines)), 400,
                   "cluster: expected 1 to 256 bytes");
    assert_ids(get(world, "/api/v1/actors"), "");
}

static void text_that_is_not_unicode_is_kept_with_replacement_characters(void **state)
{
    struct world *world = *state;
    static const char repaired[] =
        "a" REPLACEMENT_CHARACTER " " REPLACEMENT_CHARACTER " " REPLACEMENT_CHARACTER " 😀";
    given(world,
          double_quoted(
              world,
              "{'source_type': 'EXPORT_TRAIN_RUN', 'timestamp': 9, 'event_data': {'id': 'r', "
              "'status': 'ERRORED', 'status_detail': 'a\xff \\ud800 \\u0000 \\ud83d\\ude00'}}"));

    assert_field(get(world, "/api/v1/runs/r"), "status_detail", repaired);
    assert_field(get(world, "/api/v1/export?kind=runs"), "0.event_data.status_detail", repaired);
    struct world *copy = another_world(world);
    assert_status(
        request(copy, "POST", "/api/v1/events", get(world, "/api/v1/export?format=protobuf")->body),
        200);
    assert_field(get(copy, "/api/v1/runs/r"), "status_detail", repaired);
}

static void ids_and_map_keys_come_back_byte_for_byte(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = " My_Job/é ", .state = "RUNNING", .at = 1,
                     .more = "'metadata': {'camelCase': '1', 'snake_case': '2', '': '3'}");
    given_submission(world, .id = "007", .state = "RUNNING", .at = 1);
    given_submission(world, .id = "1E10", .state = "RUNNING", .at = 1);

    assert_ids(get(world, "/api/v1/jobs"), " My_Job/é  007 1E10");
    assert_field(get(world, "/api/v1/jobs/1E10"), "id", "1E10");
    assert_field(get(world, "/api/v1/jobs/%20My_Job%2F%C3%A9%20"), "metadata",
                 "{'':'3','camelCase':'1','snake_case':'2'}");
}

static void a_number_that_json_cannot_hold_stays_in_quotes(void **state)
{
    struct world *world = *state;
    given_node(world, .id = "0e", .state = "ALIVE", .at = 1,
               .more = "'resources_total': {'a': 'NaN', 'b': 'Infinity', 'c': 0.5}");
    assert_field(get(world, "/api/v1/nodes/0e"), "resources_total",
                 "{'a':'NaN','b':'Infinity','c':0.5}");
    assert_field(get(world, "/api/v1/export?kind=nodes"), "0.event_data.resources_total.a", "NaN");
}

static void what_a_newer_ray_adds_is_no_error(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "s", .state = "FAILED", .at = 1,
                     .more = "'novel': {'a': 1}, 'error_type': 'NOVEL_FAILURE'");
    assert_field(get(world, "/api/v1/jobs/s"), "error_type", "NOVEL_FAILURE");
}

static void a_status_that_we_do_not_know_changes_no_status(void **state)
{
    struct world *world = *state;
    given_submission(world, "s", "RUNNING", 1);
    given_submission(world, "s", "PAUSED", 2, .end = 2, .more = "'entrypoint': 'a'");
    given_submission(world, "s", .at = 3, .more = "'status': 77");
    const struct reply *job = get(world, "/api/v1/jobs/s");
    assert_field(job, "timeline.*.status", "RUNNING");
    assert_field(job, "entrypoint", "a");
    assert_field(job, "end_time", "null");

    given_task(world, "a1", .at = 4, .more = "'state_updates': {'state_ts_ns': {'77': '9'}}");
    assert_field(get(world, "/api/v1/tasks/a1.0"), "status", "NIL");

    /* An actor a1 in state 77, at second 9. */
    static const char actor[] = "\x0b\x10\x02\x18\x09\x32\x05\x0a\x01\xa1\x18\x4d";
    assert_field(request(world, "POST", "/api/v1/events?cluster=c1", bytes_of(actor)), "accepted",
                 "1");
    assert_field(get(world, "/api/v1/actors/a1"), "status", "null");
}

static void an_unknown_type_is_accepted_and_kept_once(void **state)
{
    struct world *world = *state;
    const char *line =
        double_quoted(world, "{'source_type':'EXPORT_NOVELTY','event_data':{'a':1}}");
    given(world, line);

    assert_field(post_events(world, line), "unparsed", "1");
    const struct reply *kept = get(world, "/api/v1/unparsed");
    assert_field(kept, "items.*.source_type", "EXPORT_NOVELTY");
    assert_field(kept, "items.0.status", "UNKNOWN_TYPE");
    assert_field(kept, "items.0.text", line);
}

static void an_unreadable_event_is_kept_with_a_reason_that_names_the_field(void **state)
{
    struct world *world = *state;
    const struct pair events[] = {
        {event_line(world, actor, .state = "ALIVE"), "event_data.actor_id: missing"},
        {event_line(world, actor, .more = "'actor_id': '*'"), "event_data.actor_id: expected"},
        {event_line(world, actor, "a1", .more = "'pid': []"), "event_data.pid: expected"},
        {event_line(world, node, "0e", .more = "'start_time_ms': '99999999999999999'"),
         "is not a time in milliseconds"},
        {event_line(world, run, repeated(world, "r", 513)), "limit of 512 bytes"},
        {event_line(world, attempt, "t", .run = repeated(world, "r", 513)),
         "event_data.run_id: longer than the limit of 512 bytes"},
        {event_line(world, actor, "a1", .name = repeated(world, "c", 1025)),
         "the actor's class_name is longer than the limit of 1024 bytes"},
        {event_line(world, attempt, "t", .more = "'workers': [{}, {'pid': 'x'}]"),
         "event_data.workers[1].pid: expected"},
        {event_line(world, task, .state = "RUNNING", .at = 1), "task_id: missing"},
        {"{\"a\": 1}", "source_type: missing"},
    };
    for (size_t i = 0; i < COUNT(events); i++) {
        pass_seconds(world, 1);
        assert_contains(reply_field(post_events(world, events[i].name), "errors.0.message"),
                        events[i].value);
        assert_contains(reply_field(get(world, "/api/v1/unparsed"), "items.0.reason"),
                        events[i].value);
    }
    assert_field(get(world, "/api/v1/export"), "", "[]");
}

static void only_the_newest_unparsed_events_are_kept(void **state)
{
    struct world *world = *state;
    SCOPED(buffer) junk = {0};
    for (int i = 0; i < 10000; i++)
        buffer_printf(&junk, "junk %d\n", i);
    assert_field(post_events(world, "oldest"), "rejected", "1");

    assert_field(post_events(world, buffer_text(&junk)), "rejected", "10000");

    assert_string_equal(sql_column(world, "SELECT count(*) FROM unparsed"), "10000");
    assert_ids(get(world, "/api/v1/unparsed?q=oldest"), "");
}

static void damaged_events_never_fail_the_request(void **state)
{
    struct world *world = *state;
    struct dice dice = {7};
    struct world *source = another_world(world);
    given_task(source, "7a", "RUNNING", 5, .name = "f", .job = "01000000");
    given_driver(source, "01000000", .at = 5, .start = 5, .submission = "s");
    given_attempt(source, "t", "RUNNING", 5, .run = "r",
                  .more = "'workers': [{'status': 'ALIVE', 'gpu_ids': [1]}]");
    assert_status(post(source, "/api/v1/clusters/c1/end", ""), 200);
    pass_seconds(source, GRACE);
    const struct bytes exports[] = {get(source, "/api/v1/export")->body,
                                    get(source, "/api/v1/export?format=protobuf")->body};

    for (size_t round = 0; round < 400; round++) {
        const struct bytes whole = exports[round % 2];
        char *damaged = arena_copy(&world->arena, whole.data, whole.size);
        for (int i = 0; i < 3; i++)
            damaged[dice_roll(&dice, whole.size)] ^= (char)(1 << dice_roll(&dice, 8));
        assert_status(request(world, "POST", "/api/v1/events?cluster=c1", {damaged, whole.size}),
                      200);
    }
    pass_seconds(world, GRACE);
    assert_status(get(world, "/api/v1/export?history=true"), 200);
    assert_status(get(world, "/api/v1/export?format=protobuf"), 200);
    assert_status(get(world, "/api/v1/tasks?limit=1000"), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_event_that_names_its_cluster_goes_there),
        WORLD_TEST(a_cluster_is_never_guessed),
        WORLD_TEST(text_that_is_not_unicode_is_kept_with_replacement_characters),
        WORLD_TEST(ids_and_map_keys_come_back_byte_for_byte),
        WORLD_TEST(a_number_that_json_cannot_hold_stays_in_quotes),
        WORLD_TEST(what_a_newer_ray_adds_is_no_error),
        WORLD_TEST(a_status_that_we_do_not_know_changes_no_status),
        WORLD_TEST(an_unknown_type_is_accepted_and_kept_once),
        WORLD_TEST(an_unreadable_event_is_kept_with_a_reason_that_names_the_field),
        WORLD_TEST(only_the_newest_unparsed_events_are_kept),
        WORLD_TEST(damaged_events_never_fail_the_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
