/* No scan may creep into the common requests: with ten times the history, SQLite must take about as
 * many steps for each. Steps, unlike times, are the same on any machine. */
#include "tests/support/events.h"

#include <sqlite3.h>
#include <stdatomic.h>

enum { RECORDS = 100, CLUSTER_SPAN = 1000 };

static atomic_long steps;

static int count_steps(unsigned event, void *context, void *statement, void *time)
{
    steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
    return 0;
}

static int watch(sqlite3 *connection, char **message, const void *api)
{
    return sqlite3_trace_v2(connection, SQLITE_TRACE_PROFILE, count_steps, NULL);
}

/* Each has a run, an actor and a task, and every fifth fails. */
static void add_jobs(struct world *world, const char *cluster, int age)
{
    const char *node = text_of(world, "%02xaabbccdd", age);
    SCOPED(buffer) lines = {0};
    for (int i = 1; i <= RECORDS; i++) {
        const char *id = text_of(world, "%02x%02x", i, age), *job = text_of(world, "%02x000000", i);
        const char *outcome = i % 5 ? "FINISHED" : "ERRORED";
        const int64_t start = (int64_t)(i - age * CLUSTER_SPAN), end = start + 1 + i + age;
        const struct event_spec all = {
            id,        "RUNNING",          start,
            start,     .cluster = cluster, .name = text_of(world, "name-%d", i % 4),
            .job = job};
        struct event_spec run = all, attempt = all, actor = all, task = all, driver = all;
        run.state = attempt.state = outcome;
        run.at = run.end = attempt.at = attempt.end = driver.at = driver.end = end;
        attempt.run = task.actor = id;
        actor.state = "DEAD";
        actor.node = task.node = node;
        task.state = i % 5 ? "FINISHED" : "FAILED";
        driver.id = job;
        buffer_printf(&lines, "%s%s%s%s%s", run_line(world, run), attempt_line(world, attempt),
                      actor_line(world, actor), task_line(world, task), driver_line(world, driver));
    }
    given(world, buffer_text(&lines));
}

/* Cluster c0 is the newest. */
static void add_cluster(struct world *world, int age)
{
    add_jobs(world, text_of(world, "c%d", age), age);
}

#define PAGE(path) "/api/v1/" path "&limit=5"
#define SINCE_C0 "2027-01-15T08:00:00Z"
#define IN_C0 "2027-01-15T08:00:50.5Z"

static const char *const reads[] = {
    PAGE("runs?"),
    PAGE("runs?sort=start_time"),
    PAGE("runs?sort=-end_time"),
    PAGE("runs?sort=name"),
    PAGE("runs?sort=-duration_s"),
    PAGE("runs?sort=duration_s"),
    PAGE("runs?status=ERRORED"),
    PAGE("runs?status=FINISHED,ERRORED"),
    PAGE("tasks?status=FINISHED,FAILED&sort=start_time"),
    PAGE("runs?cluster=c5&status=FINISHED,ERRORED&until=2026-01-01"),
    PAGE("runs?cluster=c5&status=FINISHED,ERRORED&q=absent"),
    PAGE("runs?name=name-1"),
    PAGE("runs?cluster=c5&status=ERRORED"),
    PAGE("runs?since=2028-01-01"),
    PAGE("runs?status=ERRORED,ABORTED&sort=-end_time&since=" SINCE_C0),
    PAGE("jobs?sort=-duration_s"),
    PAGE("jobs?since=2028-01-01"),
    PAGE("actors?"),
    PAGE("actors?cluster=c5"),
    PAGE("actors?cluster=c5&status=DEAD"),
    PAGE("actors?cluster=c5&status=DEAD&sort=start_time"),
    PAGE("actors?cluster=c5&class_name=name-1"),
    PAGE("actors?cluster=c5&job_id=01000000"),
    PAGE("actors?node_id=05aabbccdd"),
    PAGE("tasks?cluster=c5&status=FAILED"),
    PAGE("tasks?node_id=05aabbccdd"),
    PAGE("tasks?actor_id=0105"),
    PAGE("runs?at=" IN_C0),
    PAGE("attempts?status=RUNNING&sort=id&at=" IN_C0),
    PAGE("jobs?cluster=c0&at=" IN_C0),
    "/api/v1/summary/runs?group_by=name&at=" IN_C0,
    "/api/v1/jobs/01000000/activity?cluster=c5",
    "/api/v1/runs/0105",
    "/api/v1/actors/0105",
    "/api/v1/jobs/01000000?cluster=c5",
    "/api/v1/summary/actors",
    "/api/v1/summary/tasks?cluster=c5",
    "/api/v1/summary/tasks?cluster=c5&job_id=01000000",
    "/api/v1/summary/runs?since=" SINCE_C0,
    "/clusters/c5/api/v0/actors/summarize",
    "/clusters/c5/api/v0/actors?limit=5&filter_keys=class_name&filter_predicates=%3D"
    "&filter_values=NAME-1",
    "/clusters/c5/api/train/v2/runs/v1",
    "/api/v1/insights/failures?since=" SINCE_C0,
    "/api/v1/insights/failures?group_by=node&cluster=c5",
    "/api/v1/insights/usage?start_time.gte=" SINCE_C0,
};

