#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/timestamp.h"

static int64_t parsed(const char *text)
{
    int64_t time;
    return time_parse(text, &time) ? time : -1;
}

static int64_t parsed_duration(const char *text)
{
    int64_t duration;
    return duration_parse(text, &duration) ? duration : -1;
}

static void a_time_is_written_with_nine_fraction_digits(void **state)
{

    SCOPED(buffer) text = {0};
    time_put(&text, 1800000000 * SECOND + 5);
    assert_string_equal(buffer_text(&text), "2027-01-15T08:00:00.000000005Z");
}

static void any_time_reads_back(void **state)
{

    struct dice dice = {1};
    for (int i = 0; i < 5000; i++) {
        const int64_t time = (int64_t)(dice_bits(&dice) % TIME_MAX);
        SCOPED(buffer) text = {0};
        time_put(&text, time);
        assert_int_equal(parsed(buffer_text(&text)), time);
    }
}

static void every_spelling_of_rfc_3339_is_read(void **state)
{

    static const char *const same[] = {
        "2027-01-15T08:00:00Z",      "2027-01-15t08:00:00z",      "2027-01-15 08:00:00.0000000009Z",
        "2027-01-15T09:30:00+01:30", "2027-01-15T09:30:00 01:30", "2027-01-14T23:00:00-09:00"};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_int_equal(parsed(same[i]), 1800000000 * SECOND);
    assert_int_equal(parsed("1970-01-02"), DAY);
    assert_int_equal(parsed("1970-01-01T00:00:00.25Z"), 250 * MILLISECOND);
    assert_int_equal(parsed("2028-02-29") + DAY, parsed("2028-03-01"));
}

static void what_is_not_a_time_in_range_is_refused(void **state)
{

    static const char *const texts[] = {"",
                                        "2027",
                                        "2027-1-5",
                                        "2027-02-29",
                                        "2027-00-10",
                                        "2027-13-01",
                                        "2027-01-00",
                                        "2027-01-15T08:00:00",
                                        "2027-01-15T24:00:00Z",
                                        "2027-01-15T08:00:00.Z",
                                        "2027-01-15T08:00:00Zx",
                                        "1969-12-31",
                                        "2200-01-01",
                                        "9999-12-31"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_int_equal(parsed(texts[i]), -1);
}

static void a_duration_has_a_unit_unless_it_is_zero(void **state)
{

    assert_int_equal(parsed_duration("0"), 0);
    assert_int_equal(parsed_duration("250ms"), 250 * MILLISECOND);
    assert_int_equal(parsed_duration("30s"), 30 * SECOND);
    assert_int_equal(parsed_duration("10m"), 10 * MINUTE);
    assert_int_equal(parsed_duration("1.5h"), 90 * MINUTE);
    assert_int_equal(parsed_duration("90d"), 90 * DAY);

    static const char *const texts[] = {"",     "30",   "s",      "-1s",  " 1s", "1 s",
                                        "1e3s", "0x1s", "1.2.3s", "infs", "1w",  "99999999d"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_int_equal(parsed_duration(texts[i]), -1);
}

static void a_count_of_units_cannot_overflow(void **state)
{

    int64_t time;
    assert_false(time_from_units(INT64_MAX, MILLISECOND, &time));
    assert_false(time_from_units(-1, 1, &time));
    assert_true(time_from_units(3, MILLISECOND, &time));
    assert_int_equal(time, 3000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_written_with_nine_fraction_digits),
        cmocka_unit_test(any_time_reads_back),
        cmocka_unit_test(every_spelling_of_rfc_3339_is_read),
        cmocka_unit_test(what_is_not_a_time_in_range_is_refused),
        cmocka_unit_test(a_duration_has_a_unit_unless_it_is_zero),
        cmocka_unit_test(a_count_of_units_cannot_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
