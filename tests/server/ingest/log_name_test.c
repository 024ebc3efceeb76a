#include "server/ingest/log_name.h"

#include "store/model/kinds.h"
#include "tests/support/testing.h"

#define WORKER "23ca171cdfe3c2348e39f623339e108e571872b7acd4ba8d5d8d5c52"

static void a_path_gives_the_log_its_source_and_its_age(void **state)
{
    static const struct {
        const char *path, *file, *source;
        int64_t age;
        bool is_on_each_node;
    } cases[] = {
        {"job-driver-v1.2.log", "job-driver-v1.2.log", "driver"},
        {"job-driver-v1.2.log.3.gz", "job-driver-v1.2.log", "driver", 3},
        {"job-driver-a.rotated.b.log", "job-driver-a.rotated.b.log", "driver"},
        {"old/worker-" WORKER "-01000000-7.err", "worker-" WORKER "-01000000-7.err", "worker"},
        {"train/ray-train-app-controller-x.log", "train/ray-train-app-controller-x.log",
         "train_controller"},
        {"ray-data/ray-data-a_1_0.log", "ray-data/ray-data-a_1_0.log", "data"},
        {"ray-data/ray-data.log.12", "ray-data/ray-data.log", "data", 12, true},
        {"python-core-worker-" WORKER "_7.2.log", "python-core-worker-" WORKER "_7.log", "system",
         2},
        {"raylet.1.out", "raylet.1.out", "system", 0, true},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct log_name name;
        assert_int_equal(log_name_parse(cases[i].path, LOGS_APP, &name, &arena),
                         strcmp(cases[i].source, "system") != 0);
        assert_true(log_name_parse(cases[i].path, LOGS_ALL, &name, &arena));
        assert_string_equal(name.file, cases[i].file);
        assert_string_equal(name.source, cases[i].source);
        assert_int_equal(name.age, cases[i].age);
        assert_int_equal(name.is_on_each_node, cases[i].is_on_each_node);
    }
}

static void some_files_are_no_logs(void **state)
{
    static const char *const paths[] = {"debug_state.txt",
                                        "export_events/x.log",
                                        "events/event_EXPORT_NODE.log",
                                        "worker-\xff.out",
                                        ".gz",
                                        ""};
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(paths); i++)
        assert_false(log_name_parse(paths[i], LOGS_ALL, &(struct log_name){0}, &arena));
}

static void a_worker_that_was_started_for_no_job_has_none(void **state)
{
    SCOPED(arena) arena = {0};
    struct log_name name;
    assert_true(log_name_parse("worker-" WORKER "-ffffffff-7.out", LOGS_APP, &name, &arena));
    const struct report log = log_name_report(&name, &(struct log_origin){"session_1"}, &arena);
    assert_false(value_is_set(log.values[LOG_JOB_ID]));
    assert_string_equal(log.values[LOG_WORKER_ID].text, WORKER);
    assert_string_equal(log.values[LOG_STREAM].text, "stdout");
    assert_int_equal(log.values[LOG_PID].integer, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_gives_the_log_its_source_and_its_age),
        cmocka_unit_test(some_files_are_no_logs),
        cmocka_unit_test(a_worker_that_was_started_for_no_job_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
