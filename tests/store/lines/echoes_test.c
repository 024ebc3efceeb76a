/* What Ray writes to two of a rank's files shows once. */
#include "store/lines/follow.h"
#include "store/model/kinds.h"
#include "tests/support/logs.h"

#define MARKERS ":job_id:01000000\n:actor_name:RayTrainWorker\n"

static void log_messages(struct world *world, int64_t seconds, const char *words)
{
    for (const char *word = words; *word; word++)
        given_log(world, "0.json", logged(world, seconds++, "INFO", text_of(world, "%c", *word)));
}

static void an_imported_segfault_comes_last_at_its_time(void **state)
{
    struct world *world = *state;
    const char *id = given_log(
        world, "0.err",
        MARKERS
        "start\na\nwarning\nb\nb\n*** SIGSEGV received at time=1800000020 on cpu 0 ***\nStack\n");
    log_messages(world, 10, "abb");
    given_log(world, "0.out", MARKERS "connected\n");
    given_log(world, "sys.json", logged(world, 10, "INFO", "a"), .source = "train_system");
    given_log(world, "1.json", logged(world, 21, "ERROR", "peer closed"), .rank = 1);

    assert_lines(world, "limit=2",
                 "connected|start|a|warning|b|b|*** SIGSEGV received at time=1800000020 on cpu 0 "
                 "***|Stack|peer closed|");
    assert_time(get(world, "/api/v1/lines?world_rank=0&tail=1"), "items.0.time", 20);
    assert_lines(world, "regex=%5Eb", "b|b|");
    assert_lines(world, "q=warning&context=1", "a|warning|b|");
    assert_string_equal(lines_field(world, text_of(world, "log_id=%s", id), "line"),
                        "3|4|5|6|7|8|9|");
}

static void what_a_segfault_states_outweighs_the_time_of_its_file(void **state)
{
    struct world *world = *state;
    log_messages(world, 10, "ab");
    given_log(world, "0.err", "a\nb\n");
    given_log(world, "0.err",
              "dying\n*** SIGSEGV received at time=1800000020 on cpu 0 ***\nStack\n");
    given_log(world, "0.err", "much later\n", NOW + 5);
    const int64_t seconds[] = {10, 11, 11, 20, 20, NOW + 5};
    for (size_t i = 0; i < COUNT(seconds); i++)
        assert_time(get(world, "/api/v1/lines"), text_of(world, "items.%zu.time", i), seconds[i]);
}

static void a_line_of_its_own_shows_though_a_message_says_the_same(void **state)
{
    struct world *world = *state;
    log_messages(world, 10, "abc");
    given_log(world, "0.err", "a\nc\nx\nb\nc\na\n");
    given_log(world, "0.json", "{\"levelname\": \"INFO\", \"mess");
    assert_lines(world, "", "a|c|x|b|c|a|");
}

static void pairing_survives_lost_swapped_and_prefixed_echoes(void **state)
{
    struct world *world = *state;
    log_messages(world, 10, "abcdefghijklmn");
    given_log(world, "0.err", "a\nc\ne\nd\nk\nl\nINFO worker.py:1 -- m\nn\nend\n");
    assert_lines(world, "", "a|b|c|d|e|f|g|h|i|j|k|l|m|n|end|");
}

static void the_end_of_a_long_pair_is_read_without_its_start(void **state)
{
    struct world *world = *state;
    given_log(world, "0.err", text_of(world, "own\n%s", repeated(world, "a\n", 600)));
    given_log(world, "0.json", repeated(world, logged(world, 1, "INFO", "a"), 600));
    log_messages(world, 10, "b");
    given_log(world, "0.err", "b\n");
    settle_logs(world);
    log_messages(world, 11, "c");
    given_log(world, "0.err", "c\nsegfault\n");
    assert_lines(world, "regex=%5E[^a]", "own|b|c|segfault|");

    sql_write(world, "UPDATE chunks SET data = ?1 WHERE position = 0", value_bytes("damaged", 7));
    assert_lines(world, "tail=1", "segfault|");
    assert_status(request(world, "DELETE", "/api/v1/clusters/c"), 200);
    assert_string_equal(sql_column(world, "SELECT owner FROM pairings"), "");
}

static const char *followed(struct world *world, struct line_follower *follower)
{
    SCOPED(buffer) all = {0};
    do {
        SCOPED(snapshot) snapshot = {0};
        struct line_page page = {0};
        struct error err;
        assert_ok(snapshot_take(&snapshot, world->api.store, &err) &&
                      lines_follow(snapshot.db, follower, &page, &world->arena, &err),
                  err);
        for (size_t i = 0; i < page.count; i++)
            buffer_printf(&all, "%s|", page.lines[i].text.text);
    } while (follower->is_in_round);
    return text_of(world, "%s", buffer_text(&all));
}

static void following_shows_a_line_once_whichever_file_is_first(void **state)
{
    struct world *world = *state;
    SCOPED(line_follower) follower = {{{&log_kind}, .limit = 1}};
    assert_string_equal(followed(world, &follower), "");
    given_log(world, "0.err", MARKERS "a\nb\n", 12);
    assert_string_equal(followed(world, &follower), "a|b|");
    log_messages(world, 10, "a");
    assert_string_equal(followed(world, &follower), "");
    log_messages(world, 11, "bbc");
    assert_string_equal(followed(world, &follower), "b|c|");
    given_log(world, "0.err", "b\nc\nsegfault\nunfin", 20);
    assert_string_equal(followed(world, &follower), "segfault|");
    given_log(world, "0.err", "ished\n", 21);
    given_log(world, "1.out", "from a slow node\n", 1, 1);
    assert_string_equal(followed(world, &follower), "from a slow node|unfinished|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_imported_segfault_comes_last_at_its_time),
        WORLD_TEST(what_a_segfault_states_outweighs_the_time_of_its_file),
        WORLD_TEST(a_line_of_its_own_shows_though_a_message_says_the_same),
        WORLD_TEST(pairing_survives_lost_swapped_and_prefixed_echoes),
        WORLD_TEST(the_end_of_a_long_pair_is_read_without_its_start),
        WORLD_TEST(following_shows_a_line_once_whichever_file_is_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
