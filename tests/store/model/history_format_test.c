/* What is stored must stay readable: a failure here means that old databases would be misread. */
#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/model/kinds.h"
#include "store/model/record.h"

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
    struct report reports[] = {report_on_run(ORIGIN_MERGED, 5, NULL, arena),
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
    assert_true(report_equal(back.merged, run.history.merged));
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

static void a_kind_can_have_more_than_64_fields(void **state)
{
    static const struct field fields[MAX_FIELDS]; /* all text */
    const struct kind wide = {.fields = SLICE(fields)};
    SCOPED(arena) arena = {0};
    for (field_id field = COMMON_FIELD_COUNT; field < MAX_FIELDS; field++) {
        SCOPED(buffer) packed = {0};
        struct report report = report_new(&wide, "c", "r", 1, &arena);
        struct report current = report_like(&report, &arena);
        struct history back;
        report.values[MAX_FIELDS - 1] = current.values[MAX_FIELDS - 1] = value_text("equal");
        report.values[field] = value_text("different");

        history_pack(&packed, &(struct history){&report, 1}, current.values);

        assert_true(history_unpack(&back, value_bytes(packed.data, packed.size), &wide,
                                   current.values, &arena));
        assert_true(report_equal(back.reports, &report));
    }
}

static void the_hash_keeps_its_values(void **state)
{
    assert_int_equal(hash_text(1, "more than eight bytes"), UINT64_C(0xDA9F6EFCDEED82BB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packed_history_keeps_its_bytes),
        cmocka_unit_test(a_history_unpacks_to_the_same_reports),
        cmocka_unit_test(a_history_that_is_cut_inside_a_report_is_refused),
        cmocka_unit_test(a_kind_can_have_more_than_64_fields),
        cmocka_unit_test(the_hash_keeps_its_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