static void assert_flat(const char *what, long small, long large)
{
    if (!small || large > small * 5 / 4)
        fail_msg("%s took %ld steps, and then %ld", what, small, large);
}

static long steps_to_read(struct world *world, const char *target)
{
    steps = 0;
    assert_status(get(world, target), 200);
    return steps;
}

static void a_read_takes_no_more_steps_in_a_longer_history(void **state)
{
    struct world *world = *state;
    long small[COUNT(reads)];
    add_cluster(world, 0);
    add_cluster(world, 5);
    restart_store(world);
    for (size_t i = 0; i < COUNT(reads); i++)
        small[i] = steps_to_read(world, reads[i]);
    for (int age = 1; age < 20; age++)
        if (age != 5)
            add_cluster(world, age);
    restart_store(world);
    for (size_t i = 0; i < COUNT(reads); i++)
        assert_flat(reads[i], small[i], steps_to_read(world, reads[i]));
}

static void a_page_of_a_cluster_takes_no_more_steps_in_a_larger_cluster(void **state)
{
    static const char *const pages[] = {
        PAGE("actors?cluster=c0"),
        PAGE("tasks?cluster=c0&sort=start_time"),
        PAGE("runs?cluster=c0,c1"),
        "/clusters/c0/api/v0/actors/summarize",
        "/clusters/c0/api/v0/actors?limit=5&filter_keys=class_name&filter_predicates=%3D"
        "&filter_values=NAME-1",
        PAGE("runs?cluster=c0&status=FINISHED,ERRORED"),
    };
    struct world *world = *state;
    long small[COUNT(pages)];
    add_jobs(world, "c0", 0);
    restart_store(world);
    for (size_t i = 0; i < COUNT(pages); i++)
        small[i] = steps_to_read(world, pages[i]);
    for (int age = 1; age < 10; age++)
        add_jobs(world, "c0", age);
    restart_store(world);
    for (size_t i = 0; i < COUNT(pages); i++)
        assert_flat(pages[i], small[i], steps_to_read(world, pages[i]));
}

static void jobs_that_end_take_no_more_steps_in_a_larger_cluster(void **state)
{
    struct world *world = *state;
    long taken[8];
    for (int age = 0; age < (int)COUNT(taken); age++) {
        SCOPED(buffer) lines = {0};
        for (int i = 1; i <= RECORDS; i++) {
            const char *id = text_of(world, "%02x%02x0000", i, age);
            const struct event_spec ended = {id, .at = 2, .start = 1, .end = 2, .cluster = "c0"};
            buffer_puts(&lines, driver_line(world, ended));
        }
        steps = 0;
        given(world, buffer_text(&lines));
        taken[age] = steps;
    }
    assert_flat("ending jobs", taken[1], taken[COUNT(taken) - 1]);
}

