/* Posting points and checkpoints, and reading them back. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "api/events/progress_events.h"
#include "store/admin/check.h"
#include "store/chunks/point_chunk.h"
#include "store/model/progress/point_format.h"
#include "tests/support/events.h"

#define METRICS "/api/v1/runs/r/metrics"
#define CHECKPOINTS "/api/v1/runs/r/checkpoints"
#define SERIES "/api/v1/series?run_id=r"

static void given_open_run(struct world *world, const char *id, const char *more)
{
    assert_status(
        post(world, "/api/v1/runs",
             text_of(world, "{'id': '%s', 'start_time': '%s'%s}", id, time_text(world, 0), more)),
        201);
}

static void given_attempt_from(struct world *world, const char *id, int64_t start)
{
    assert_status(
        post(world, "/api/v1/runs/r/attempts",
             text_of(world, "{'id': '%s', 'start_time': '%s'}", id, time_text(world, start))),
        201);
}

/* As a feed sends them, into the cluster of the write API. */
static void given_points(struct world *world, const char *name, const struct point *points,
                         size_t count)
{
    SCOPED(batch) batch = {0};
    SCOPED(buffer) lines = {0};
    batch_add_points(&batch, &(struct reporter){"default", "r"}, name, points, count);
    progress_events_write(&batch, &lines);
    given(world, buffer_text(&lines));
}

static double noise(struct dice *dice)
{
    return (double)(dice_bits(dice) >> 11) / 0x1p53;
}

/* A falling, noisy loss, about ten steps a second. */
static struct point *noisy_points(struct world *world, size_t count, bool is_float32)
{
    struct dice dice = {7};
    struct point *points = ARENA_NEW(&world->arena, struct point, count);
    int64_t time = time_at(-DAY / SECOND);
    for (size_t i = 0; i < count; i++) {
        const double loss = 3 / sqrt((double)i + 1) + noise(&dice);
        time += 50 * MILLISECOND + (int64_t)dice_roll(&dice, 100 * MILLISECOND);
        points[i] = (struct point){(int64_t)i, time, is_float32 ? (float)loss : loss};
    }
    return points;
}

static void assert_series_is(struct world *world, const struct point *expected, size_t count)
{
    const json_t *item = json_array_get(
        json_object_get(get(world, SERIES "&name=loss&points=all")->json, "items"), 0);
    const json_t *points = json_object_get(item, "points");
    assert_int_equal(json_integer_value(json_object_get(item, "count")), count);
    assert_int_equal(json_array_size(points), count);
    for (size_t i = 0; i < count; i++) {
        const json_t *json = json_array_get(points, i);
        struct point point = {json_integer_value(json_object_get(json, "step")),
                              .value = json_number_value(json_object_get(json, "value"))};
        assert_true(time_parse(json_string_value(json_object_get(json, "time")), &point.time));
        assert_memory_equal(&point, &expected[i], sizeof point);
    }
}

static void note_fault(void *faults, const char *fault)
{
    buffer_put_listed(faults, fault);
}

static const char *faults_in(struct world *world)
{
    SCOPED(buffer) faults = {0};
    struct error err;
    int64_t records;
    assert_ok(check_database(world->options.location, &world->options.scrubber, note_fault, &faults,
                             &records, &err),
              err);
    return text_of(world, "%s", buffer_text(&faults));
}

static void a_body_is_an_object_a_list_or_lines(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    assert_field(post(world, METRICS, "{'step': 1, 'metrics': {'loss': 0.3, 'lr': 1e-4}}"), "added",
                 "2");
    post(world, METRICS,
         "[{'step': 3, 'metrics': {'loss': 0.1}}, {'metrics': {'loss': 2}, 'step': 2.0}]");
    post(world, METRICS,
         "\xEF\xBB\xBF{'step': 4, 'metrics': {'loss': -0.0}, 'time': 1800000005.25}\r\n\r\n"
         "{'step': 5, 'attempt_id': null, 'metrics': {'loss': true, 'skipped': null,"
         " 'eval': {'top': {'1': 7}, 'caf\\u00e9': 8}}}");

    const struct reply *loss = get(world, SERIES "&name=loss");
    assert_field(loss, "items.*.attempt_id", "null");
    assert_field(loss, "items.0.points.*.step", "1 2 3 4 5");
    assert_contains(loss->body.data, "\"time\":\"2027-01-15T08:00:05.250000000Z\",\"value\":-0.0}");
    assert_field(get(world, SERIES "&points=0"), "items.*.name", "eval/café eval/top/1 loss lr");
    assert_field(get(world, SERIES "&points=0"), "items.*.count", "1 1 5 1");
    assert_field(get(world, "/api/v1/series?run_id=other"), "items", "[]");
}

