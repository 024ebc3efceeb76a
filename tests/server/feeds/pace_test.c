#include "server/feeds/pace.h"

#include "store/base/macros.h"
#include "store/base/timestamp.h"
#include "tests/support/testing.h"

static void cheap_lists_keep_the_usual_interval(void **state)
{
    const int64_t costs[] = {0, MILLISECOND, 900 * MILLISECOND};
    for (size_t i = 0; i < COUNT(costs); i++)
        assert_int_equal(pace_interval(SLICE(costs), i, 10 * SECOND), 10 * SECOND);
}

static void a_dear_list_gets_what_the_cheap_ones_leave(void **state)
{
    const int64_t costs[] = {100 * MILLISECOND, 4 * SECOND, 100 * MILLISECOND};
    assert_int_equal(pace_interval(SLICE(costs), 0, 10 * SECOND), 10 * SECOND);
    assert_int_equal(pace_interval(SLICE(costs), 1, 10 * SECOND), 50 * SECOND);
}

static void four_times_the_cost_is_twice_the_interval(void **state)
{
    const int64_t costs[] = {SECOND, 0, 4 * SECOND};
    assert_int_equal(pace_interval(SLICE(costs), 0, 10 * SECOND), 30 * SECOND);
    assert_int_equal(pace_interval(SLICE(costs), 2, 10 * SECOND), 60 * SECOND);
}

static void one_slow_answer_does_not_hide_a_list_for_minutes(void **state)
{
    int64_t costs[12] = {4 * SECOND};
    for (size_t i = 1; i < COUNT(costs); i++)
        costs[i] = 40 * MILLISECOND;
    assert_int_equal(pace_interval(SLICE(costs), 0, 3 * SECOND), 84 * SECOND);
}

/* From `least` to about 2^doublings times that, with every order of magnitude as likely. */
static int64_t roll_duration(struct dice *dice, int64_t least, size_t doublings)
{
    const int64_t base = least << dice_roll(dice, doublings);
    return base + (int64_t)dice_roll(dice, (size_t)base);
}

static void polling_takes_a_tenth_at_most_and_is_no_slower_than_that_needs(void **state)
{
    struct dice dice = {1};
    int stretched_cases = 0;
    for (int round = 0; round < 20000; round++) {
        int64_t costs[12];
        const size_t count = 1 + dice_roll(&dice, COUNT(costs));
        const int64_t usual = roll_duration(&dice, 10 * MILLISECOND, 20);
        for (size_t i = 0; i < count; i++)
            costs[i] = dice_roll(&dice, 8) ? roll_duration(&dice, MILLISECOND / 10, 22) : 0;

        double share = 0;
        bool is_stretched = false;
        for (size_t i = 0; i < count; i++) {
            const int64_t interval = pace_interval(costs, count, i, usual);
            assert_true(interval >= usual);
            share += (double)costs[i] / (double)interval;
            is_stretched |= interval > usual;
        }
        assert_true(share < 0.100001);
        assert_true(!is_stretched || share > 0.099999);
        stretched_cases += is_stretched;
    }
    assert_in_range(stretched_cases, 1000, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cheap_lists_keep_the_usual_interval),
        cmocka_unit_test(a_dear_list_gets_what_the_cheap_ones_leave),
        cmocka_unit_test(four_times_the_cost_is_twice_the_interval),
        cmocka_unit_test(one_slow_answer_does_not_hide_a_list_for_minutes),
        cmocka_unit_test(polling_takes_a_tenth_at_most_and_is_no_slower_than_that_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
