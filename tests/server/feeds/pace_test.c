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

static void a_dear_list_is_not_starved_by_many_cheap_ones(void **state)
{
    int64_t costs[12] = {4 * SECOND};
    for (size_t i = 1; i < COUNT(costs); i++)
        costs[i] = 40 * MILLISECOND;
    assert_int_equal(pace_interval(SLICE(costs), 0, 3 * SECOND), 84 * SECOND);
}

static void failures_double_an_interval_up_to_a_minute_and_never_shorten_it(void **state)
{
    const int64_t intervals_s[] = {10, 20, 40, 60, 60, 60};
    for (int failures = 0; failures < (int)COUNT(intervals_s); failures++)
        assert_int_equal(pace_back_off(10 * SECOND, failures), intervals_s[failures] * SECOND);
    assert_int_equal(pace_back_off(SECOND, 1000), 16 * SECOND);
    assert_int_equal(pace_back_off(5 * MINUTE, 3), 5 * MINUTE);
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

/* A poller of one list, which asks the moment that it is due. */
struct asker {
    int64_t usual, now;
    struct pace pace;
};

/* Gives the pause after an answer that took `cost`. */
static int64_t ask(struct asker *asker, int64_t cost)
{
    const int64_t asked = asker->now, interval = pace_interval(&cost, 1, 0, asker->usual);
    asker->now = pace_due(&asker->pace, asked, asked + cost, interval, asker->usual);
    return asker->now - asked - cost;
}

static void one_stall_hides_a_list_for_a_minute_at_most(void **state)
{
    struct asker asker = {10 * SECOND};
    assert_int_equal(ask(&asker, 0), 10 * SECOND);
    assert_int_equal(ask(&asker, 4 * SECOND), 36 * SECOND);
    assert_int_equal(ask(&asker, 49 * SECOND), MINUTE);
    assert_int_equal(ask(&asker, 0), 10 * SECOND);
}

static void so_does_a_stall_in_the_first_answer_however_short_the_usual_interval(void **state)
{
    struct asker asker = {10 * MILLISECOND};
    assert_int_equal(ask(&asker, 8 * SECOND), MINUTE);
    assert_int_equal(ask(&asker, 0), 10 * MILLISECOND);
}

static void a_list_that_stays_slow_doubles_its_pause_up_to_its_pace(void **state)
{
    struct asker asker = {10 * SECOND};
    const int64_t pauses_s[] = {60, 120, 240, 441, 441, 441};
    for (size_t i = 0; i < COUNT(pauses_s); i++)
        assert_int_equal(ask(&asker, 49 * SECOND), pauses_s[i] * SECOND);
}

static void a_stall_is_forgotten_once_it_is_paid_for(void **state)
{
    for (int64_t next_stall_s = 480; next_stall_s <= 490; next_stall_s += 10) {
        struct asker asker = {SECOND};
        ask(&asker, 49 * SECOND);
        while (asker.now < next_stall_s * SECOND)
            ask(&asker, 0);
        assert_int_equal(ask(&asker, 49 * SECOND), next_stall_s < 490 ? 2 * MINUTE : MINUTE);
    }
}

static void a_long_usual_interval_is_never_cut(void **state)
{
    struct asker asker = {5 * MINUTE};
    assert_int_equal(ask(&asker, 0), 5 * MINUTE);
    assert_int_equal(ask(&asker, 49 * SECOND), 5 * MINUTE);
}

static void however_slow_answers_come_they_borrow_a_bounded_time(void **state)
{
    /* Five cuts reach the longest pause that a cost below 2^7 s can call for. */
    const int64_t most_borrowed = 5 * (128 * SECOND);
    struct dice dice = {2};
    int cases_that_borrowed = 0;
    for (int round = 0; round < 500; round++) {
        struct asker asker = {roll_duration(&dice, 10 * MILLISECOND, 14)};
        const size_t rarity = 1 + dice_roll(&dice, 100);
        int64_t taken = 0;
        bool has_borrowed = false;
        for (int i = 0; i < 2000; i++) {
            const int64_t cost = dice_roll(&dice, rarity) ? 0 : roll_duration(&dice, SECOND, 7);
            ask(&asker, cost);
            taken += cost;
            assert_true(taken - asker.now / 10 < most_borrowed);
            has_borrowed |= taken - asker.now / 10 > SECOND;
        }
        cases_that_borrowed += has_borrowed;
    }
    assert_in_range(cases_that_borrowed, 100, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cheap_lists_keep_the_usual_interval),
        cmocka_unit_test(a_dear_list_gets_what_the_cheap_ones_leave),
        cmocka_unit_test(four_times_the_cost_is_twice_the_interval),
        cmocka_unit_test(a_dear_list_is_not_starved_by_many_cheap_ones),
        cmocka_unit_test(failures_double_an_interval_up_to_a_minute_and_never_shorten_it),
        cmocka_unit_test(polling_takes_a_tenth_at_most_and_is_no_slower_than_that_needs),
        cmocka_unit_test(one_stall_hides_a_list_for_a_minute_at_most),
        cmocka_unit_test(so_does_a_stall_in_the_first_answer_however_short_the_usual_interval),
        cmocka_unit_test(a_list_that_stays_slow_doubles_its_pause_up_to_its_pace),
        cmocka_unit_test(a_stall_is_forgotten_once_it_is_paid_for),
        cmocka_unit_test(a_long_usual_interval_is_never_cut),
        cmocka_unit_test(however_slow_answers_come_they_borrow_a_bounded_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