static void values_that_are_not_finite_go_in_and_out(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    post(world, METRICS,
         "{'step': 1, 'metrics': {'x': NaN}} {'step': 2, 'metrics': {'x': -Infinity}}"
         "{'step': 3, 'metrics': {'x': 'Infinity'}} {'step': 4, 'metrics': {'x': 'nan'}}");

    assert_field(get(world, SERIES), "items.0.points.*.value", "NaN -Infinity Infinity NaN");
    assert_field(get(world, "/api/v1/runs/r"), "last_metrics", "{'x':'NaN'}");
}

static void a_bad_body_is_refused_whole_with_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {" ", "the body is empty"},
        {"7", "expected an object, not 7"},
        {"{'metrics': {'a': 1}}", "step: missing"},
        {"{'step': 1}", "metrics: missing"},
        {"{'step': -1, 'metrics': {}}", "step: expected a whole number from 0 to 2^53, not -1"},
        {"{'step': 1.5, 'metrics': {}}", "step: expected a whole number"},
        {"{'step': 1, 'loss': 2}", "loss: unknown field; the fields here are step, metrics"},
        {"{'step': 1, 'metrics': {'': 2}}", "expected a name of 1 to 1024 bytes"},
        {"{'step': 1, 'metrics': {'a': 0x10}}", "metrics.a: invalid JSON at line 1"},
        {"{'step': 1, 'metrics': {}, 'time': 1800000000000}", "time: expected an RFC 3339 time"},
        {"{'step': 1, 'metrics': {}, 'time': 1900000000}", "time: it is more than a day ahead"},
        {"[{'step': 1, 'metrics': {'a': 1}}, {'step': 2, 'metrics': {'b': {'c': 'x'}}}]",
         "[1].metrics.b.c: expected a number"},
        {"{'step': 1, 'metrics': {'a': 1}}\n{'step': 2,", "[1]: invalid JSON at line 2, column 12"},
    };
    struct world *world = *state;
    given_open_run(world, "r", "");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_problem(post(world, METRICS, cases[i][0]), 400, cases[i][1]);

    assert_field(get(world, SERIES), "items", "[]");
    assert_field(get(world, "/api/v1/runs/r"), "stalled", "null");
    assert_problem(post(world, "/api/v1/runs/x/metrics", "[]"), 404, "no run 'x'");
    assert_problem(post(world, CHECKPOINTS, "{'step': 1}"), 400, "path: missing");
    assert_problem(get(world, "/api/v1/series"), 400, "run_id: missing");
    assert_problem(get(world, SERIES "&points=1"), 400, "points: expected all, 0, or");
}

static void a_repeat_changes_nothing_but_another_value_stays_beside_the_first(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    post(world, METRICS, "{'step': 1, 'metrics': {'loss': 5}}");
    pass_seconds(world, 10);

    assert_field(post(world, METRICS, "{'step': 1, 'metrics': {'loss': 5}}"), "added", "0");
    assert_time(get(world, "/api/v1/runs/r"), "last_progress_time", NOW);
    assert_field(post(world, METRICS, "{'step': 1, 'metrics': {'loss': 4}}"), "added", "1");
    assert_field(get(world, SERIES), "items.0.points.*.value", "5 4");
    assert_field(get(world, "/api/v1/runs/r"), "last_metrics.loss", "4");
}

