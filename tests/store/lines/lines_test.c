/* GET /lines: choosing, paging and searching. */
#include "store/lines/collapse.h"
#include "store/lines/matcher.h"
#include "store/model/kinds.h"
#include "tests/support/logs.h"

#define LINES "/api/v1/lines?"

static const char *two_ranks(struct world *world)
{
    given_log(world, "1.out", "b1\n", 2, 1);
    given_log(world, "1.out", "ERROR b2\nb3\n", 4, 1);
    given_log(world, "0.out", "a1\n", 1);
    return given_log(world, "0.out", "a2\nWARNING: a3\na4", 3);
}

static void ranks_merge_in_the_order_of_time(void **state)
{
    struct world *world = *state;
    const char *id = two_ranks(world);
    assert_lines(world, "run_id=r", "a1|b1|a2|WARNING: a3|a4|ERROR b2|b3|");
    assert_lines(world, "run_id=r&limit=1", "a1|b1|a2|WARNING: a3|a4|ERROR b2|b3|");
    assert_field(
        get(world, LINES "from_line=3&limit=1"), "items.0",
        text_of(world,
                "{'log_id':'%s','cluster':'c','line':3,'part':0,'time':'%s','level':'WARNING',"
                "'text':'WARNING: a3','run_id':'r','attempt_id':null,'world_rank':0}",
                id, time_text(world, 3)));
}

static void lines_are_chosen_by_log_level_time_and_number(void **state)
{
    struct world *world = *state;
    const char *id = two_ranks(world);
    assert_lines(world, "world_rank=1", "b1|ERROR b2|b3|");
    assert_lines(world, "run_id=other", "");
    assert_lines(world, "cluster=other", "");
    assert_lines(world, text_of(world, "log_id=%s&from_line=2", id), "a2|WARNING: a3|a4|");
    assert_lines(world, "level=warning", "WARNING: a3|");
    assert_lines(world, "level.gte=warning", "WARNING: a3|ERROR b2|");
    assert_lines(world, "level=error,&world_rank=1", "b1|ERROR b2|b3|");
    assert_lines(world,
                 text_of(world, "since=%s&until=%s", time_text(world, 2), time_text(world, 3)),
                 "b1|a2|WARNING: a3|a4|");
    assert_lines(world, "tail=3", "a4|ERROR b2|b3|");
    assert_lines(world, "tail=3&limit=2", "a4|ERROR b2|b3|");
    assert_lines(world, "tail=2&q=A", "WARNING: a3|a4|");
    assert_lines(world, "tail=0", "");
}

static void a_message_of_several_lines_gives_an_item_for_each(void **state)
{
    struct world *world = *state;
    given_log(world, "0.json", logged(world, 1, "ERROR", "one\\n\\ntwo\\n"));
    given_log(world, "0.json", logged(world, 2, "INFO", "three"));
    assert_lines(world, "limit=1", "one||two|three|");
    assert_string_equal(lines_field(world, "", "line"), "1|1|1|2|");
    assert_string_equal(lines_field(world, "", "part"), "0|1|2|0|");
    assert_lines(world, "regex=%5Etwo$", "two|");
    assert_lines(world, "q=train.py", "");
}

static void times_come_from_the_lines_and_never_run_backwards(void **state)
{
    struct world *world = *state;
    given_log(world, "0.out",
              "first\n2027-01-15 08:00:10,000 INFO a\nmore\n2027-01-15 08:00:05,000 INFO b\n", 100);
    given_log(world, "0.out", "2031-01-01 00:00:00 is data\n", 200);
    given_log(world, "0.out", "2027-01-15 00:05:00 in California\n", 301);
    given_log(world, "0.out", "2027-01-15 08:00:20,000 late\n", 400);
    const int64_t seconds[] = {10, 10, 10, 10, 200, 301, 301};
    for (int merged = 0; merged < 2; merged++) {
        for (size_t i = 0; i < COUNT(seconds); i++)
            assert_time(get(world, LINES), text_of(world, "items.%zu.time", i), seconds[i]);
        settle_logs(world);
    }
    assert_string_equal(sql_column(world, "SELECT count(*) FROM chunks"), "1");
}

