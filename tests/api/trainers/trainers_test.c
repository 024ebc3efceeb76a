/* What trainers write: Python's reprs, Ray Train's reports and snapshots, TensorBoard's files. */
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "api/trainers/checkpoint_snapshot.h"
#include "api/trainers/python_repr.h"
#include "api/trainers/ray_report.h"
#include "api/trainers/tensorboard.h"
#include "store/base/timestamp.h"
#include "store/model/progress/reporter.h"
#include "tests/support/testing.h"

#define ACTOR "567f65755c33612b343ce11e02000000"

static struct arena arena;

static const char *described(const struct metrics *metrics)
{
    SCOPED(buffer) text = {0};
    for (size_t i = 0; i < metrics->count; i++)
        buffer_printf(&text, "%s%s=%g", i ? " " : "", metrics->items[i].name,
                      metrics->items[i].value);
    return arena_string(&arena, buffer_text(&text));
}

static const char *metrics_in(const char *repr)
{
    struct metrics metrics = {0};
    assert_true(python_repr_read(repr, &metrics, &arena));
    return described(&metrics);
}

static void a_number_is_read_in_any_wrapper(void **state)
{
    static const char *const cases[][2] = {
        {"3", "3"},
        {"-1.5e-07", "-1.5e-07"},
        {"100000000000000000000000", "1e+23"},
        {"nan", "nan"},
        {"-inf", "-inf"},
        {"True", "1"},
        {"np.False_", "0"},
        {"np.float32(0.5)", "0.5"},
        {"np.float64(inf)", "inf"},
        {"np.uint8(7)", "7"},
        {"np.longdouble('0.5')", "0.5"},
        {"array(0.5, dtype=float32)", "0.5"},
        {"array([[2.]])", "2"},
        {"array([ True])", "1"},
        {"tensor(1.0000e-05)", "1e-05"},
        {"tensor([0.5000])", "0.5"},
        {"tensor(nan, device='cuda:0', dtype=torch.bfloat16,\n       grad_fn=<DivBackward0>)",
         "nan"},
        {"Array(0.5, dtype=float32, weak_type=True)", "0.5"},
        {"<tf.Tensor: shape=(), dtype=float32, numpy=0.5>", "0.5"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(
            metrics_in(arena_printf(&arena, "{'a': %s, 'b': %s}", cases[i][0], cases[i][0])),
            arena_printf(&arena, "a=%s b=%s", cases[i][1], cases[i][1]));
}

static const char *const no_numbers[] = {
    "None",
    "'0.5'",
    "''",
    "\"it's {\"",
    "'}, \\'x\\': 9, \"'",
    "\", 'x': 9, \"",
    "'C:\\\\'",
    "b'{'",
    "[0.5]",
    "(1, 2)",
    "{1, 2}",
    "{}",
    "[{'x': 9, 'y': 9}, {'x': 9}]",
    "2j",
    "5 apples",
    "information",
    "tensor([1., 2.])",
    "tensor([[1.],\n        [2.]])",
    "tensor(..., device='meta', size=())",
    "array([], dtype=float64)",
    "np.str_('5')",
    "datetime.timedelta(5)",
    "__import__('os').system('true')",
    "<Color.RED: 1>",
    "<function <lambda> at 0x7f>",
    "<Bob's model>",
    "<5\" disk>",
    "<a -> b>",
    "Interval(0, 1]",
    "Open(",
    "closed)",
    "Config('x': 9, 'y': 9)",
    "   a  b\n0  1  2\n1  3  4",
};

static void any_other_value_is_skipped_and_hides_no_neighbour(void **state)
{
    for (size_t i = 0; i < COUNT(no_numbers); i++) {
        const char *odd = no_numbers[i];
        assert_string_equal(metrics_in(arena_printf(&arena, "{'a': 1, 'odd': %s, 'b': 2}", odd)),
                            "a=1 b=2");
        assert_string_equal(metrics_in(arena_printf(
                                &arena, "{'in': {'odd': %s}, 'b': 2}, validation={'x': 9})", odd)),
                            "b=2");
    }
}

static void put_random_dict(struct dice *dice, const char *prefix, struct buffer *repr,
                            struct buffer *expected)
{
    buffer_put(repr, '{');
    for (size_t i = 0, count = dice_roll(dice, 5); i < count; i++) {
        const size_t choice = dice_roll(dice, strlen(prefix) < 9 ? 3 : 2);
        const char *odd = no_numbers[dice_roll(dice, COUNT(no_numbers))];
        buffer_printf(repr, "%s'k%zu': ", i ? ", " : "", i);
        if (choice == 0) {
            buffer_printf(repr, "%zu", i);
            buffer_printf(expected, "%s%sk%zu=%zu", expected->size ? " " : "", prefix, i, i);
        } else if (choice == 1) {
            /* A later value could close it, and nobody could then tell where it ends. */
            buffer_puts(repr, strcmp(odd, "Open(") == 0 ? "None" : odd);
        } else {
            put_random_dict(dice, arena_printf(&arena, "%sk%zu/", prefix, i), repr, expected);
        }
    }
    buffer_put(repr, '}');
}

static void any_mixture_gives_just_its_numbers(void **state)
{
    struct dice dice = {16};
    for (int i = 0; i < 2000; i++) {
        SCOPED(buffer) repr = {0};
        SCOPED(buffer) expected = {0};
        put_random_dict(&dice, "", &repr, &expected);
        if (strcmp(metrics_in(buffer_text(&repr)), buffer_text(&expected)) != 0)
            fail_msg("%s gave %s", repr.data, metrics_in(repr.data));
    }
}

static void names_are_the_keys_that_lead_to_a_number(void **state)
{
    static const char *const cases[][2] = {
        {"{'val': {'top': {1: 0.5, np.int64(5): 0.75}}, 'lr': 1}",
         "val/top/1=0.5 val/top/5=0.75 lr=1"},
        {"{\"it's\": 1, 'a\\\\b\\xe9\\u20ac': 2, 'é': 3}", "it's=1 a\\bé€=2 é=3"},
        {"{(1, 2): 9, None: {'x': 9}, '': 9, 'a': 1}", "a=1"},
        {"OrderedDict([('a', 1), ('s', f(2)), ('n', OrderedDict([('b', 2)])), ('c', 3)])",
         "a=1 n/b=2 c=3"},
        {"OrderedDict({'d': defaultdict(<class 'float'>, {'a': 1}), 'b': 2})", "d/a=1 b=2"},
        {"{'tokens': 1, 'key_loss': 2, 'api_key': 3, 'password': 4}",
         "tokens=1 key_loss=2 api_key=3 password=4"},
        {"{'s3://me:hunter2@b': 1}", "s3://me:[redacted]@b=1"},
        {"{1: {2: {3: {4: {5: {6: {7: {8: 1, 0: {9: 9}}}}}}}}, 'b': 2}", "1/2/3/4/5/6/7/8=1 b=2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(metrics_in(cases[i][0]), cases[i][1]);
}

static void names_past_the_limits_are_left_out(void **state)
{
    SCOPED(buffer) repr = {0};
    buffer_printf(&repr, "{'%0*d': 1", MAX_NAME_SIZE + 1, 0);
    for (int i = 0; i <= MAX_SERIES_NAMES; i++)
        buffer_printf(&repr, ", %d: 2", i);
    buffer_put(&repr, '}');
    struct metrics metrics = {0};
    python_repr_read(buffer_text(&repr), &metrics, &arena);
    assert_int_equal(metrics.count, MAX_SERIES_NAMES);
    assert_string_equal(metrics.items->name, "0");
}

/* "STEP CHECKPOINT METRICS", or NULL. */
static const char *report_in(const char *message, const char *file, const char *rank_member)
{
    const char *at =
        arena_printf(&arena,
                     "{\"message\": \"%s\", \"filename\": \"%s\", \"actor_id\": \"" ACTOR
                     "\", %s\"timestamp_ns\": 5}\r\n",
                     message, file, rank_member);
    struct ray_report report;
    if (!ray_report_next(&at, at + strlen(at), &report, &arena))
        return NULL;
    assert_string_equal(report.actor_id, ACTOR);
    assert_int_equal(report.time, 5);
    return arena_printf(&arena, "%" PRId64 " %s %s", report.step,
                        report.checkpoint ? report.checkpoint : "-", described(&report.metrics));
}

#define RANK(number) "\"world_rank\": " #number ", "
#define REPORT(checkpoint, rest) \
    "Reporting training result 9: TrainingReport(checkpoint=" checkpoint ", metrics=" rest
#define LOCAL "Checkpoint(filesystem=local, path=/a (b), c)"

static void a_report_is_read_in_each_of_rays_forms(void **state)
{
    static const char *const cases[][2] = {
        {REPORT("None", "{'loss': 2}, validation=False)"), "9 - loss=2"},
        {REPORT("None", "{'step': 0}, validation_spec=None)"), "0 - step=0"},
        {REPORT("None", "{'global_step': 4, 'step': 3.0}, validation=False) from rank 0"),
         "3 - global_step=4 step=3"},
        {REPORT("None", "{'step': 0.5, 'global_step': tensor(4)}, validation=False)"),
         "4 - step=0.5 global_step=4"},
        {REPORT("None", "{'step': -1}, validation=Config(kwargs={'a': 1}))"), "9 - step=-1"},
        {REPORT(LOCAL, "None, validation=False)"), "9 /a (b), c "},
        {"Reporting training result 9: TrainingResult(checkpoint=None, metrics={'a': 1})",
         "9 - a=1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(report_in(cases[i][0], "context.py", RANK(0)), cases[i][1]);
}

static void only_rays_own_line_counts_and_of_other_ranks_only_a_checkpoint(void **state)
{
    assert_null(report_in(REPORT("None", "{'a': 1})"), "train.py", RANK(0)));
    assert_null(report_in("got " REPORT("None", "{'a': 1})"), "context.py", RANK(0)));
    assert_null(report_in("Reporting training result 9: fine", "context.py", RANK(0)));
    assert_null(report_in(REPORT("None", "{'a': 1})"), "context.py", RANK(10)));
    assert_null(report_in(REPORT("None", "{'a': 1}) from rank 3"), "context.py", ""));
    assert_string_equal(report_in(REPORT("None", "{'a': 1}) from rank 0"), "context.py", ""),
                        "9 - a=1");
    assert_string_equal(report_in(REPORT(LOCAL, "{'a': 1})"), "context.py", RANK(10)),
                        "9 /a (b), c a=1");
}

static void a_checkpoint_gets_the_scheme_of_its_file_system(void **state)
{
    static const char *const cases[][3] = {
        {"s3", "b/c", "s3://b/c"},
        {"gcs", "b/c", "gs://b/c"},
        {"hdfs", "/c", "hdfs:///c"},
        {"py::fsspec+('s3', 's3a')", "b/c", "s3://b/c"},
        {"py::fsspec+abfs", "abfs://b/c", "abfs://b/c"},
        {"py::fsspec+('file', 'local')", "/c", "/c"},
        {"subtree", "c", "c"},
        {"s3", "me:hunter2@b/c", "s3://me:[redacted]@b/c"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *message = arena_printf(
            &arena, REPORT("Checkpoint(filesystem=%s, path=%s)", "{})"), cases[i][0], cases[i][1]);
        assert_string_equal(report_in(message, "context.py", RANK(0)),
                            arena_printf(&arena, "9 %s ", cases[i][2]));
    }
}

static void a_snapshot_gives_its_latest_checkpoint_last_whatever_the_scores(void **state)
{
    static const char text[] =
        "{\"checkpoint_results\": [{\"checkpoint_dir_name\": "
        "\"checkpoint_1970-01-01_00-00-07.500000\","
        " \"metrics\": {\"val\": {\"loss\": NaN}, \"note\": \"x\"}},"
        " {\"checkpoint_dir_name\": \"best\", \"metrics\": {\"step\": 20}}],"
        " \"checkpoint_report_indices\": [4, 1], \"latest_checkpoint_result\":"
        " {\"checkpoint_dir_name\": \"checkpoint_1970-01-01_00-00-07.500000\","
        " \"metrics\": {\"val\": {\"loss\": NaN}, \"note\": \"x\"}}}";
    struct checkpoint_snapshot snapshot;
    struct error err;
    assert_ok(
        checkpoint_snapshot_read(&(struct stream){text, strlen(text)}, &snapshot, &arena, &err),
        err);
    assert_int_equal(snapshot.count, 2);
    assert_string_equal(snapshot.items[0].folder, "best");
    assert_int_equal(snapshot.items[0].step, 20);
    assert_int_equal(snapshot.items[0].named_time, 0);
    assert_int_equal(snapshot.items[1].step, 5);
    assert_int_equal(snapshot.items[1].named_time, 7500 * MILLISECOND);
    assert_string_equal(described(&snapshot.items[1].metrics), "val/loss=nan");

    assert_false(checkpoint_snapshot_read(&(struct stream){"{}", 2}, &snapshot, &arena, &err));
    assert_contains(err.message, "checkpoint_results: expected an array");
}

static void take_scalar(void *text, const struct tensorboard_scalar *scalar)
{
    buffer_printf(text, "%s@%" PRId64 "=%g ", scalar->tag, scalar->step, scalar->value);
}

static void note_damage(void *text, int64_t offset)
{
    buffer_printf(text, "damage@%" PRId64 " ", offset);
}

static const char *scalars_in(const char *bytes, size_t size, struct tensorboard_place *place)
{
    SCOPED(buffer) text = {0};
    tensorboard_read(place, bytes + place->offset, size - (size_t)place->offset,
                     &(struct tensorboard_listener){take_scalar, note_damage, &text});
    return arena_string(&arena, buffer_text(&text));
}

static struct buffer event_file(const char *folder)
{
    struct buffer file = {0};
    const int descriptor =
        open(arena_printf(&arena, SOURCE_DIR "/tests/fixtures/tensorboard/%s/events.out.tfevents",
                          folder),
             O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(descriptor, buffer_reserve(&file, KIB(64)), KIB(64));
    assert_in_range(size, 1, KIB(64) - 1);
    file.size = (size_t)size;
    close(descriptor);
    return file;
}

#define EACH_TYPE "half@1=-1.5 bfloat16@1=-2.5 float@1=0.25 double@1=0.1 int8@1=-3 int64@1=-4 "

static void scalars_are_read_in_every_encoding_and_nothing_else_is(void **state)
{
    static const char *const cases[][2] = {
        {"encodings/listed", EACH_TYPE},
        {"encodings/packed", EACH_TYPE},
        {"encodings/own", "float@1=0.25 "},
        {"training/settings", ""},
        {"training", "loss@1=0.5 lr@1=0.1 loss@2=0.25 lr@2=0.1 loss@3=0.125 lr@3=0.1 loss@4=0.0625 "
                     "lr@4=0.1 loss@5=0.03125 lr@5=0.1 "},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(buffer) file = event_file(cases[i][0]);
        assert_string_equal(scalars_in(file.data, file.size, &(struct tensorboard_place){0}),
                            cases[i][1]);
    }
}

static void a_half_written_record_is_waited_for(void **state)
{
    SCOPED(buffer) file = event_file("encodings/packed");
    for (size_t cut = 0; cut < file.size; cut++) {
        struct tensorboard_place place = {0};
        const char *before = scalars_in(file.data, cut, &place);
        assert_string_equal(
            arena_printf(&arena, "%s%s", before, scalars_in(file.data, file.size, &place)),
            EACH_TYPE);
    }
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void a_damaged_byte_is_named_and_costs_one_record(void **state)
{
    SCOPED(buffer) file = event_file("encodings/packed");
    for (size_t i = 0; i < file.size; i++) {
        file.data[i] ^= 0x10;
        const char *read = scalars_in(file.data, file.size, &(struct tensorboard_place){0});
        file.data[i] ^= 0x10;
        assert_int_equal(count_of(read, "damage@"), 1);
        assert_in_range(count_of(read, "="), 5, 6);
    }
}

static void a_large_record_is_passed_over_on_its_header_alone(void **state)
{
    SCOPED(buffer) header = {0};
    buffer_append(&header, &(uint64_t){htole64(MIB(500))}, sizeof(uint64_t));
    buffer_append(&header, &(uint32_t){htole32(tensorboard_checksum(header.data, header.size))},
                  sizeof(uint32_t));
    struct tensorboard_place place = {0};
    assert_string_equal(scalars_in(header.data, header.size, &place), "");
    assert_int_equal(place.offset, header.size + MIB(500) + sizeof(uint32_t));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_read_in_any_wrapper),
        cmocka_unit_test(any_other_value_is_skipped_and_hides_no_neighbour),
        cmocka_unit_test(any_mixture_gives_just_its_numbers),
        cmocka_unit_test(names_are_the_keys_that_lead_to_a_number),
        cmocka_unit_test(names_past_the_limits_are_left_out),
        cmocka_unit_test(a_report_is_read_in_each_of_rays_forms),
        cmocka_unit_test(only_rays_own_line_counts_and_of_other_ranks_only_a_checkpoint),
        cmocka_unit_test(a_checkpoint_gets_the_scheme_of_its_file_system),
        cmocka_unit_test(a_snapshot_gives_its_latest_checkpoint_last_whatever_the_scores),
        cmocka_unit_test(scalars_are_read_in_every_encoding_and_nothing_else_is),
        cmocka_unit_test(a_half_written_record_is_waited_for),
        cmocka_unit_test(a_damaged_byte_is_named_and_costs_one_record),
        cmocka_unit_test(a_large_record_is_passed_over_on_its_header_alone),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failures;
}
