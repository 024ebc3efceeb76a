/* One line of a log: its text, time and level, and what a search may skip. */
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/logs/line.h"
#include "store/model/logs/line_filter.h"
#include "store/model/logs/regex_words.h"
#include "store/model/logs/stamp.h"
#include "tests/support/testing.h"

#define JSON(message) "{\"levelname\": \"INFO\", \"message\": \"" message "\"}"

static void a_line_shows_as_a_terminal_would_leave_it(void **state)
{
    static const char *const cases[][2] = {
        {"plain\ttext", "plain\ttext"},
        {"\033[1;31mred\033[0m\033(B", "red"},
        {"10%|#  |\r100%|###|\r", "100%|###|"},
        {"\xe2\x96\x88\xe2\x96\x88 long\rab", "ab long"},
        {"long line\rab\033[K", "ab"},
        {"long line\033[2K\rab", "ab"},
        {"abc\b\bX", "aXc"},
        {"\033]8;;http://a\033\\link\033]8;;\a", "link"},
        {"\033]unfinished", "unfinished"},
        {"bad \xff\033[", "bad " REPLACEMENT_CHARACTER},
        {JSON("a\\\"b\\\\n\\tc\\nd\\/"), "a\"b\\n\tc\nd/"},
        {JSON("\\ud83d\\ude00 \\ud83d \\u0000"),
         "\xf0\x9f\x98\x80 " REPLACEMENT_CHARACTER " " REPLACEMENT_CHARACTER},
        {JSON("from Windows") "\r", "from Windows"},
        {JSON("failed\", \"exc_text\": \"Error: x"), "failed\nError: x"},
        {JSON("says \\\"exc_text\\\": \\\"x"), "says \"exc_text\": \"x"},
        {"{\"message\": \"the user's own\"}", "{\"message\": \"the user's own\"}"},
    };
    SCOPED(shown_line) shown = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(line_show(&shown, cases[i][0], strlen(cases[i][0])));
        assert_string_equal(shown.text.data, cases[i][1]);
    }
    assert_true(line_show(&shown, "a\0b", 3));
    assert_string_equal(shown.text.data, "a" REPLACEMENT_CHARACTER "b");
    assert_false(line_show(&shown, ":task_name:f", strlen(":task_name:f")));
}

static void a_line_has_the_time_and_level_that_it_plainly_states(void **state)
{
    static const struct {
        const char *line, *time;
        enum level level;
    } cases[] = {
        {"2026-12-27 11:23:36,824\tINFO job_manager.py:587 -- x", "2026-12-27T11:23:36.824Z",
         LEVEL_INFO},
        {"[2026-12-27 11:24:33,060 E 2353 2599] logging.cc:474", "2026-12-27T11:24:33.06Z",
         LEVEL_ERROR},
        {"2024-02-29T01:00:00+02:00 - trainer - WARNING - x", "2024-02-28T23:00:00Z",
         LEVEL_WARNING},
        {"[2026-01-01 00:00:00,5] [WARN] x", "2026-01-01T00:00:00.5Z", LEVEL_WARNING},
        {"2026-01-01 00:00:00 there is no ERROR", "2026-01-01T00:00:00Z"},
        {"\033[36m(Worker pid=2)\033[0m [W1227 11:24:05.5 socket.cpp:207]",
         "2026-12-27T11:24:05.5Z", LEVEL_WARNING},
        {"[rank12]:[E0102 03:04:05.0 nccl.cpp:1]", "2027-01-02T03:04:05Z", LEVEL_ERROR},
        {"*** SIGSEGV received at time=1798370673 on cpu 0 ***", "2026-12-27T11:24:33Z",
         LEVEL_ERROR},
        {"{\"timestamp_ns\":1798370673000000001,\"message\":\"\",\"levelname\":\"CRITICAL\"}",
         "2026-12-27T11:24:33.000000001Z", LEVEL_CRITICAL},
        {"[rank0]: Traceback (most recent call last):", NULL, LEVEL_ERROR},
        {"ERROR:root:x", NULL, LEVEL_ERROR},
        {"ERRORS: 0"},
        {"INFO_LEVEL=3"},
        {"I 2 am no level"},
        {"2026-13-01 00:00:00"},
        {"2028-01-01 00:00:00 is yet to come"},
    };
    int64_t found;
    assert_true(time_parse("2027-01-15", &found));
    for (size_t i = 0; i < COUNT(cases); i++) {
        int64_t time = 0;
        assert_true(!cases[i].time || time_parse(cases[i].time, &time));
        const struct line_stamp stamp = stamp_read(cases[i].line, strlen(cases[i].line), found);
        if (stamp.time != time || stamp.level != cases[i].level)
            fail_msg("%s", cases[i].line);
    }
}

static void a_pattern_needs_only_the_words_that_it_cannot_do_without(void **state)
{
    static const char *const cases[][2] = {
        {"loss \\d+\\.5", "loss \n\n.5|"},
        {"colou?r|grey*", "colo\nr|gre\n|"},
        {"ab{0,2}c", "a\nc|"},
        {"a(b|c)?[]|)]d", "a\n\nd|"},
        {"(?i)^nccl", "\n\nnccl|"},
        {"a|", "a||"},
        {"(?x) a b", ""},
        {"\\x41bc", ""},
        {"\\Qa|b\\E", ""},
        {"a(*ACCEPT)bcd", ""},
        {"[[:alpha:]|]abc", ""},
        {"ab(?#x)?", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SCOPED(arena) arena = {0};
        SCOPED(buffer) all = {0};
        const struct branches branches = regex_words(cases[i][0], &arena);
        for (size_t j = 0; j < branches.count; j++)
            buffer_printf(&all, "%s|", branches.items[j]);
        assert_string_equal(buffer_text(&all), cases[i][1]);
    }
}

static void a_filter_allows_all_that_is_shown_and_little_else(void **state)
{
    static const char *const pieces[] = {
        "ab",  "Cd", "e",  "7",       " ",         "\\n",      "\\\\", "\\u0066", "\\/", "\\r",
        "\\b", "\r", "\b", "\033[1m", "\\u001b[K", "\xc3\xa9", "\xff", "\\\"",    "\\q"};
    struct dice dice = {1};
    SCOPED(shown_line) shown = {0};
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
        SCOPED(arena) arena = {0};
        SCOPED(buffer) line = {0};
        for (size_t count = dice_roll(&dice, 12); count--;)
            buffer_puts(&line, pieces[dice_roll(&dice, dice_roll(&dice, 2) ? 5 : COUNT(pieces))]);
        const char *text =
            round % 2 ? arena_printf(&arena, JSON("%s"), buffer_text(&line)) : buffer_text(&line);
        const struct value filter =
            line_filter_make(text, strlen(text), 0, 64 + dice_roll(&dice, 900), &arena);
        assert_true(line_show(&shown, text, strlen(text)));
        for (char *at = shown.text.data; *at; at++)
            *at = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
        assert_true(line_filter_may_hold(filter, shown.text.data));
        refused += !line_filter_may_hold(filter, "segfault");
    }
    assert_in_range(refused, 1990, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_shows_as_a_terminal_would_leave_it),
        cmocka_unit_test(a_line_has_the_time_and_level_that_it_plainly_states),
        cmocka_unit_test(a_pattern_needs_only_the_words_that_it_cannot_do_without),
        cmocka_unit_test(a_filter_allows_all_that_is_shown_and_little_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
