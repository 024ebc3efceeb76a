/* A property: a history that is condensed as it grows folds as the whole one does. */
#include "store/model/condense.h"

#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "tests/support/testing.h"

enum { SEEDS = 40, REPORTS = 300 };

static const char *const texts[] = {NULL, NULL, NULL, "", "a", "b", "c"};
static const char *const objects[] = {NULL, NULL, "{}", "{\"a\":1}", "{\"b\":2}"};

static const struct state *random_state(struct dice *dice, const struct state **usual)
{
    if (!dice_roll(dice, 40))
        *usual = &run_kind.states[dice_roll(dice, run_kind.state_count)];
    return dice_roll(dice, 2) ? *usual : NULL;
}

/* Mostly amendments, in order; some share a second, and a few come late. */
static struct report random_report(struct dice *dice, int64_t *second, const struct state **usual,
                                   struct arena *arena)
{
    *second += dice_roll(dice, 4) != 0;
    const int64_t late_by = dice_roll(dice, 80) ? 0 : (int64_t)dice_roll(dice, (size_t)*second);
    struct report report = report_new(&run_kind, "c", "r", (*second - late_by) * SECOND, arena);
    report.origin = dice_roll(dice, 30) ? ORIGIN_EVENT : ORIGIN_POLL;
    report.event = (uint32_t)dice_roll(dice, 1000);
    report.state = random_state(dice, usual);
    report.values[RUN_NAME] = value_text(texts[dice_roll(dice, COUNT(texts))]);
    report.values[RUN_STATUS_DETAIL] = value_text(texts[dice_roll(dice, COUNT(texts))]);
    report.values[RUN_LABELS] = value_text(objects[dice_roll(dice, COUNT(objects))]);
    report.values[RUN_SETTINGS] = value_text(objects[dice_roll(dice, COUNT(objects))]);
    const field_id times[] = {FIELD_START_TIME, FIELD_END_TIME, RUN_HEARTBEAT_TIME};
    for (size_t i = 0; i < COUNT(times); i++)
        if (!dice_roll(dice, 10))
            report.values[times[i]] = value_int((int64_t)dice_roll(dice, REPORTS) * SECOND);
    return report;
}

static void assert_same_record(const struct record *a, const struct record *b)
{
    assert_true(values_equal(a->values, b->values, run_kind.field_count));
    assert_int_equal(a->phase, b->phase);
    assert_int_equal(a->sort_time, b->sort_time);
    assert_int_equal(a->ended_by, b->ended_by);
    assert_int_equal(a->transition_count, b->transition_count);
    for (size_t i = 0; i < a->transition_count; i++)
        assert_true(report_equal(a->transitions[i], b->transitions[i]));
}

/* Returns how many reports were set aside, all told. */
static size_t grow_both_ways(struct dice *dice, struct arena *arena)
{
    struct record whole = record_new(&run_kind, "c", "r", arena), condensed = whole;
    struct reports earlier = {0};
    const struct state *usual = &run_kind.states[0];
    size_t total = 0;
    for (int64_t i = 0, second = 1; i < REPORTS; i++) {
        const struct report report = random_report(dice, &second, &usual, arena);
        if (history_needs_earlier(&condensed.history, &report)) {
            record_restore(&condensed, earlier, arena);
            earlier = (struct reports){0};
        }
        assert_int_equal(history_add(&condensed.history, &report, arena),
                         history_add(&whole.history, &report, arena));
        const struct reports set_aside = record_condense(&condensed, arena);
        for (size_t k = 0; k < set_aside.count; k++)
            ARENA_PUSH(arena, earlier.items, earlier.count) = set_aside.items[k];
        total += set_aside.count;
        record_fold(&whole, arena);
        record_fold(&condensed, arena);
        assert_same_record(&condensed, &whole);
    }

    record_restore(&condensed, earlier, arena);
    assert_int_equal(condensed.history.count, whole.history.count);
    for (size_t i = 0; i < whole.history.count; i++)
        assert_true(report_equal(&condensed.history.reports[i], &whole.history.reports[i]));
    return total;
}

static void condensing_changes_no_fold_and_loses_no_report(void **state)
{
    size_t set_aside = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        SCOPED(arena) arena = {0};
        set_aside += grow_both_ways(&(struct dice){seed}, &arena);
    }
    assert_true(set_aside > SEEDS * REPORTS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(condensing_changes_no_fold_and_loses_no_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
