/* Logs find their jobs, actors, runs and ranks, in whatever order all of them arrive. */
#include "store/base/encoding.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"
#include "tests/support/events.h"

#define JOB "02000000"
#define ACTOR(digits) "0000000000000000000000" digits JOB
#define PROCESS(digits) digits "000000000000000000000000000000000000000000000000000000"
#define TRAIN_LOG(role, digits) "/tmp/ray/logs/train/ray-train-app-" role "-" PROCESS(digits) ".log"

struct log_spec {
    const char *file, *process, *node, *job;
    int64_t pid, at;
    const char *links; /* as links_of() gives them */
};

static bool append(void *batch, struct txn *txn, struct error *err)
{
    return txn_report_batch(txn, batch, err) && txn_let_go(txn, err);
}

static void given_log(struct world *world, const struct log_spec *spec)
{
    SCOPED(batch) batch = {0};
    struct report log = report_new(&log_kind, "c1", log_id("c1", "", spec->file, &batch.arena),
                                   time_at(spec->at), &batch.arena);
    log.values[LOG_FILE] = value_text(spec->file);
    log.values[LOG_WORKER_ID] = value_text(spec->process);
    log.values[LOG_NODE_ID] = value_text(spec->node);
    log.values[LOG_JOB_ID] = value_text(spec->job);
    log.values[LOG_PID] = spec->pid ? value_int(spec->pid) : value_null();
    const struct log_text text = log_text_of("text\n", 5, log.time, &batch.arena);
    batch_add_log_text(&batch, log, LOG_AT_END, &text);
    struct error err;
    assert_ok(store_write(world->api.store, append, &batch, &err), err);
}

static void given_growing_log(struct world *world, struct log_spec spec)
{
    for (int i = 0; i < 2; i++, spec.at++)
        given_log(world, &spec);
}

static const char *links_of(struct world *world, const char *file)
{
    static const char *const fields[] = {"job_id",     "run_id",  "attempt_id",
                                         "world_rank", "node_id", "actor_id"};
    const struct reply *reply = get(world, text_of(world, "/api/v1/logs?file=%s", file));
    const char *links = text_of(world, "%s:", file);
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *link = reply_field(reply, text_of(world, "items.0.%s", fields[i]));
        links = text_of(world, "%s %s", links, strcmp(link, "null") == 0 ? "-" : link);
    }
    return links;
}

static const char *in_base64(struct world *world, const char *hex)
{
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) text = {0};
    assert_true(hex_decode(&bytes, hex, strlen(hex)));
    base64_encode(&text, bytes.data, bytes.size);
    return text_of(world, "%s", buffer_text(&text));
}

static const struct log_spec logs[] = {
    /* Train V2 names the processes of its controller and ranks. */
    {"v2-json", PROCESS("10"), .links = JOB " v2 a 1 aa " ACTOR("10")},
    {"v2-err", PROCESS("10"), .pid = 7, .links = JOB " v2 a 1 aa " ACTOR("10")},
    {"v2-controller", PROCESS("11"), .links = JOB " v2 - - - " ACTOR("11")},
    /* V1 gives their actors and pids. */
    {"v1-by-pid", PROCESS("20"), "bb", JOB, 7, .links = JOB " v1 v1 0 bb " ACTOR("20")},
    {"v1-controller", PROCESS("22"), .links = JOB " v1 - - - " ACTOR("22")},
    /* One pid: on another node, in another job, and in turn on one node. */
    {"other-node", PROCESS("30"), "cc", JOB, 7, .links = JOB " - - - cc -"},
    {"other-job", PROCESS("31"), "bb", "03000000", 7, .links = "03000000 - - - bb -"},
    {"first-of-pid", PROCESS("32"), "cc", NULL, 9, 10, JOB " - - - cc " ACTOR("32")},
    {"second-of-pid", PROCESS("33"), "cc", NULL, 9, 100, JOB " - - - cc " ACTOR("33")},
    {"task-with-pid", PROCESS("34"), "cc", NULL, 9, 3000, "- - - - cc -"},
    {"job-driver-train.log", .links = JOB " - - - - -"},
    {"job-driver-typo.log", .links = "- - - - - -"},
};

enum { RECORD_COUNT = 12 };

static void list_records(struct world *world, const char **lines)
{
    const char *const all[RECORD_COUNT] = {
        event_line(world, submission, "train", "RUNNING", 1),
        event_line(world, submission, "typo", "FAILED", 1),
        event_line(world, driver, JOB, .at = 2, .start = 2, .submission = "train"),
        event_line(world, run, "v2", "RUNNING", 3, .job = JOB, .actor = ACTOR("11"),
                   .more = "'controller_log_file_path': '" TRAIN_LOG("controller", "11") "'"),
        event_line(world, attempt, "a", "RUNNING", 4, .run = "v2",
                   .more = text_of(world,
                                   "'workers': [{'world_rank': 1, 'actor_id': '%s', 'pid': 7,"
                                   " 'node_id': 'qg==', 'log_file_path': '%s'}]",
                                   in_base64(world, ACTOR("10")), TRAIN_LOG("worker", "10"))),
        row_line(
            world, "v1_runs", 5, FIRST_POLL,
            "'id': 'v1', 'run_status': 'RUNNING', 'job_id': '" JOB "',"
            " 'controller_actor_id': '" ACTOR("22") "', 'workers': ["
                                                    "{'world_rank': 0, 'actor_id': '" ACTOR(
                                                        "20") "', 'node_id': 'bb', 'pid': 7}]"),
        row_line(world, "actor_times", 5, FIRST_POLL,
                 "'actorId': '" ACTOR("22") "', 'address': {'workerId': '" PROCESS("22") "'}"),
        event_line(world, actor, ACTOR("32"), "ALIVE", 10, .job = JOB, .node = "cc",
                   .more = "'pid': 9"),
        event_line(world, actor, ACTOR("32"), "DEAD", 50),
        event_line(world, actor, ACTOR("33"), "ALIVE", 100, .job = JOB, .node = "cc",
                   .more = "'pid': 9"),
        event_line(world, actor, ACTOR("33"), "DEAD", 150),
        /* Job ids and pids are the same in every cluster. */
        event_line(world, actor, ACTOR("99"), "ALIVE", 1, .cluster = "c2", .job = JOB, .node = "cc",
                   .more = "'pid': 7"),
    };
    memcpy(lines, all, sizeof all);
}