static void a_point_goes_to_the_attempt_of_its_time_unless_it_names_one(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    given_attempt_from(world, "a1", 10);
    given_attempt_from(world, "a2", 100);
    post(world, METRICS,
         "{'step': 1, 'metrics': {'loss': 9}, 'time': 1800000005}"
         "{'step': 2, 'metrics': {'loss': 8}, 'time': 1800000099}"
         "{'step': 2, 'metrics': {'loss': 8}, 'time': 1800000100}"
         "{'step': 3, 'metrics': {'loss': 7}, 'time': 1800000101, 'attempt_id': 'a1'}"
         "{'step': 4, 'metrics': {'loss': 6}}");

    const struct reply *series = get(world, SERIES);
    assert_field(series, "items.*.attempt_id", "a1 a2");
    assert_field(series, "items.0.points.*.step", "1 2 3");
    assert_field(series, "items.1.points.*.step", "2 4");
    assert_field(get(world, SERIES "&attempt_id=a2&to_step=3"), "items.*.count", "1");
    given_open_run(world, "s", "");
    assert_problem(post(world, "/api/v1/runs/s/metrics",
                        "{'step': 1, 'metrics': {'x': 1}, 'attempt_id': 'a1'}"),
                   409, "attempt 'a1' belongs to another run");
}

static void points_in_any_order_and_batches_come_back_exactly(void **state)
{
    enum { TOTAL = 3 * POINTS_PER_CHUNK, BATCHES = 60 };
    struct world *world = *state;
    struct dice dice = {1};
    struct point *points = noisy_points(world, TOTAL, false);
    for (size_t i = 0; i < TOTAL; i++)
        points[i].step -= points[i].step % (i > TOTAL / 2 ? 7 : 1) + (i > TOTAL / 2 ? -7 : 0);
    given_open_run(world, "r", "");
    for (size_t i = 0; i < BATCHES; i++) {
        const size_t first = dice_roll(&dice, TOTAL);
        const size_t count = 1 + dice_roll(&dice, MIN(TOTAL - first, i % 5 ? 100 : 5000));
        given_points(world, "loss", points + first, count);
    }
    given_points(world, "loss", points, TOTAL);

    assert_series_is(world, points, TOTAL);
    assert_string_equal(faults_in(world), "");
}

static void small_appends_are_merged_into_chunks_of_under_twelve_bytes_a_point(void **state)
{
    enum { BATCH = 128, TOTAL = 2 * POINTS_PER_CHUNK };
    struct world *world = *state;
    const struct point *points = noisy_points(world, TOTAL, false);
    given_open_run(world, "r", "");
    for (size_t i = 0; i < TOTAL; i += BATCH)
        given_points(world, "loss", points + i, BATCH);

    assert_string_equal(sql_column(world, "SELECT count FROM chunks"), "4096 4096");
    assert_in_range(strtol(sql_column(world, "SELECT max(stored_bytes) FROM chunks"), NULL, 10), 1,
                    11 * POINTS_PER_CHUNK);
    assert_series_is(world, points, TOTAL);
    const struct points narrow = {noisy_points(world, TOTAL, true), TOTAL};
    assert_in_range(points_pack(narrow, &world->arena).size, 1, 7 * TOTAL);
}

static void thinning_keeps_the_ends_the_extremes_and_what_is_not_finite(void **state)
{
    enum { TOTAL = 70000 };
    static const int limits[] = {11, 100, 2000};
    struct world *world = *state;
    struct point *points = noisy_points(world, TOTAL, true);
    points[20001].value = 99;
    points[20002].value = NAN;
    points[45678].value = -99;
    given_open_run(world, "r", "");
    given_points(world, "loss", points, TOTAL);

    for (size_t i = 0; i < COUNT(limits); i++) {
        const struct reply *chart = get(world, text_of(world, SERIES "&points=%d", limits[i]));
        const char *steps = text_of(world, " %s ", reply_field(chart, "items.0.points.*.step"));
        const json_t *item = json_array_get(json_object_get(chart->json, "items"), 0);
        assert_field(chart, "items.0.count", "70000");
        assert_in_range(json_array_size(json_object_get(item, "points")), limits[i] / 2, limits[i]);
        assert_memory_equal(steps, " 0 ", 3);
        assert_contains(steps, " 20001 20002 ");
        assert_contains(steps, " 45678 ");
        assert_contains(steps, " 69999 ");
    }
    const struct reply *zoomed = get(world, SERIES "&from_step=20003&to_step=60000&points=2");
    assert_field(zoomed, "items.0.count", "39998");
    assert_field(zoomed, "items.0.points.*.step", "20003 60000");
    assert_field(get(world, SERIES "&from_step=4095&to_step=4097&points=all"),
                 "items.0.points.*.step", "4095 4096 4097");
    /* This is more than one part of a stream. */
    const struct bytes csv = get(world, SERIES "&format=csv")->body;
    size_t lines = 0;
    for (size_t i = 0; i < csv.size; i++)
        lines += csv.data[i] == '\n';
    assert_int_equal(lines, TOTAL + 1);
}

