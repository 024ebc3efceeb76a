/* Paging while writes go on. */
#include "tests/support/events.h"

#include "store/base/text.h"

enum { RUNS = 40 };

/* A report with another start moves its run in the list, one way or the other. */
static void move_run(struct world *world, size_t run, int64_t at, struct dice *dice)
{
    given_run(world, .id = text_of(world, "%zu", run), .state = "RUNNING", .at = at,
              .start = 1 + (int64_t)dice_roll(dice, 20));
}

static void assert_paging_meets_each_run_once(struct world *world, const char *sort)
{
    struct dice dice = {1};
    int64_t at = 100;
    for (size_t run = 0; run < RUNS; run++)
        move_run(world, run, at++, &dice);

    int seen[RUNS] = {0};
    for (const char *token = ""; !text_equal(token, "null");) {
        const struct reply *page =
            get(world, text_of(world, "/api/v1/runs?sort=%s&limit=3&after=%s", sort, token));
        assert_status(page, 200);
        int64_t run;
        for (int i = 0; i < 3; i++)
            if (text_to_int(reply_field(page, text_of(world, "items.%d.id", i)), &run) &&
                run < RUNS)
                seen[run]++;
        token = reply_field(page, "next");
        for (int i = 0; i < 4; i++)
            move_run(world, dice_roll(&dice, RUNS + 10), at++, &dice);
    }
    for (size_t run = 0; run < RUNS; run++)
        assert_int_equal(seen[run], 1);
}

static void paging_newest_first_meets_each_record_once_while_writes_move_them(void **state)
{
    struct world *world = *state;
    assert_paging_meets_each_run_once(world, "-start_time");
}

static void paging_oldest_first_meets_each_record_once_while_writes_move_them(void **state)
{
    struct world *world = *state;
    assert_paging_meets_each_run_once(world, "start_time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(paging_newest_first_meets_each_record_once_while_writes_move_them),
        WORLD_TEST(paging_oldest_first_meets_each_record_once_while_writes_move_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
