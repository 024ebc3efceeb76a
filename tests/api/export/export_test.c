#include "tests/support/events.h"

#include "api/proto/message.h"

#include <export_event.pb-c.h>

static void given_history(struct world *world)
{
    given_run(world, .id = "r", .name = "cnn", .state = "RUNNING", .at = 10, .start = 10,
              .job = "01000000");
    given_run(world, .id = "r", .state = "FINISHED", .at = 20, .start = 10, .end = 20);
    given_attempt(world, .id = "t", .run = "r", .state = "FINISHED", .at = 20, .start = 11,
                  .end = 20, .more = "'workers': [{'pid': 7, 'status': 'DEAD'}]");
    given_run(world, .id = "other", .state = "RUNNING", .at = 30, .start = 30, .cluster = "c2");
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 5);
}

static void an_export_has_one_event_for_each_record_in_the_shape_of_rays_files(void **state)
{
    struct world *world = *state;
    given_history(world);

    const struct reply *export = get(world, "/api/v1/export?cluster=c1");
    assert_field(export, "*.source_type",
                 "RUNLEDGER_CLUSTER EXPORT_ACTOR EXPORT_TRAIN_RUN EXPORT_TRAIN_RUN_ATTEMPT");
    assert_field(export, "2.timestamp", "1800000020");
    assert_field(export, "2.cluster", "c1");
    assert_field(export, "2.event_data.job_id", "AQAAAA==");
    assert_field(export, "2.event_data.end_time_ns", "1800000020000000000");
    assert_field(export, "3.event_data.workers.*.pid", "7");
}

static void history_has_a_whole_snapshot_for_each_transition(void **state)
{
    struct world *world = *state;
    given_history(world);

    const struct reply *export = get(world, "/api/v1/export?cluster=c1&kind=runs&history=true");
    assert_field(export, "*.event_data.status", "RUNNING FINISHED");
    assert_field(export, "*.event_data.name", "cnn cnn");
}

static void kind_cluster_and_since_narrow_an_export(void **state)
{
    struct world *world = *state;
    given_history(world);

    assert_field(get(world, "/api/v1/export?kind=runs&since=2027-01-15T08:00:21Z"),
                 "*.event_data.id", "other");
    assert_field(get(world, "/api/v1/export?kind=actors,workers"), "*.source_type",
                 "EXPORT_ACTOR EXPORT_TRAIN_RUN_ATTEMPT");
    assert_problem(get(world, "/api/v1/export?cluster=typo"), 404, "no cluster 'typo'");
    assert_problem(get(world, "/api/v1/export?kind=run"), 400, "kind: expected one of clusters, ");
    assert_problem(get(world, "/api/v1/export?format=csv"), 400,
                   "format: expected one of json, protobuf");
}

static void the_export_of_a_run_is_the_run_and_its_attempts(void **state)
{
    struct world *world = *state;
    given_history(world);
    assert_field(get(world, "/api/v1/runs/r/export"), "*.source_type",
                 "EXPORT_TRAIN_RUN EXPORT_TRAIN_RUN_ATTEMPT");
    assert_problem(get(world, "/api/v1/runs/none/export"), 404, "no run 'none'");
}

static void the_accept_header_asks_for_protobuf_too(void **state)
{
    struct world *world = *state;
    given_history(world);
    const struct bytes named = get(world, "/api/v1/export?format=protobuf")->body;

    const struct reply *accepted =
        request(world, "GET", "/api/v1/export", .header = {"Accept", "application/x-protobuf"});
    assert_string_equal(accepted->content_type, "application/x-protobuf");
    assert_int_equal(accepted->body.size, named.size);
    assert_memory_equal(accepted->body.data, named.data, named.size);
}

static void one_run_as_protobuf_is_rays_bare_message(void **state)
{
    struct world *world = *state;
    given_history(world);
    const struct bytes bytes = get(world, "/api/v1/runs/r?format=protobuf")->body;

    const Runledger__ExportTrainRunEventData *run = message_unpack(
        &runledger__export_train_run_event_data__descriptor, bytes.data, bytes.size, &world->arena);

    assert_non_null(run);
    assert_string_equal(run->name, "cnn");
    assert_int_equal(run->status, 6);
    assert_int_equal(run->end_time_ns, time_at(20));
    assert_memory_equal(run->job_id.data, "\1\0\0\0", 4);
}

static void an_export_of_many_pages_has_each_record_once(void **state)
{
    struct world *world = *state;
    enum { ACTORS = 1201 };
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < ACTORS; i++)
        buffer_puts(&lines, event_line(world, actor, text_of(world, "%04x", i / 3), "ALIVE", 1,
                                       .cluster = text_of(world, "c%d", i % 3)));
    given(world, buffer_text(&lines));
    struct world *copy = another_world(world);

    const struct reply *export = get(world, "/api/v1/export?kind=actors");
    given(copy, export->body.data);

    assert_int_equal(json_array_size(export->json), ACTORS);
    assert_field(get(copy, "/api/v1/summary/actors"), "total", "1201");
}

static void an_inferred_end_stays_inferred_without_its_evidence_or_history(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "c0", .state = "DEAD", .at = 20);
    given_run(world, .id = "r", .state = "RUNNING", .at = 10, .start = 10, .actor = "c0");
    pass_seconds(world, GRACE);
    struct world *copy = another_world(world);

    given(copy, get(world, "/api/v1/runs/r/export")->body.data);
    pass_seconds(copy, GRACE);

    assert_field(get(copy, "/api/v1/runs/r"), "inferred.reason", "controller_died");
    assert_string_equal(get(copy, "/api/v1/runs/r")->body.data,
                        get(world, "/api/v1/runs/r")->body.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_export_has_one_event_for_each_record_in_the_shape_of_rays_files),
        WORLD_TEST(history_has_a_whole_snapshot_for_each_transition),
        WORLD_TEST(kind_cluster_and_since_narrow_an_export),
        WORLD_TEST(the_export_of_a_run_is_the_run_and_its_attempts),
        WORLD_TEST(the_accept_header_asks_for_protobuf_too),
        WORLD_TEST(one_run_as_protobuf_is_rays_bare_message),
        WORLD_TEST(an_export_of_many_pages_has_each_record_once),
        WORLD_TEST(an_inferred_end_stays_inferred_without_its_evidence_or_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
