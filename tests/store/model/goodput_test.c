/* Where a run's time and resources went. */
#include "tests/support/events.h"
#include "tests/support/state.h"

#include <math.h>
#include <stdlib.h>

#define V2 "'ray_train_version': 2"
#define TWO_WORKERS \
    "'resources': [{'resources': {'GPU': 1, 'CPU': 4}}, {'resources': {'GPU': 1, 'TPU': 0.5}}]"

static double number(const struct reply *reply, const char *path)
{
    char *end;
    const double value = strtod(reply_field(reply, path), &end);
    assert_string_equal(end, "");
    return value;
}

#define assert_near(reply, path, expected) \
    assert_true(fabs(number(reply, path) - (expected)) < 1e-6)

static const struct reply *the_run(struct world *world)
{
    return get(world, "/api/v1/runs/r");
}

static void given_status(struct world *world, const char *status, int64_t at)
{
    given_run(world, "r", status, at, 100, .more = V2);
}

static void given_restarted_run(struct world *world)
{
    given_status(world, "INITIALIZING", 100);
    given_status(world, "SCHEDULING", 110);
    given_status(world, "RUNNING", 130);
    given_status(world, "RESTARTING", 1000);
    given_status(world, "SCHEDULING", 1040);
    given_status(world, "RUNNING", 1100);
    given_attempt(world, "t1", "RUNNING", 130, 100, .run = "r", .more = TWO_WORKERS);
    given_attempt(world, "t1", "ERRORED", 1000, 100, 1000, .run = "r");
    given_attempt(world, "t2", "RUNNING", 1100, 1080, .run = "r", .more = TWO_WORKERS);
}

static void an_ended_run_is_split_into_its_phases(void **state)
{
    struct world *world = *state;
    given_restarted_run(world);
    given_status(world, "RESIZING", 2000);
    given_status(world, "RUNNING", 2005);
    given_run(world, "r", "FINISHED", 2100, 100, 2100);
    pass_seconds(world, 1000);
    const struct reply *run = the_run(world);

    assert_near(run, "initializing_s", 10);
    assert_near(run, "scheduling_s", 20 + 60);
    assert_near(run, "running_s", 870 + 900 + 95);
    assert_near(run, "restarting_s", 40 + 5);
    assert_near(run, "goodput", 1865.0 / 2000);
    assert_field(run, "restarts", "1");
}

static void resource_hours_are_counted_in_all_and_in_failed_attempts(void **state)
{
    struct world *world = *state;
    given_restarted_run(world);
    const struct reply *run = the_run(world);

    assert_near(run, "gpus", 2);
    assert_near(run, "gpu_hours", 2 * (0.25 + 0.7));
    assert_near(run, "cpu_hours", 4 * (0.25 + 0.7));
    assert_near(run, "resource_hours.TPU", 0.5 * (0.25 + 0.7));
    assert_near(run, "failed_gpu_hours", 0.5);
    assert_near(run, "failed_cpu_hours", 1);
    assert_near(run, "failed_resource_hours.TPU", 0.125);
    assert_near(run, "attempts.0.failed_gpu_hours", 0.5);
    assert_field(run, "attempts.1.failed_gpu_hours", "null");
}

static void an_open_run_grows_with_the_clock(void **state)
{
    struct world *world = *state;
    given_restarted_run(world);
    pass_seconds(world, 360);
    const struct reply *run = the_run(world);

    assert_near(run, "running_s", 870 + (NOW + 360 - 1100));
    assert_near(run, "scheduling_s", 80);
    assert_near(run, "gpu_hours", 2 * (0.25 + 0.8));
    assert_near(run, "resource_hours.TPU", 0.5 * (0.25 + 0.8));
    assert_near(run, "failed_gpu_hours", 0.5);
}

static void an_attempt_that_never_ran_held_nothing(void **state)
{
    struct world *world = *state;
    given_status(world, "INITIALIZING", 100);
    given_attempt(world, "t", "PENDING", 100, 100, .run = "r", .more = TWO_WORKERS);
    assert_near(the_run(world), "gpu_hours", 0);

    given_attempt(world, "t", "ABORTED", 200, 100, 200, .run = "r");
    assert_field(the_run(world), "resource_hours", "{}");
    assert_near(the_run(world), "failed_gpu_hours", 0);
}

