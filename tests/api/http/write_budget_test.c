#include "api/http/write_budget.h"

#include "tests/support/events.h"

static void a_write_that_does_not_fit_leaves_its_room_to_the_others(void **state)
{
    struct write_budget budget = {100};
    size_t first = 0, second = 0;
    struct error err;
    assert_ok(write_budget_claim(&budget, &first, 60, &err), err);
    assert_ok(write_budget_claim(&budget, &second, 40, &err), err);
    assert_false(write_budget_has_room(&budget, 1, &err));

    assert_false(write_budget_claim(&budget, &second, 41, &err));
    assert_int_equal(err.kind, ERROR_BUSY);
    assert_ok(write_budget_claim(&budget, &first, 100, &err), err);

    assert_false(write_budget_claim(&budget, &first, 101, &err));
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_int_equal(budget.size, 0);
}

static void the_write_budget_is_the_sum_of_the_shares_and_within_its_limit(void **state)
{
    struct write_budget budget = {1000};
    struct dice dice = {8};
    size_t shares[5] = {0};
    struct error err;
    for (int step = 0; step < 10000; step++) {
        size_t *share = &shares[dice_roll(&dice, COUNT(shares))], sum = 0;
        if (dice_roll(&dice, 4))
            write_budget_claim(&budget, share, dice_roll(&dice, 1100), &err);
        else
            write_budget_return(&budget, share);
        for (size_t i = 0; i < COUNT(shares); i++)
            sum += shares[i];
        assert_int_equal(budget.size, sum);
        assert_in_range(sum, 0, budget.limit);
    }
}

static void a_full_write_budget_refuses_a_write_and_stores_none_of_it(void **state)
{
    struct world *world = *state;
    struct write_budget budget = {MIB(1), MIB(1) - 1};
    world->api.budget = &budget;
    const struct reply *refusal = post(world, "/api/v1/runs", "{'id':'r','name':'n'}");
    assert_problem(refusal, 503, "--max-queue");
    assert_string_equal(reply_header(refusal, "Retry-After"), "1");
    assert_status(get(world, "/api/v1/runs/r"), 404);

    budget.size = 0;
    assert_status(post(world, "/api/v1/runs", "{'id':'r','name':'n'}"), 201);
    assert_int_equal(budget.size, 0);
}

static void large_bodies_that_arrive_leave_half_for_decoding_and_small_writes(void **state)
{
    struct write_budget budget = {MIB(8)};
    size_t first = 0, second = 0;
    struct error err;
    assert_ok(write_budget_claim_arriving(&budget, &first, MIB(5), &err), err);
    assert_ok(write_budget_claim_arriving(&budget, &second, LARGE_BODY_SIZE, &err), err);
    assert_false(write_budget_claim_arriving(&budget, &second, LARGE_BODY_SIZE + 1, &err));
    assert_int_equal(err.kind, ERROR_BUSY);
    assert_ok(write_budget_claim(&budget, &first, MIB(8), &err), err);
}

static void events_that_decode_to_more_than_the_budget_are_stored_in_parts(void **state)
{
    struct world *world = *state;
    enum { TASKS = 3000 };
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < TASKS; i++)
        buffer_puts(&lines, event_line(world, task, .id = text_of(world, "%04x", i),
                                       .state = "RUNNING", .at = 1));
    buffer_puts(&lines, "bad\n");
    struct write_budget budget = {lines.size * 3 / 2};
    world->api.budget = &budget;

    const struct reply *receipt = post_events(world, buffer_text(&lines));
    assert_field(receipt, "accepted", "3000");
    assert_field(receipt, "errors.*.line", "3001");
    assert_field(receipt, "clusters", "['c1']");
    assert_field(get(world, "/api/v1/summary/tasks"), "total", "3000");
    assert_int_equal(budget.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_does_not_fit_leaves_its_room_to_the_others),
        cmocka_unit_test(the_write_budget_is_the_sum_of_the_shares_and_within_its_limit),
        WORLD_TEST(a_full_write_budget_refuses_a_write_and_stores_none_of_it),
        cmocka_unit_test(large_bodies_that_arrive_leave_half_for_decoding_and_small_writes),
        WORLD_TEST(events_that_decode_to_more_than_the_budget_are_stored_in_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