static void assert_all_tied(struct world *world)
{
    for (size_t i = 0; i < COUNT(logs); i++)
        assert_string_equal(links_of(world, logs[i].file),
                            text_of(world, "%s: %s", logs[i].file, logs[i].links));
}

static void given_all(struct world *world, uint64_t seed)
{
    const char *arrivals[RECORD_COUNT + COUNT(logs)];
    list_records(world, arrivals);
    for (size_t i = 0; i < COUNT(logs); i++)
        arrivals[RECORD_COUNT + i] = logs[i].file;
    dice_shuffle(&(struct dice){seed}, arrivals, COUNT(arrivals));
    for (size_t i = 0; i < COUNT(arrivals); i++) {
        if (*arrivals[i] == '{')
            given(world, arrivals[i]);
        for (size_t j = 0; j < COUNT(logs); j++)
            if (arrivals[i] == logs[j].file)
                given_growing_log(world, logs[j]);
    }
}

static void the_order_of_arrival_does_not_matter(void **state)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct world *world = another_world(*state);
        given_all(world, seed);
        assert_all_tied(world);
    }
}

static void links_survive_an_export_of_the_logs_alone(void **state)
{
    struct world *world = *state, *copy = another_world(world);
    given_all(world, 1);
    given(copy, get(world, "/api/v1/export?kind=logs")->body.data);
    assert_ids(get(copy, "/api/v1/runs"), "");
    assert_all_tied(copy);
}

static void links_outlive_the_records_that_gave_them(void **state)
{
    struct world *world = *state;
    given_all(world, 1);
    static const char *const tables[] = {"workers", "runs", "actors", "jobs"};
    for (size_t i = 0; i < COUNT(tables); i++)
        sql_write(world, text_of(world, "DELETE FROM %s WHERE serial > ?1", tables[i]),
                  value_int(0));
    /* An earlier start has each looked at afresh. */
    for (size_t i = 0; i < COUNT(logs); i++) {
        struct log_spec earlier = logs[i];
        earlier.at--;
        given_log(world, &earlier);
    }
    assert_all_tied(world);
}

static void a_drivers_log_is_found_by_either_id_of_its_job(void **state)
{
    struct world *world = *state;
    given_all(world, 1);
    assert_field(get(world, "/api/v1/logs?q=job-&job_id=" JOB), "items.*.file",
                 "job-driver-train.log");
    assert_field(get(world, "/api/v1/logs?q=job-&job_id=train"), "items.*.file",
                 "job-driver-train.log");
    assert_field(get(world, "/api/v1/logs?q=v2-err&job_id=train"), "items.*.file", "v2-err");
    assert_field(get(world, "/api/v1/logs?job_id=typo"), "items.*.file", "job-driver-typo.log");
}

static void a_process_that_becomes_an_actor_late_is_tied_once_it_writes(void **state)
{
    struct world *world = *state;
    given_log(world, &(struct log_spec){"late", PROCESS("10"), "aa", JOB, 7, 0});
    given_actor(world, ACTOR("10"), "ALIVE", 3000, .node = "aa", .more = "'pid': 7");
    assert_string_equal(links_of(world, "late"), "late: " JOB " - - - aa -");

    given_log(world, &(struct log_spec){"late", PROCESS("10"), "aa", JOB, 7, 3000});
    assert_string_equal(links_of(world, "late"), "late: " JOB " - - - aa " ACTOR("10"));
}

static void a_log_that_was_copied_much_later_still_finds_its_actor(void **state)
{
    struct world *world = *state;
    given_actor(world, ACTOR("10"), "DEAD", 1, .node = "aa", .more = "'pid': 7");
    given_log(world, &(struct log_spec){"copy", PROCESS("10"), "aa", JOB, 7, 3000});
    assert_string_equal(links_of(world, "copy"), "copy: " JOB " - - - aa " ACTOR("10"));
}

static void a_posted_log_is_tied_to_a_worker_that_registers_later(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);
    assert_status(post(world, "/api/v1/runs/r/lines?attempt_id=a&world_rank=2", "x\n"), 200);
    assert_status(post(world, "/api/v1/runs/r/attempts",
                       "{'id': 'a', 'workers': [{'world_rank': 1, 'node_id': 'aa'},"
                       " {'world_rank': 2, 'node_id': 'bb', 'actor_id': 'cc'}]}"),
                  201);
    assert_status(patch(world, "/api/v1/runs/r", "{'job_id': '" JOB "'}"), 200);
    assert_string_equal(links_of(world, "a/rank-2.log"), "a/rank-2.log: " JOB " r a 2 bb cc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_order_of_arrival_does_not_matter),
        WORLD_TEST(links_survive_an_export_of_the_logs_alone),
        WORLD_TEST(links_outlive_the_records_that_gave_them),
        WORLD_TEST(a_drivers_log_is_found_by_either_id_of_its_job),
        WORLD_TEST(a_process_that_becomes_an_actor_late_is_tied_once_it_writes),
        WORLD_TEST(a_log_that_was_copied_much_later_still_finds_its_actor),
        WORLD_TEST(a_posted_log_is_tied_to_a_worker_that_registers_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