static void a_gap_does_not_delay_the_lines_after_it(void **state)
{
    struct world *world = *state;
    given_log(world, "0.json", logged(world, 5, "INFO", "a"), .lost = 10);
    given_log(world, "0.json", logged(world, 7, "INFO", "b"), .lost = 20);
    assert_lines(world, "limit=1",
                 "[runledger: 10 bytes dropped]|a|[runledger: 20 bytes dropped]|b|");
    assert_time(get(world, LINES), "items.1.time", 5);
    assert_time(get(world, LINES), "items.3.time", 7);
}

static void context_stays_with_its_match_and_never_repeats(void **state)
{
    struct world *world = *state;
    given_log(world, "0.out", "1\n2\nhit\n4\n5\n6\nhit\nhit\n9\n10\n11\n", 1);
    given_log(world, "1.out", "a\nb\nc\nhit\n", 1, 1);
    assert_lines(world, "q=HIT&context=2", "1|2|hit|4|5|6|hit|hit|9|10|b|c|hit|");
    assert_lines(world, "q=HIT&context=2&limit=1", "1|2|hit|4|5|6|hit|hit|9|10|b|c|hit|");
    assert_string_equal(lines_field(world, "q=hit&context=1&tail=1", "match"), "false|true|");
}

static void text_names_ranks_and_cannot_steer_a_terminal(void **state)
{
    struct world *world = *state;
    given_log(world, "0.out", "\033]0;title\a\033[2Jred\tbell\a \xe2\x80\xae\xc2\x9b\n", 1);
    given_log(world, "1.out", "b\nc\n", 2, 1);
    assert_string_equal(get(world, LINES "format=text&world_rank=0")->body.data,
                        "red\tbell\\x07 \\u202e\\x9b\n");
    assert_string_equal(get(world, LINES "format=text&tail=2&limit=1")->body.data, "[rank1]: b\n");
}

static void text_has_all_the_pages(void **state)
{
    struct world *world = *state;
    const char *text = repeated(world, "x\n", 25000);
    given_log(world, "0.out", text);
    assert_int_equal(get(world, LINES "format=text")->body.size, strlen(text));
    assert_int_equal(get(world, LINES "format=text&tail=20001")->body.size, 2 * 20001);
}

static void a_search_that_runs_out_of_time_goes_on_where_it_stopped(void **state)
{
    struct world *world = *state;
    for (int i = 1; i <= 9; i++)
        given_log(world, text_of(world, "%d.out", i % 2), text_of(world, "hit %d\nmiss\n", i), i,
                  i % 2);
    struct error err;
    struct line_query query = {{&log_kind}, .limit = 100, .patience = 1};
    assert_ok(matcher_new(&query.matcher, "hit", false, &err), err);
    for (; query.tail <= 4; query.tail += 4) {
        SCOPED(buffer) found = {0};
        int pages = 0;
        do {
            SCOPED(snapshot) snapshot = {0};
            struct line_page page = {0};
            assert_ok(snapshot_take(&snapshot, world->api.store, &err) &&
                          lines_select(snapshot.db, &query, &page, &world->arena, &err),
                      err);
            for (size_t i = 0; i < page.count; i++)
                buffer_puts(&found, page.lines[i].text.text + strlen("hit "));
            query.after = page.next;
            assert_in_range(++pages, 1, 100);
        } while (query.after);
        assert_string_equal(buffer_text(&found), query.tail ? "6789" : "123456789");
        assert_true(pages > 1);
    }
    matcher_free(query.matcher);
}

static void a_search_unpacks_only_what_its_filter_allows(void **state)
{
    struct world *world = *state;
    SCOPED(buffer) text = {0};
    for (int i = 0; i < 5000; i++)
        buffer_printf(&text, "step %d loss %d\n", i, i * 7919 % 1000);
    given_log(world, "0.out", buffer_text(&text));
    sql_write(world, "UPDATE chunks SET data = ?1", value_bytes("damaged", 7));
    given_log(world, "0.out", "ERROR Xid 79: fallen off the bus\n");
    assert_lines(world, "q=FALLEN", "ERROR Xid 79: fallen off the bus|");
    assert_lines(world, "regex=Xid%20%5Cd%2B|NCCL", "ERROR Xid 79: fallen off the bus|");
    assert_lines(world, "level=error", "ERROR Xid 79: fallen off the bus|");
    assert_lines(world, "from_line=5001", "ERROR Xid 79: fallen off the bus|");
    assert_problem(get(world, LINES "q=loss"), 500, "is damaged from line 1");
}

