#include "server/wrapper/backlog.h"

#include "tests/support/testing.h"

static void add(struct backlog *backlog, int64_t rank, const char *text)
{
    backlog_add(backlog, rank, STREAM_STDOUT, text, strlen(text));
}

static void assert_takes(struct backlog *backlog, size_t most, int64_t rank, const char *text)
{
    SCOPED(buffer) taken = {0};
    const struct outgoing_log *log = backlog_take(backlog, most, &taken);
    assert_int_equal(log ? log->rank : -2, rank);
    assert_string_equal(buffer_text(&taken), text);
}

static void logs_take_turns(void **state)
{
    SCOPED(backlog) backlog = {0};
    backlog_init(&backlog, 100);
    add(&backlog, 0, "abc");
    add(&backlog, 1, "x");
    add(&backlog, 0, "de");
    assert_takes(&backlog, 4, 0, "abcd");
    assert_takes(&backlog, 4, 1, "x");
    assert_takes(&backlog, 4, 0, "e");
    assert_takes(&backlog, 4, -2, "");
}

static void the_fullest_log_loses_its_oldest_lines_and_says_so(void **state)
{
    SCOPED(backlog) backlog = {0};
    backlog_init(&backlog, 20);
    add(&backlog, 0, "on");
    assert_takes(&backlog, 100, 0, "on");
    add(&backlog, 1, "quiet\n");
    add(&backlog, 0, "e\ntwo\nthree\nfour\n");
    assert_takes(&backlog, 100, 1, "quiet\n");
    assert_takes(&backlog, 100, 0, "\n[runledger: 6 bytes dropped]\nthree\nfour\n");
}

static void each_byte_is_taken_or_counted_and_few_wait(void **state)
{
    enum { LIMIT = 4000 };
    static const char text[] = "a line\nand a longer one, which has no end";
    struct dice dice = {2};
    SCOPED(backlog) backlog = {0};
    backlog_init(&backlog, LIMIT);
    size_t held = 0;
    for (int round = 0; round < 20000; round++) {
        const size_t start = dice_roll(&dice, sizeof text), size = sizeof text - 1 - start;
        backlog_add(&backlog, (int64_t)dice_roll(&dice, 5), round % 2, text + start, size);
        held += size;
        SCOPED(buffer) taken = {0};
        if (!dice_roll(&dice, 10) && backlog_take(&backlog, 50, &taken)) {
            const char *note = strstr(buffer_text(&taken), "]\n");
            held -= note ? strlen(note + 2) : taken.size;
        }
        const struct backlog_count count = backlog_count(&backlog);
        assert_int_equal(count.bytes + (size_t)count.dropped, held);
        assert_in_range(count.bytes, 0, LIMIT);
    }
    assert_true(backlog_count(&backlog).dropped > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logs_take_turns),
        cmocka_unit_test(the_fullest_log_loses_its_oldest_lines_and_says_so),
        cmocka_unit_test(each_byte_is_taken_or_counted_and_few_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