static void an_attempt_takes_its_hours_along_to_another_run(void **state)
{
    struct world *world = *state;
    given_status(world, "INITIALIZING", 100);
    given_attempt(world, "t", "RUNNING", 100, 100, .run = "r", .more = TWO_WORKERS);
    given_attempt(world, "t", "FINISHED", 200, 100, 200, .run = "other");

    assert_near(the_run(world), "gpu_hours", 0);
}

static void odd_names_and_amounts_of_resources_stay_json(void **state)
{
    struct world *world = *state;
    assert_status(post(world, "/api/v1/runs",
                       "{'id': 'r', 'resources': [{'a\\':1,\\\\': 2, 'GPU': -1, 'big': 1e308}, "
                       "{'big': 1e308}]}"),
                  201);
    pass_seconds(world, 2 * (int64_t)NOW);

    assert_near(the_run(world), "resource_hours.a\":1,\\", 4);
    assert_near(the_run(world), "gpu_hours", 0);
    assert_status(get(world, "/api/v1/insights/usage"), 200);
}

static void goodput_is_null_where_the_transitions_were_not_seen(void **state)
{
    struct world *world = *state;
    given_run(world, "only-its-end", "FINISHED", 200, 100, 200);
    given_run(world, "joined-late", "RUNNING", 150, 100, .more = V2);
    given(world, double_quoted(
                     world, "{'source_type': 'RUNLEDGER_POLLED', 'cluster': 'c1', 'list': 'runs', "
                            "'timestamp_ns': 1800000200000000000, 'event_data': {'id': 'polled', "
                            "'status': 'INITIALIZING', 'start_time_ns': 1800000100000000000}}"));
    const struct reply *runs = get(world, "/api/v1/runs?goodput=&sort=id");

    assert_ids(runs, "joined-late only-its-end polled");
    assert_field(runs, "items.*.goodput", "null null null");
    assert_field(runs, "items.*.initializing_s", "null null null");
    assert_field(runs, "items.*.running_s", "null null null");
    assert_near(runs, "items.1.duration_s", 100);

    given_run(world, "joined-late", "INITIALIZING", 100, 100, .more = V2);
    assert_ids(get(world, "/api/v1/runs?goodput.gte=0.9"), "joined-late");
}

static void a_reporter_may_give_its_worker_group_times(void **state)
{
    struct world *world = *state;
    given_restarted_run(world);
    assert_near(the_run(world), "worker_group_start_total_time_s", 30 + 20);
    assert_near(the_run(world), "worker_group_shutdown_total_time_s", 80);

    assert_status(patch(world, "/api/v1/attempts/t1",
                        "{'worker_group_start_time_s': 1.5, 'worker_group_shutdown_time_s': 0}"),
                  200);
    assert_near(the_run(world), "worker_group_start_total_time_s", 1.5 + 20);
    assert_near(the_run(world), "worker_group_shutdown_total_time_s", 0);
    assert_problem(patch(world, "/api/v1/attempts/t1", "{'worker_group_start_time_s': -1}"), 400,
                   "worker_group_start_time_s");
}

static void after(struct world *world, int64_t seconds, const char *path, const char *body)
{
    pass_seconds(world, seconds);
    assert_in_range(post(world, text_of(world, "/api/v1/%s", path), body)->status, 200, 201);
}

static void time_with_no_attempt_running_is_not_running_time(void **state)
{
    struct world *world = *state;
    after(world, 0, "runs", "{'id': 'r'}");
    after(world, 10, "runs/r/attempts", "{'id': 'a'}");
    after(world, 100, "runs/r/attempts", "{'id': 'a', 'status': 'ERRORED'}");
    pass_seconds(world, 50);
    assert_near(the_run(world), "running_s", 100);
    assert_near(the_run(world), "restarting_s", 50);

    after(world, 10, "runs/r/attempts", "{'id': 'b', 'status': 'PENDING'}");
    after(world, 30, "runs/r/attempts", "{'id': 'b', 'status': 'RUNNING'}");
    after(world, 50, "runs/r/attempts", "{'id': 'overlaps'}");
    after(world, 50, "runs/r/attempts", "{'id': 'b', 'status': 'FINISHED'}");
    after(world, 100, "runs", "{'id': 'r', 'status': 'FINISHED'}");
    const struct reply *run = the_run(world);

    assert_near(run, "initializing_s", 10);
    assert_near(run, "restarting_s", 60);
    assert_near(run, "scheduling_s", 30);
    assert_near(run, "running_s", 300);
    assert_near(run, "goodput", 0.75);
    assert_near(get(world, "/api/v1/insights/usage"), "goodput", 0.75);
}

