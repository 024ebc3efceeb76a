/* What is stored must stay readable: a failure here means that old databases would be misread. */
#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/model/record.h"

/* Names only ever join the end of a list. */
static const struct {
    const char *kind, *fields, *states;
} frozen[] = {
    {"clusters", "name, last_event_time, ray_version, ray_commit", "ACTIVE, ENDED, LOST"},
    {"nodes",
     "node_ip, node_name, is_head_node, state_message, resources_total, labels, death_info, "
     "hostname",
     "ALIVE, DEAD"},
    {"drivers",
     "job, submission_id, driver_pid, driver_ip_address, entrypoint, metadata, runtime_env, "
     "runtime_env_info, driver_node_id",
     "RUNNING, ENDED, FAILED"},
    {"jobs",
     "type, submission_id, job_id, job_ids, entrypoint, message, error_type, driver_exit_code, "
     "driver_pid, driver_ip_address, driver_node_id, driver_agent_http_address, metadata, "
     "runtime_env, failure, failure_cause, failure_signature",
     "PENDING, RUNNING, STOPPED, SUCCEEDED, FAILED, ENDED"},
    {"actors",
     "class_name, name, job_id, node_id, pid, placement_group_id, ray_namespace, is_detached, "
     "repr_name, num_restarts, exit_detail, required_resources, labels, label_selector, "
     "serialized_runtime_env, death_cause, worker_id, ip_address, port, call_site",
     "DEPENDENCIES_UNREADY, PENDING_CREATION, ALIVE, RESTARTING, DEAD"},
    {"runs",
     "name, job_id, controller_actor_id, status_detail, labels, lease_s, heartbeat_time, "
     "ray_train_version, schema_version, controller_log_file_path, datasets, framework_versions, "
     "run_settings, train_run_panels, train_worker_panels, failure, failure_cause, "
     "failure_signature, restarts, goodput, initializing_s, scheduling_s, running_s, restarting_s, "
     "gpus, gpu_hours, cpu_hours, resource_hours, failed_gpu_hours, failed_cpu_hours, "
     "failed_resource_hours, worker_group_start_total_time_s, worker_group_shutdown_total_time_s, "
     "counted_until, initializing_rate, scheduling_rate, running_rate, restarting_rate, gpu_rate, "
     "cpu_rate, resource_rate",
     "INITIALIZING, SCHEDULING, RUNNING, RESTARTING, RESIZING, FINISHED, ERRORED, ABORTED"},
    {"attempts",
     "run_id, status_detail, ray_train_version, schema_version, resources, "
     "worker_group_start_time_s, worker_group_shutdown_time_s, failure, failure_cause, "
     "failure_signature, failure_node_id, failure_node_ip, failed_gpu_hours, restart_cause",
     "PENDING, RUNNING, FINISHED, ERRORED, ABORTED"},
    {"workers",
     "run_id, attempt_id, world_rank, local_rank, node_rank, actor_id, node_id, node_ip, pid, "
     "gpu_ids, resources, log_file_path, process_stats, gpus",
     "ALIVE, DEAD"},
    {"profiles", "task_id, attempt_number, job_id, profile_events", ""},
    {"tasks",
     "task_id, attempt_number, func_or_class_name, type, language, job_id, actor_id, "
     "parent_task_id, placement_group_id, node_id, worker_id, worker_pid, creation_time, "
     "error_type, error_message, is_debugger_paused, stdout_file, stdout_start, stdout_end, "
     "stderr_file, stderr_start, stderr_end, required_resources, labels, label_selector, "
     "runtime_env_info, name, call_site",
     "NIL, PENDING_ARGS_AVAIL, PENDING_NODE_ASSIGNMENT, PENDING_OBJ_STORE_MEM_AVAIL, "
     "PENDING_ARGS_FETCH, SUBMITTED_TO_WORKER, PENDING_ACTOR_TASK_ARGS_FETCH, "
     "PENDING_ACTOR_TASK_ORDERING_OR_CONCURRENCY, RUNNING, RUNNING_IN_RAY_GET, "
     "RUNNING_IN_RAY_WAIT, FINISHED, FAILED, GETTING_AND_PINNING_ARGS"},
    {"trials",
     "experiment, trainable_name, experiment_tag, resume_status, num_failures, error_filename, "
     "snapshot, config, last_result",
     "PENDING, RUNNING, PAUSED, TERMINATED, ERROR"},
    {"placement_groups", "name, job_id, is_detached, bundles, stats",
     "PENDING, PREPARED, CREATED, RESCHEDULING, REMOVED"},
    {"processes",
     "worker_type, pid, ip, node_id, job_id, actor_id, language, exit_type, exit_detail, "
     "launch_time, launched_time, cpu_percent, cmdline, cpu_times, memory_info, core_worker_stats",
     "ALIVE, DEAD"},
    {"objects",
     "object_id, object_size, reference_type, type, pid, ip, job_id, attempt_number, call_site",
     "NIL, PENDING_ARGS_AVAIL, PENDING_NODE_ASSIGNMENT, PENDING_OBJ_STORE_MEM_AVAIL, "
     "PENDING_ARGS_FETCH, SUBMITTED_TO_WORKER, PENDING_ACTOR_TASK_ARGS_FETCH, "
     "PENDING_ACTOR_TASK_ORDERING_OR_CONCURRENCY, RUNNING, RUNNING_IN_RAY_GET, "
     "RUNNING_IN_RAY_WAIT, FINISHED, FAILED, GETTING_AND_PINNING_ARGS"},
    {"unparsed", "source_type, reason, size, text", "UNKNOWN_TYPE, UNREADABLE"},
    {"feeds", "type, collector, last_heard_time, brings_tasks, missing", "ACTIVE, LOST"},
    {"bookmarks", "file, byte_offset, line_count, tail_hash", "READ"},
};