static void a_name_stays_text_in_csv(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    post(world, METRICS, "{'step': 1, 'metrics': {'=a,b': -Infinity}, 'time': 1800000000}");

    assert_string_equal(get(world, SERIES "&format=csv&name=%3Da%5C,b")->body.data,
                        "run_id,attempt_id,name,step,time,value\r\n"
                        "r,,\"'=a,b\",1,2027-01-15T08:00:00.000000000Z,-Infinity\r\n");
}

static void a_step_holds_a_limited_number_of_values(void **state)
{
    struct world *world = *state;
    struct point *points = noisy_points(world, MAX_VALUES_OF_STEP, true);
    for (size_t i = 0; i < MAX_VALUES_OF_STEP; i++)
        points[i].step = 0;
    given_open_run(world, "r", "");
    given_points(world, "loss", points, MAX_VALUES_OF_STEP);

    assert_problem(post(world, METRICS, "{'step': 0, 'metrics': {'loss': -1, 'lr': 1}}"), 400,
                   "'loss' is past the limit of 65536 values for one step, at step 0; the other");
    assert_field(get(world, SERIES "&points=0"), "items.*.count", "65536 1");
}

static void a_checkpoint_is_recorded_once_and_the_last_is_on_its_run(void **state)
{
    static const char first[] = "{'path': 's3://b/10', 'step': 10, 'metrics': {'v': {'loss': 1}}}";
    struct world *world = *state;
    given_open_run(world, "r", "");
    given_attempt_from(world, "a1", 0);
    assert_status(post(world, CHECKPOINTS, first), 201);
    pass_seconds(world, 5);
    post(world, CHECKPOINTS,
         "{'path': 'https://me:hunter2@b/20', 'step': 20, 'metrics': {'v/loss': 2}}");
    pass_seconds(world, 5);
    const struct reply *repeat = post(world, CHECKPOINTS, first);

    assert_status(repeat, 200);
    assert_time(repeat, "time", NOW);
    assert_field(repeat, "attempt_id", "a1");
    assert_field(get(world, "/api/v1/checkpoints?run_id=r"), "items.*.step", "20 10");
    assert_field(get(world, "/api/v1/checkpoints?sort=metric.v/loss"), "items.*.step", "10 20");
    const struct reply *run = get(world, "/api/v1/runs/r");
    assert_field(run, "last_checkpoint.path", "https://me:[redacted]@b/20");
    assert_time(run, "last_checkpoint.time", NOW + 5);
    assert_field(run, "last_step", "20");
}

static void given_sweep(struct world *world)
{
    static const char *const runs[][3] = {
        {"a", "0.5", "'lr': 0.1, 'opt': {'name': 'adam'}"},
        {"b", "NaN", "'lr': 0.01, 'opt': {'name': 'sgd'}"},
        {"c", "-2", "'lr': 0.1, 'opt': {'name': 'sgd'}, 'amp': true"},
        {"d", "null", "'lr': 'auto'"},
        {"e", "Infinity", "'lr': 10"},
        {"f", "0.5", ""},
        {"g", "1e-7", "'lr': 2"},
    };
    for (size_t i = 0; i < COUNT(runs); i++) {
        given_open_run(world, runs[i][0],
                       text_of(world, ", 'run_settings': {'train_loop_config': {%s}}", runs[i][2]));
        assert_status(post(world, text_of(world, "/api/v1/runs/%s/metrics", runs[i][0]),
                           text_of(world, "{'step': 1, 'metrics': {'loss': %s}}", runs[i][1])),
                      200);
    }
}

static const char *ids_by_pages(struct world *world, const char *sort)
{
    const char *ids = "";
    for (const char *after = ""; strcmp(after, "null") != 0;) {
        const struct reply *page =
            get(world, text_of(world, "/api/v1/runs?sort=%s&limit=2&after=%s", sort, after));
        ids = text_of(world, "%s%s%s", ids, *ids ? " " : "", reply_field(page, "items.*.id"));
        after = reply_field(page, "next");
    }
    return ids;
}