static void a_run_that_tells_of_no_attempts_runs_while_it_says_so(void **state)
{
    struct world *world = *state;
    after(world, 0, "runs", "{'id': 'r'}");
    pass_seconds(world, 50);
    assert_near(the_run(world), "goodput", 1);

    after(world, 50, "runs", "{'id': 'r', 'workers': [{}]}");
    after(world, 50, "runs", "{'id': 'r', 'status': 'FINISHED'}");
    assert_near(the_run(world), "goodput", 1);
}

static void workers_resources_count_unless_their_attempt_gives_its_own(void **state)
{
    struct world *world = *state;
    after(world, 0, "runs", "{'id': 'r'}");
    after(world, 0, "runs/r/attempts",
          "{'id': 'a', 'workers': [{'resources': {'GPU': 2}}, {'resources': {'GPU': 1, 'x': 1}}]}");
    after(world, 3600, "runs/r/attempts", "{'id': 'a', 'status': 'ERRORED'}");
    after(world, 0, "runs/r/attempts",
          "{'id': 'b', 'resources': [{'GPU': 8}], 'workers': [{'resources': {'GPU': 1}}]}");
    pass_seconds(world, 1800);
    const struct reply *run = the_run(world);

    assert_near(run, "gpu_hours", 3 + 4);
    assert_near(run, "resource_hours.x", 1);
    assert_near(run, "failed_gpu_hours", 3);
    assert_near(run, "attempts.0.failed_gpu_hours", 3);
    assert_near(run, "gpus", 8);
}

static void the_sum_follows_workers_that_join_and_change(void **state)
{
    enum { RANKS = 8, WRITES = 100 };
    struct world *world = *state;
    struct dice dice = {1};
    size_t tenths[RANKS] = {0}, sum = 0;
    for (size_t i = 0; i < WRITES; i++) {
        const size_t rank = dice_roll(&dice, RANKS), given = dice_roll(&dice, 10);
        sum += given - tenths[rank];
        tenths[rank] = given;
        after(world, 1, "runs",
              text_of(world,
                      "{'id': 'r', 'workers': [{'world_rank': %zu, 'resources': {'GPU': 0.%zu}}]}",
                      rank, given));
        assert_true(number(the_run(world), "gpus") == (double)sum / 10);
    }
}

enum { RUNS = 40 };

/* Their events come shuffled. Some end before their last transition, as clocks can make them. */
static void given_generated_runs(struct world *world, uint64_t seed)
{
    static const char *const statuses[] = {"SCHEDULING", "RUNNING", "RESTARTING", "RESIZING"};
    struct dice dice = {seed};
    const char **lines = NULL;
    size_t count = 0;
    for (size_t i = 0; i < RUNS; i++) {
        const char *id = text_of(world, "r%zu", i);
        const int64_t start = 10 + (int64_t)dice_roll(&dice, 500);
        int64_t at = start + (int64_t)dice_roll(&dice, 3);
        const char *line =
            event_line(world, run, id, i % 10 ? "INITIALIZING" : "RUNNING", at, start, .more = V2);
        ARENA_PUSH(&world->arena, lines, count) = line;
        line = event_line(world, attempt, id, "RUNNING", at, start, .run = id,
                          .more =
                              text_of(world, "'resources': [{'resources': {'GPU': %zu, 'CPU': 1}}]",
                                      dice_roll(&dice, 8)));
        ARENA_PUSH(&world->arena, lines, count) = line;
        for (size_t steps = dice_roll(&dice, 9); steps; steps--) {
            at += 1 + (int64_t)dice_roll(&dice, 300);
            line =
                event_line(world, run, id, statuses[dice_roll(&dice, COUNT(statuses))], at, start);
            ARENA_PUSH(&world->arena, lines, count) = line;
        }
        if (dice_roll(&dice, 2)) {
            line = event_line(world, run, id, "ERRORED", at + 9, start,
                              at - 5 + (int64_t)dice_roll(&dice, 15));
            ARENA_PUSH(&world->arena, lines, count) = line;
        }
    }
    dice_shuffle(&dice, lines, count);
    SCOPED(buffer) body = {0};
    for (size_t i = 0; i < count; i++)
        buffer_puts(&body, lines[i]);
    given(world, buffer_text(&body));
}

static double member(const json_t *run, const char *name)
{
    return json_number_value(json_object_get(run, name));
}

