/* A job's tasks over time: as a trace, and counted in buckets. */
#include "tests/support/events.h"

#include <math.h>

#include "api/json/json.h"
#include "store/base/text.h"

#define JOB "01000000"
#define OF_JOB(route) "/api/v1/jobs/" JOB "/" route

/* More than a page, so that the trace is streamed. */
enum { TASKS = 1200, SPAN = 100 };

struct ran {
    int64_t start, end;
    bool has_failed;
};

static void add_task(struct world *world, struct buffer *lines, size_t number, const char *node,
                     struct ran ran)
{
    const char *id = text_of(world, "%08zx", number + 1);
    buffer_puts(lines, event_line(world, task, id, "RUNNING", ran.start, .name = "f\"<b>",
                                  .job = JOB, .node = node));
    buffer_puts(lines, event_line(world, task, id, ran.has_failed ? "FAILED" : "FINISHED", ran.end,
                                  .job = JOB));
}

static struct ran *given_tasks(struct world *world)
{
    struct ran *all = ARENA_NEW(&world->arena, struct ran, TASKS);
    struct dice dice = {7};
    SCOPED(buffer) lines = {0};
    for (size_t i = 0; i < TASKS; i++) {
        const int64_t start = 1 + (int64_t)dice_roll(&dice, SPAN - 20);
        all[i] = (struct ran){start, start + 1 + (int64_t)dice_roll(&dice, 18), i % 50 == 0};
        add_task(world, &lines, i, i % 2 ? "0e" : "0f", all[i]);
    }
    given(world, buffer_text(&lines));
    given_driver(world, JOB, NULL, SPAN, 1, SPAN);
    given_task(world, "eeee", "RUNNING", 5, .job = "02000000");
    return all;
}

static int64_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_member(object, key));
}

static void the_trace_has_each_task_once_and_none_overlap_in_a_thread(void **state)
{
    struct world *world = *state;
    const struct ran *all = given_tasks(world);
    const struct reply *reply = get(world, OF_JOB("timeline"));
    int64_t busy_until[2 * TASKS] = {0};
    size_t index, count = 0;
    json_t *event;
    assert_contains(reply_header(reply, "Content-Disposition"), "timeline-" JOB ".json");
    json_array_foreach (reply->json, index, event) {
        if (!text_equal(json_member_text(event, "ph"), "X"))
            continue;
        const struct ran *ran =
            &all[strtol(json_member_text(json_member(event, "args"), "task_id"), NULL, 16) - 1];
        const int64_t start = number_in(event, "ts"), thread = number_in(event, "tid");
        assert_int_equal(start, time_at(ran->start) / 1000);
        assert_int_equal(number_in(event, "dur"), (ran->end - ran->start) * 1000000);
        assert_string_equal(json_member_text(event, "name"), "f\"<b>");
        assert_string_equal(json_member_text(event, "cat"),
                            ran->has_failed ? "task,failed" : "task");
        assert_true(start >= busy_until[thread]);
        busy_until[thread] = start + number_in(event, "dur");
        count++;
    }
    assert_int_equal(count, TASKS);
}

static double in_all_nodes(const struct reply *reply, const char *key, size_t bucket)
{
    const json_t *nodes = json_member(reply->json, "nodes");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        sum +=
            json_number_value(json_array_get(json_member(json_array_get(nodes, i), key), bucket));
    return sum;
}

static void each_bucket_counts_the_tasks_that_a_list_of_its_span_has(void **state)
{
    enum { WIDTH = 10 };
    struct world *world = *state;
    const struct ran *all = given_tasks(world);
    const struct reply *reply =
        get(world, text_of(world, OF_JOB("activity?buckets=%d&since=%s&until=%s"), SPAN / WIDTH,
                           time_text(world, 0), time_text(world, SPAN)));
    assert_field(reply, "nodes.*.node_id", "0e 0f");
    assert_field(reply, "nodes.*.total", "600 600");
    assert_field(reply, "failed", "24");
    for (size_t bucket = 0; bucket < SPAN / WIDTH; bucket++) {
        const int64_t from = (int64_t)bucket * WIDTH, to = from + WIDTH;
        int64_t alive = 0, failures = 0, seconds = 0;
        for (const struct ran *ran = all; ran < all + TASKS; ran++) {
            alive += ran->start < to && ran->end >= from;
            failures += ran->has_failed && ran->end >= from && ran->end < to;
            seconds += MAX(MIN(ran->end, to) - MAX(ran->start, from), 0);
        }
        assert_int_equal(in_all_nodes(reply, "tasks", bucket), alive);
        assert_int_equal(in_all_nodes(reply, "failures", bucket), failures);
        assert_int_equal(llround(in_all_nodes(reply, "running", bucket) * WIDTH), seconds);
    }
}

static void a_job_without_tasks_has_an_empty_trace(void **state)
{
    struct world *world = *state;
    given_submission(world, "s", "PENDING", 1, 1);
    assert_int_equal(json_array_size(get(world, "/api/v1/jobs/s/timeline")->json), 0);
    assert_field(get(world, "/api/v1/jobs/s/activity"), "nodes", "[]");
    assert_problem(get(world, "/api/v1/jobs/s/activity?buckets=1001"), 400, "from 1 to 1000");
    assert_problem(get(world, "/api/v1/jobs/absent/timeline"), 404, "no job 'absent'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_trace_has_each_task_once_and_none_overlap_in_a_thread),
        WORLD_TEST(each_bucket_counts_the_tasks_that_a_list_of_its_span_has),
        WORLD_TEST(a_job_without_tasks_has_an_empty_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