static void runs_sort_and_filter_by_metrics_and_config(void **state)
{
    struct world *world = *state;
    given_sweep(world);

    assert_string_equal(ids_by_pages(world, "metric.loss"), "c g a f e b d");
    assert_string_equal(ids_by_pages(world, "-metric.loss"), "e a f g c b d");
    assert_string_equal(ids_by_pages(world, "config.lr"), "b a c g e d f");
    assert_ids(get(world, "/api/v1/runs?metric.loss.lte=0.5&metric.loss.gte=0"), "a f g");
    assert_ids(get(world, "/api/v1/runs?metric.loss="), "b d");
    assert_ids(get(world, "/api/v1/runs?config.lr=1e-1,auto"), "a c d");
    assert_ids(get(world, "/api/v1/runs?config.lr.gte=2"), "e g");
    assert_ids(get(world, "/api/v1/runs?config.opt.name=sgd&config.amp!=true"), "b");
    assert_field(get(world, "/api/v1/summary/runs?config.lr=0.1"), "total", "2");
    assert_problem(get(world, "/api/v1/runs?metric.loss.lte=NaN"), 400, "NaN is no bound");
    assert_problem(get(world, "/api/v1/runs?metric.loss.lte=O.5"), 400, "expected a number");
    assert_problem(get(world, "/api/v1/jobs?metric.loss=1"), 400, "unknown parameter");
}

static void a_metric_or_a_setting_can_be_a_column(void **state)
{
    struct world *world = *state;
    given_sweep(world);
    const char *list = "/api/v1/runs?id=a,b,d&fields=id,metric.loss,config.opt.name";

    assert_field(get(world, list), "items.0",
                 "{'id':'a','metric.loss':0.5,'config.opt.name':'adam'}");
    assert_string_equal(get(world, text_of(world, "%s&format=csv", list))->body.data,
                        "id,metric.loss,config.opt.name\r\na,0.5,adam\r\nb,NaN,sgd\r\nd,,\r\n");
}

static void trials_have_metrics_and_config_too(void **state)
{
    struct world *world = *state;
    for (int i = 1; i <= 3; i++)
        given(world,
              double_quoted(
                  world, text_of(world,
                                 "{'source_type': 'RUNLEDGER_TRIAL', 'timestamp': %d,"
                                 " 'event_data': {'id': 't%d', 'status': 'RUNNING',"
                                 " 'config': {'n': %d}, 'last_result': {'eval': {'acc': %d}}}}\n",
                                 EPOCH, i, i, 11 - i)));

    assert_ids(get(world, "/api/v1/trials?sort=metric.eval/acc&config.n.gte=2"), "t3 t2");
}

static void a_comparison_lists_the_settings_that_differ(void **state)
{
    struct world *world = *state;
    given_sweep(world);
    patch(world, "/api/v1/runs/c", "{'framework_versions': {'torch': '2.9'}}");

    const struct reply *both = get(world, "/api/v1/compare?run_id=c,a");
    assert_field(both, "runs.*.last_metrics.loss", "-2 0.5");
    assert_field(both, "differences.*.key", "config.amp config.opt.name framework_versions.torch");
    assert_field(both, "differences.*.values", "[true,null] ['sgd','adam'] ['2.9',null]");
    assert_problem(get(world, "/api/v1/compare?run_id=a,z"), 404, "no run 'z'");
}

static void given_a_run_with_everything(struct world *world)
{
    given_open_run(world, "r", "");
    given_points(world, "early", noisy_points(world, 3, false), 3);
    given_attempt_from(world, "a1", 10);
    given_points(world, "loss", noisy_points(world, 5000, false), 5000);
    post(world, METRICS, "{'step': 1, 'metrics': {'x': NaN}}");
    post(world, CHECKPOINTS, "{'path': '/c/1', 'step': 1, 'metrics': {'x': NaN}}");
    stop_store(world);
    pass_seconds(world, 2000);
    restart_store(world);
    pass_seconds(world, 10);
    assert_status(patch(world, "/api/v1/runs/r", "{'status': 'ERRORED'}"), 200);
}