static void an_import_that_starts_whole_hours_before_its_file_keeps_its_times(void **state)
{
    struct world *world = *state;
    given_log(world, "0.out", "2027-01-15 08:00:00 a\n2027-01-15 08:01:00 b\n", 3600);
    assert_time(get(world, LINES), "items.1.time", 60);
}

static void a_pattern_that_explodes_is_refused(void **state)
{
    struct world *world = *state;
    given_log(world, "0.out", text_of(world, "%s!\n", repeated(world, "a", 60)));
    assert_problem(get(world, LINES "regex=%5E(a%2B)%2B$"), 400, "regex: it takes too much work");
    assert_problem(get(world, LINES "regex=%5E(a%2B)%2B$&format=text"), 400, "too much work");
}

static void bad_parameters_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"regex=a(", "regex: missing closing parenthesis, at byte 2"},
        {"regex=a&q=b", "regex: not together with q"},
        {"tail=-1", "tail: expected a whole number"},
        {"from_line=0", "from_line: expected a whole number from 1"},
        {"limit=10001", "limit: expected a whole number from 1 to 10000"},
        {"context=101", "context: expected"},
        {"context=1&collapse=true", "context: not together with collapse"},
        {"level=loud", "level: expected DEBUG"},
        {"format=csv", "format: expected json or text"},
        {"after=AAAA", "after: expected the `next` token"},
        {"task_id=xyz", "task_id: expected an id in hex"},
        {"rank=1", "unknown parameter 'rank'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_problem(get(*state, text_of((struct world *)*state, LINES "%s", cases[i][0])), 400,
                       cases[i][1]);
}

static void collapsing_leaves_the_rank_that_differs(void **state)
{
    struct world *world = *state;
    for (int rank = 0; rank < 4; rank++)
        given_log(
            world, text_of(world, "%d.out", rank),
            text_of(world,
                    "at 10:00:0%d,5 pid=700%d\nstep 1 shard %d\nstep 2 shard %d\nwait\nwait\n%s",
                    3 - rank, rank, rank, rank, rank == 2 ? "Xid 79\n" : "done\n"),
            1 + rank, rank);
    given_log(world, "driver.out", "wait\n", 9, -1);
    assert_string_equal(lines_field(world, "collapse=true&limit=2", "ranks"),
                        "[0,1,2,3]|[0,1,2,3]|[0,1,2,3]|[0,1,2,3]|[0,1,2,3]|[0,1,3]|[2]|[]|");
    assert_string_equal(get(world, LINES "collapse=true&format=text&tail=3")->body.data,
                        "[rank0-1,3]: done\n[rank2]: Xid 79\nwait\n");
}

static bool write_report(void *report, struct txn *txn, struct error *err)
{
    return txn_report(txn, report, err);
}

static void given_task_output(struct world *world, const char *task, int attempt, int start,
                              int end)
{
    struct report report = report_new(&task_kind, "c", NULL, time_at(1), &world->arena);
    report.values[TASK_TASK_ID] = value_text(task);
    report.values[TASK_ATTEMPT_NUMBER] = value_int(attempt);
    report.values[TASK_WORKER_ID] = value_text(text_of(world, "%056x", 0));
    report.values[TASK_STDOUT_START] = value_int(start);
    report.values[TASK_STDOUT_END] = end ? value_int(end) : value_null();
    task_identify(&report, &world->arena);
    struct error err;
    assert_ok(store_write(world->api.store, write_report, &report, &err), err);
}