static void the_phases_add_up_to_the_duration(void **state)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        struct world *world = another_world(*state);
        print_message("seed %d\n", (int)seed);
        given_generated_runs(world, seed);
        pass_seconds(world, 77);
        const json_t *runs = get_every_page(world, "/api/v1/runs?running_s!=")->json;
        assert_int_equal(json_array_size(runs), RUNS - RUNS / 10);
        for (size_t i = 0; i < json_array_size(runs); i++) {
            const json_t *run = json_array_get(runs, i);
            const double duration = member(run, "duration_s"), running = member(run, "running_s");
            assert_true(fabs(member(run, "initializing_s") + member(run, "scheduling_s") + running +
                             member(run, "restarting_s") - duration) < 1e-6);
            assert_true(fabs(member(run, "goodput") * duration - running) < 1e-6);
        }
    }
}

static void assert_sorted_and_filtered(struct world *world, const char *field, const char *sign)
{
    const char *list = text_of(world, "/api/v1/runs?fields=id,%s&sort=%s%s", field, sign, field);
    const struct reply *all = get_every_page(world, text_of(world, "%s&limit=3", list));
    assert_int_equal(json_array_size(all->json), RUNS);
    assert_ids(get(world, list), reply_field(all, "*.id"));

    const double bound = member(json_array_get(all->json, RUNS / 2), field);
    double previous = -INFINITY;
    size_t at_least = 0, at_most = 0;
    for (size_t i = 0; i < RUNS; i++) {
        const json_t *run = json_array_get(all->json, i);
        if (json_is_null(json_object_get(run, field)))
            continue;
        const double value = member(run, field), ordered = *sign ? -value : value;
        assert_true(ordered >= previous);
        previous = ordered;
        at_least += value >= bound;
        at_most += value <= bound;
    }
    assert_field(get(world, text_of(world, "/api/v1/summary/runs?%s.gte=%.17g", field, bound)),
                 "total", text_of(world, "%zu", at_least));
    assert_field(get(world, text_of(world, "/api/v1/summary/runs?%s.lte=%.17g", field, bound)),
                 "total", text_of(world, "%zu", at_most));
}

static void sorting_filtering_and_paging_agree_with_what_is_shown(void **state)
{
    static const char *const fields[] = {"goodput",   "initializing_s", "scheduling_s",
                                         "running_s", "restarting_s",   "gpu_hours",
                                         "cpu_hours", "restarts",       "failed_gpu_hours"};
    struct world *world = *state;
    given_generated_runs(world, 1);
    pass_seconds(world, 77);
    for (size_t i = 0; i < COUNT(fields); i++) {
        assert_sorted_and_filtered(world, fields[i], "");
        assert_sorted_and_filtered(world, fields[i], "-");
    }
}

static void paging_by_a_growing_field_holds_while_the_clock_moves(void **state)
{
    struct world *world = *state;
    given_generated_runs(world, 2);
    pass_seconds(world, GRACE);
    const char *list = "/api/v1/runs?fields=id&sort=goodput";
    const char *expected = reply_field(get(world, list), "items.*.id");
    const struct reply *first = get(world, text_of(world, "%s&limit=%d", list, RUNS - 10));
    pass_seconds(world, 500);
    const struct reply *rest =
        get(world, text_of(world, "%s&after=%s", list, reply_field(first, "next")));

    assert_string_equal(
        text_of(world, "%s %s", reply_field(first, "items.*.id"), reply_field(rest, "items.*.id")),
        expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_ended_run_is_split_into_its_phases),
        WORLD_TEST(resource_hours_are_counted_in_all_and_in_failed_attempts),
        WORLD_TEST(an_open_run_grows_with_the_clock),
        WORLD_TEST(an_attempt_that_never_ran_held_nothing),
        WORLD_TEST(an_attempt_takes_its_hours_along_to_another_run),
        WORLD_TEST(odd_names_and_amounts_of_resources_stay_json),
        WORLD_TEST(goodput_is_null_where_the_transitions_were_not_seen),
        WORLD_TEST(a_reporter_may_give_its_worker_group_times),
        WORLD_TEST(time_with_no_attempt_running_is_not_running_time),
        WORLD_TEST(a_run_that_tells_of_no_attempts_runs_while_it_says_so),
        WORLD_TEST(workers_resources_count_unless_their_attempt_gives_its_own),
        WORLD_TEST(the_sum_follows_workers_that_join_and_change),
        WORLD_TEST(the_phases_add_up_to_the_duration),
        WORLD_TEST(sorting_filtering_and_paging_agree_with_what_is_shown),
        WORLD_TEST(paging_by_a_growing_field_holds_while_the_clock_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
