/* What the write API refuses, and run settings. */
#include "tests/support/events.h"

static void an_invalid_field_is_refused_with_its_path_and_nothing_is_stored(void **state)
{
    struct world *world = *state;
    static const struct pair refusals[] = {
        {"", "the body is empty"},
        {"[]", "must be a JSON object"},
        {"{'name': ", "invalid JSON"},
        {"{'lease_s': NaN}", "a bare NaN or Infinity"},
        {"{'nme': 'x'}", "nme: unknown field; the fields here are id, cluster, name"},
        {"{'name': 5}", "name: expected a string, not 5"},
        {"{'id': ''}", "id: expected a string of 1 to 256 bytes"},
        {"{'job_id': 'xyz'}", "job_id: expected an id in hex"},
        {"{'status': 'DONE'}", "status: expected one of INITIALIZING, "},
        {"{'run_status': 'RESIZING'}", "run_status: expected one of STARTED, "},
        {"{'status': 'RUNNING', 'start_time_ms': 1}", "not some of each"},
        {"{'start_time': 'noon'}", "start_time: expected an RFC 3339 time"},
        {"{'start_time_ms': -1}", "start_time_ms: expected whole milliseconds"},
        {"{'start_time_ms': 9, 'end_time_ms': 8}", "end_time_ms: it is before start_time_ms"},
        {"{'labels': {'a': 1}}", "labels.a: expected a string"},
        {"{'lease_s': -1}", "lease_s: expected seconds"},
        {"{'resources': [{'CPU': 'x'}]}", "resources[0].CPU: expected a number"},
        {"{'datasets': [{}]}", "datasets[0].name: missing"},
        {"{'workers': [{}, {'pid': 'x'}]}", "workers[1].pid: expected an integer"},
        {"{'workers': [{'gpu_ids': [0, -1]}]}", "workers[0].gpu_ids[1]: expected"},
        {"{'workers': [{}, {'world_rank': 0}]}", "workers: two have the world_rank 0"},
        {"{'run_settings': {'data_config': {'datasets_to_split': 'some'}}}",
         "run_settings.data_config.datasets_to_split: expected \"all\" or a list"},
        {"{'run_settings': {'data_config': {'data_execution_options': {'default': "
         "{'resource_limits': {'cpu': -1}}}}}}",
         "default.resource_limits.cpu: expected a number from 0, or \"inf\""},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_problem(post(world, "/api/v1/runs", refusals[i].name), 400, refusals[i].value);
    assert_field(get(world, "/api/v1/export?history=true"), "", "[]");
}

static void the_other_bodies_are_checked_too(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);

    assert_problem(patch(world, "/api/v1/runs/r", "{'id': 'other'}"), 400,
                   "id: it is 'r', and cannot be changed");
    assert_problem(post(world, "/api/v1/runs/r/abort", "{'graceful': 'yes'}"), 400,
                   "graceful: expected true or false");
    assert_problem(post(world, "/api/v1/runs/r/attempts", "{'status': 'RESIZING'}"), 400,
                   "status: expected one of PENDING");
    assert_problem(post(world, "/api/v1/runs/r/heartbeat", "{'name': 'x'}"), 400,
                   "name: unknown field");
    assert_field(get(world, "/api/v1/runs/r"), "timeline.*.status", "RUNNING");
}

static void a_body_past_a_limit_is_refused(void **state)
{
    struct world *world = *state;
    assert_problem(post(world, "/api/v1/runs",
                        text_of(world, "{'name': '%s'}", repeated(world, "x", MIB(32)))),
                   413, "limit of 32 MiB");
    assert_problem(post(world, "/api/v1/runs",
                        text_of(world, "{'workers': [%s{}]}", repeated(world, "{},", 1500000))),
                   413, "limit of 3,000,000 values");
    assert_problem(post(world, "/api/v1/runs",
                        text_of(world, "{'run_settings': %s", repeated(world, "[", 60))),
                   400, "deeper than the limit");
}

static void each_dataset_shows_the_options_in_effect(void **state)
{
    struct world *world = *state;
    const struct reply *run =
        post(world, "/api/v1/runs",
             "{'run_settings': {'datasets': ['train', 'valid'], 'data_config': "
             "{'datasets_to_split': ['train'], "
             "'data_execution_options': {'default': {'resource_limits': {'cpu': 'inf'}}, "
             "'per_dataset_execution_options': {'valid': {'preserve_order': true}}}}}}");

    assert_field(run, "dataset_options.train",
                 "{'split':true,'execution_options':{'resource_limits':{'cpu':'inf'}}}");
    assert_field(run, "dataset_options.valid",
                 "{'split':false,'execution_options':{'preserve_order':true}}");
}

static void
a_config_with_only_a_default_grows_no_entries_and_unknown_settings_are_kept(void **state)
{
    struct world *world = *state;
    static const char settings[] =
        "{'datasets':['d'],'novel':{'z':1,'a':[null]},'data_config':"
        "{'datasets_to_split':'all','data_execution_options':{'default':{}}}}";

    const struct reply *run = post(
        world, "/api/v1/runs",
        text_of(world, "{'framework_versions': {'torch': '2.9'}, 'run_settings': %s}", settings));

    assert_field(run, "run_settings", settings);
    assert_field(run, "dataset_options.d.split", "true");
    assert_field(get(world, "/api/v1/export?kind=runs"), "0.event_data.run_settings", settings);
    assert_field(get(world, "/api/v1/export?kind=runs"), "0.event_data.framework_versions",
                 "{'torch':'2.9'}");
}

static void settings_are_read_as_newer_ray_sends_them(void **state)
{
    struct world *world = *state;
    given_run(world, .id = "r", .state = "RUNNING", .at = 1,
              .more =
                  "'framework_versions': {'ray': '3'}, 'run_settings': {'datasets': ['a', 'b'], "
                  "'data_config': {'datasets': {'values': ['b']}}}");

    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "framework_versions.ray", "3");
    assert_field(run, "dataset_options.a.split", "false");
    assert_field(run, "dataset_options.b.split", "true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_invalid_field_is_refused_with_its_path_and_nothing_is_stored),
        WORLD_TEST(the_other_bodies_are_checked_too),
        WORLD_TEST(a_body_past_a_limit_is_refused),
        WORLD_TEST(each_dataset_shows_the_options_in_effect),
        WORLD_TEST(a_config_with_only_a_default_grows_no_entries_and_unknown_settings_are_kept),
        WORLD_TEST(settings_are_read_as_newer_ray_sends_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