static void a_task_has_the_lines_between_its_offsets_in_the_source(void **state)
{
    struct world *world = *state;
    const char *masked = "PASSWORD=a-long-secret-that-is-masked-0123456789\n";
    const int at = (int)strlen(masked);
    given_log(world, "0.out", text_of(world, "%s:task_name:f\na1\nb1\n", masked), 1);
    given_log(world, "0.out", "a2\na3\nc1\n", 2);
    given_log(world, "1.out", repeated(world, "other\n", 20), 1, 1);
    given_task_output(world, "aa", 0, at, at + 16);
    given_task_output(world, "aa", 1, at + 19, at + 25);
    given_task_output(world, "bb", 0, at + 16, at + 22);
    given_task_output(world, "cc", 0, at + 25, 0);
    assert_lines(world, "task_id=aa&limit=1", "a1|a2|a3|");
    assert_lines(world, "task_id=aa,bb", "a1|b1|a2|a3|");
    assert_lines(world, "task_id=CC", "c1|");
    assert_lines(world, "task_id=aa&cluster=other", "");
    assert_lines(world, "task_id=dd", "");
}

static void a_window_of_collapsed_lines_ends_between_groups(void **state)
{
    const struct line_log ranks[] = {{"c", .world_rank = value_int(0)},
                                     {"c", .world_rank = value_int(1)}};
    const char *said = "aabbccdedefg", *by = "010101001100";
    struct line lines[12];
    for (size_t i = 0; i < COUNT(lines); i++)
        lines[i] =
            (struct line){&ranks[by[i] - '0'],
                          .text = value_text(text_of((struct world *)*state, "%c", said[i]))};
    assert_int_equal(collapse_find_cut(lines, COUNT(lines), 1), 6);
    assert_int_equal(collapse_find_cut(lines, COUNT(lines), -1), 8);
}

static void collapsed_pages_go_on_through_several_windows(void **state)
{
    enum { RANKS = 16, STEPS = 45, LINES_PER_STEP = 200 };
    struct world *world = *state;
    SCOPED(buffer) text = {0};
    for (int step = 0; step < STEPS; step++)
        buffer_printf(&text, "2027-01-15 08:00:%02d\n%s", step,
                      repeated(world, "x\n", LINES_PER_STEP - 1));
    for (int rank = 0; rank < RANKS; rank++)
        given_log(world, text_of(world, "%d.out", rank), buffer_text(&text), .rank = rank);
    assert_string_equal(lines_field(world, "collapse=true&limit=5000", "ranks"),
                        repeated(world, "[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]|",
                                 (size_t)STEPS * LINES_PER_STEP));
}

static void following_ends_at_its_limit(void **state)
{
    struct world *world = *state;
    two_ranks(world);
    assert_field(get(world, LINES "follow=true&tail=3&limit=3"), "*.text",
                 "WARNING: a3 ERROR b2 b3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(ranks_merge_in_the_order_of_time),
        WORLD_TEST(lines_are_chosen_by_log_level_time_and_number),
        WORLD_TEST(a_message_of_several_lines_gives_an_item_for_each),
        WORLD_TEST(times_come_from_the_lines_and_never_run_backwards),
        WORLD_TEST(a_gap_does_not_delay_the_lines_after_it),
        WORLD_TEST(context_stays_with_its_match_and_never_repeats),
        WORLD_TEST(text_names_ranks_and_cannot_steer_a_terminal),
        WORLD_TEST(text_has_all_the_pages),
        WORLD_TEST(a_search_that_runs_out_of_time_goes_on_where_it_stopped),
        WORLD_TEST(a_search_unpacks_only_what_its_filter_allows),
        WORLD_TEST(an_import_that_starts_whole_hours_before_its_file_keeps_its_times),
        WORLD_TEST(a_pattern_that_explodes_is_refused),
        WORLD_TEST(bad_parameters_are_named),
        WORLD_TEST(collapsing_leaves_the_rank_that_differs),
        WORLD_TEST(a_task_has_the_lines_between_its_offsets_in_the_source),
        WORLD_TEST(a_window_of_collapsed_lines_ends_between_groups),
        WORLD_TEST(collapsed_pages_go_on_through_several_windows),
        WORLD_TEST(following_ends_at_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