static struct report report_on_run(enum origin origin, int64_t time, const char *status,
                                   struct arena *arena)
{
    struct report report = report_new(&run_kind, "c", "r", time, arena);
    report.origin = origin;
    report.state = kind_state(&run_kind, status);
    return report;
}

static struct record sample_run(struct arena *arena)
{
    struct report reports[] = {report_on_run(ORIGIN_STANDING, 5, NULL, arena),
                               report_on_run(ORIGIN_EVENT, 1, "INITIALIZING", arena),
                               report_on_run(ORIGIN_EVENT, 200, "RUNNING", arena),
                               report_on_run(ORIGIN_CONCLUSION, 201, "ABORTED", arena)};
    reports[0].values[RUN_HEARTBEAT_TIME] = value_int(5);
    reports[1].event = 7;
    reports[1].values[RUN_NAME] = value_text("old");
    reports[1].values[RUN_LEASE] = value_real(2);
    reports[1].values[RUN_SCHEMA_VERSION] = value_int(-1);
    reports[2].values[RUN_NAME] = value_text("new");
    reports[2].values[RUN_LEASE] = value_real(3);
    reports[2].values[RUN_SCHEMA_VERSION] = value_int(2);
    reports[3].values[FIELD_INFERRED] = value_text("why");

    struct record run = record_new(&run_kind, "c", "r", arena);
    for (size_t i = 0; i < COUNT(reports); i++)
        assert_true(history_add(&run.history, &reports[i], arena));
    record_fold(&run, arena);
    return run;
}

static void fields_and_states_keep_their_positions(void **state)
{

    SCOPED(arena) arena = {0};
    assert_int_equal(kind_count, COUNT(frozen));
    for (size_t k = 0; k < COUNT(frozen); k++) {
        const struct kind *kind = kind_named(frozen[k].kind);
        SCOPED(buffer) fields = {0};
        for (field_id i = COMMON_FIELD_COUNT; i < kind->field_count; i++)
            buffer_put_listed(&fields, kind->fields[i].name);
        assert_string_equal(buffer_text(&fields), frozen[k].fields);
        assert_string_equal(kind_state_names(kind, &arena), frozen[k].states);
    }
}

static void common_fields_keep_their_positions(void **state)
{

    SCOPED(buffer) fields = {0};
    for (field_id i = 0; i < COMMON_FIELD_COUNT; i++)
        buffer_put_listed(&fields, run_kind.fields[i].name);
    assert_string_equal(buffer_text(&fields), "id, cluster, status, start_time, end_time, "
                                              "duration_s, inferred, reported_status, evidence");
}

static void a_packed_history_keeps_its_bytes(void **state)
{

    SCOPED(arena) arena = {0};
    SCOPED(buffer) packed = {0};
    SCOPED(buffer) hex = {0};
    const struct record run = sample_run(&arena);

    history_pack(&packed, &run.history, run.values);

    /* Origin, state, time, event, equal fields, different fields, and their values. */
    hex_encode(&hex, packed.data, packed.size);
    assert_string_equal(buffer_text(&hex), "01000a0083800200" /* the heartbeat */
                                           "0001070703808409"
                                           "1b6f6c64"
                                           "0280808080808080808001"
                                           "0101"               /* INITIALIZING: "old", 2.0, -1 */
                                           "00038e030083840900" /* RUNNING */
                                           "020802004300");     /* ABORTED */
}

static void a_history_unpacks_to_the_same_reports(void **state)
{

    SCOPED(arena) arena = {0};
    SCOPED(buffer) packed = {0};
    const struct record run = sample_run(&arena);
    struct history back;
    history_pack(&packed, &run.history, run.values);

    assert_true(history_unpack(&back, value_bytes(packed.data, packed.size), &run_kind, run.values,
                               &arena));

    assert_int_equal(back.count, 2);
    for (size_t i = 0; i < back.count; i++)
        assert_true(report_equal(&back.reports[i], &run.history.reports[i]));
    assert_true(report_equal(back.standing, run.history.standing));
    assert_true(report_equal(back.conclusion, run.history.conclusion));
}

static void a_history_that_is_cut_inside_a_report_is_refused(void **state)
{

    SCOPED(arena) arena = {0};
    SCOPED(buffer) packed = {0};
    const struct record run = sample_run(&arena);
    struct history back;
    history_pack(&packed, &run.history, run.values);

    size_t readable = 0;
    for (size_t size = 1; size <= packed.size; size++)
        readable +=
            history_unpack(&back, value_bytes(packed.data, size), &run_kind, run.values, &arena);
    assert_int_equal(readable, 4);
}

static void the_hash_keeps_its_values(void **state)
{

    assert_int_equal(hash_text(1, "more than eight bytes"), UINT64_C(0xDA9F6EFCDEED82BB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_and_states_keep_their_positions),
        cmocka_unit_test(common_fields_keep_their_positions),
        cmocka_unit_test(a_packed_history_keeps_its_bytes),
        cmocka_unit_test(a_history_unpacks_to_the_same_reports),
        cmocka_unit_test(a_history_that_is_cut_inside_a_report_is_refused),
        cmocka_unit_test(the_hash_keeps_its_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