/* Of one job and one node, with ids in no order. Each run has a cluster of its own, named prod. */
static void add_crowd(struct world *world, int from, int to)
{
    SCOPED(buffer) lines = {0};
    for (int i = from; i < to; i++) {
        const struct event_spec all = {text_of(world, "%08x", (unsigned)i * 2654435761U),
                                       "RUNNING",
                                       i,
                                       i,
                                       .cluster = "c0",
                                       .job = "01000000",
                                       .node = "aabbccddee"};
        struct event_spec actor = all, task = all, run = all;
        actor.state = "ALIVE";
        task.more = text_of(
            world, "'task_info': {'type': 'NORMAL_TASK', 'func_or_class_name': 'f%d'}", i / 10);
        run.cluster = text_of(world, "session-%d", i / 10);
        buffer_printf(&lines, "%s%s%s", actor_line(world, actor), task_line(world, task),
                      run_line(world, run));
    }
    assert_field(
        request(world, "POST", "/api/v1/events?cluster_name=prod", bytes_of(buffer_text(&lines))),
        "errors", "[]");
    restart_store(world);
}

#define OF_THE_JOB "filter_keys=job_id&filter_predicates=%3D&filter_values=01000000"

static void a_read_of_every_match_takes_steps_in_proportion_to_them(void **state)
{
    enum { FEW = 700, TIMES = 4 };
    static const char *const wholes[] = {
        "/clusters/c0/api/v0/tasks/summarize?summary_by=lineage&" OF_THE_JOB,
        "/clusters/c0/api/v0/tasks/summarize?" OF_THE_JOB,
        "/clusters/c0/api/v0/tasks?limit=100000&" OF_THE_JOB,
        "/clusters/c0/api/v0/actors?limit=100000&" OF_THE_JOB,
        "/clusters/c0/logical/actors",
        "/clusters/c0/nodes/aabbccddee",
        "/clusters/c0/jobs/01000000",
        "/api/v1/insights/usage?cluster=prod",
        "/api/v1/insights/usage?job_id=01000000",
        "/api/v1/insights/failures?cluster=prod&q=absent",
        "/metrics",
    };
    struct world *world = *state;
    long small[COUNT(wholes)];
    add_crowd(world, 0, FEW);
    for (size_t i = 0; i < COUNT(wholes); i++)
        small[i] = steps_to_read(world, wholes[i]);
    add_crowd(world, FEW, TIMES * FEW);
    for (size_t i = 0; i < COUNT(wholes); i++)
        assert_flat(wholes[i], small[i], steps_to_read(world, wholes[i]) / TIMES);

    const struct reply *tasks = get(world, wholes[2]);
    assert_field(tasks, "data.result.total", text_of(world, "%d", TIMES * FEW));
    assert_field(get(world, wholes[7]), "total", text_of(world, "%d", TIMES * FEW));
}

static void a_write_takes_no_more_steps_in_a_longer_history(void **state)
{
    struct world *world = *state;
    long first = 0;
    for (int age = 0; age < 20; age++) {
        steps = 0;
        add_cluster(world, age);
        first = age > 1 ? first : steps;
    }
    assert_flat("writing a cluster", first, steps);
}

int main(void)
{
    sqlite3_auto_extension((void (*)(void))watch);
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_read_takes_no_more_steps_in_a_longer_history),
        WORLD_TEST(a_page_of_a_cluster_takes_no_more_steps_in_a_larger_cluster),
        WORLD_TEST(jobs_that_end_take_no_more_steps_in_a_larger_cluster),
        WORLD_TEST(a_read_of_every_match_takes_steps_in_proportion_to_them),
        WORLD_TEST(a_write_takes_no_more_steps_in_a_longer_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