static void an_export_of_the_history_loses_no_progress(void **state)
{
    static const char *const reads[] = {SERIES "&points=all", "/api/v1/checkpoints",
                                        "/api/v1/runs"};
    struct world *world = *state, *copy = another_world(world);
    given_a_run_with_everything(world);

    const struct bytes packed = get(world, "/api/v1/export?history=true&format=protobuf")->body;
    assert_field(request(copy, "POST", "/api/v1/events", packed), "errors", "[]");
    given(copy, get(world, "/api/v1/runs/r/export?history=true&progress=true")->body.data);
    for (size_t i = 0; i < COUNT(reads); i++)
        assert_string_equal(get(copy, reads[i])->body.data, get(world, reads[i])->body.data);
    assert_lacks(get(world, "/api/v1/export")->body.data, "RUNLEDGER_SERIES");
    assert_lacks(get(world, "/api/v1/runs/r/export?history=true")->body.data, "RUNLEDGER_");
}

static void progress_is_kept_for_as_long_as_its_run(void **state)
{
    static const char left[] = "SELECT id FROM series UNION ALL SELECT id FROM reporters UNION ALL"
                               " SELECT id FROM checkpoints UNION ALL SELECT owner FROM chunks";
    struct world *world = *state;
    given_a_run_with_everything(world);
    const char *exported = get(world, "/api/v1/export?history=true")->body.data;
    assert_status(post(world, "/api/v1/prune?retain=10m", ""), 200);
    assert_field(get(world, SERIES "&points=0"), "items.*.count", "3 5000 1");

    pass_seconds(world, 700);
    assert_status(post(world, "/api/v1/prune?retain=10m", ""), 200);
    assert_string_equal(sql_column(world, left), "");
    given(world, exported);
    assert_string_equal(sql_column(world, left), "");

    struct world *other = another_world(world);
    given(other, exported);
    assert_status(post(other, "/api/v1/clusters/default/end", ""), 200);
    assert_status(request(other, "DELETE", "/api/v1/clusters/default"), 200);
    assert_string_equal(sql_column(other, left), "");
}

static void damaged_points_are_found_and_the_series_goes_on(void **state)
{
    struct world *world = *state;
    given_open_run(world, "r", "");
    post(world, METRICS, "{'step': 1, 'metrics': {'loss': 1}}");
    sql_write(world, "UPDATE chunks SET data = ?1", value_bytes("damaged", 7));

    assert_contains(faults_in(world), "are damaged from step 1");
    assert_problem(get(world, SERIES), 500, "are damaged from step 1");
    post(world, METRICS, "{'step': 2, 'metrics': {'loss': 2}}");
    assert_field(get(world, SERIES), "items.0.points.*.step", "2");
    assert_string_equal(faults_in(world), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_body_is_an_object_a_list_or_lines),
        WORLD_TEST(values_that_are_not_finite_go_in_and_out),
        WORLD_TEST(a_bad_body_is_refused_whole_with_its_cause),
        WORLD_TEST(a_repeat_changes_nothing_but_another_value_stays_beside_the_first),
        WORLD_TEST(a_point_goes_to_the_attempt_of_its_time_unless_it_names_one),
        WORLD_TEST(points_in_any_order_and_batches_come_back_exactly),
        WORLD_TEST(small_appends_are_merged_into_chunks_of_under_twelve_bytes_a_point),
        WORLD_TEST(thinning_keeps_the_ends_the_extremes_and_what_is_not_finite),
        WORLD_TEST(a_name_stays_text_in_csv),
        WORLD_TEST(a_step_holds_a_limited_number_of_values),
        WORLD_TEST(a_checkpoint_is_recorded_once_and_the_last_is_on_its_run),
        WORLD_TEST(runs_sort_and_filter_by_metrics_and_config),
        WORLD_TEST(a_metric_or_a_setting_can_be_a_column),
        WORLD_TEST(trials_have_metrics_and_config_too),
        WORLD_TEST(a_comparison_lists_the_settings_that_differ),
        WORLD_TEST(an_export_of_the_history_loses_no_progress),
        WORLD_TEST(progress_is_kept_for_as_long_as_its_run),
        WORLD_TEST(damaged_points_are_found_and_the_series_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
