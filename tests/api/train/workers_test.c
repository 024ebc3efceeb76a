/* An attempt whose ranks register themselves, one request each. */
#include "tests/support/state.h"

#define ATTEMPT "/api/v1/attempts/a"

enum { ALWAYS_LISTED = 256 };

static void given_an_attempt_with(struct world *world, int ranks)
{
    assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);
    const char *body =
        text_of(world, "{'id': 'a', 'workers': [%s{}]}", repeated(world, "{},", (size_t)ranks - 1));
    const struct reply *reply = post(world, "/api/v1/runs/r/attempts", body);
    assert_field(reply, text_of(world, "workers.%d.status", ranks - 1), "ALIVE");
    assert_field(reply, "has_more_workers", "(missing)");
}

static const struct reply *register_rank(struct world *world, int rank)
{
    return patch(world, ATTEMPT,
                 text_of(world, "{'status': 'RUNNING', 'workers': [{'world_rank': %d, 'pid': %d}]}",
                         rank, 1000 + rank));
}

static size_t workers_in(const struct reply *reply)
{
    return json_array_size(json_object_get(reply->json, "workers"));
}

static void a_rank_that_registers_leaves_the_others_alone(void **state)
{
    static const char others[] = "SELECT history FROM workers WHERE world_rank < 3 ORDER BY id";
    struct world *world = *state;
    given_an_attempt_with(world, 3);
    const char *before = sql_column(world, others);
    pass_seconds(world, 1);

    assert_field(register_rank(world, 3), "workers.*.pid", "null null null 1003");

    assert_string_equal(sql_column(world, others), before);
}

static void a_large_attempt_answers_with_the_ranks_that_were_named(void **state)
{
    struct world *world = *state;
    given_an_attempt_with(world, ALWAYS_LISTED - 1);
    assert_int_equal(workers_in(register_rank(world, ALWAYS_LISTED - 1)), ALWAYS_LISTED);

    const struct reply *reply = register_rank(world, ALWAYS_LISTED);

    assert_field(reply, "workers.*.world_rank", "256");
    assert_field(reply, "has_more_workers", "true");
    assert_int_equal(workers_in(get(world, ATTEMPT)), ALWAYS_LISTED + 1);
    assert_int_equal(workers_in(patch(world, ATTEMPT, "{'status_detail': 'x'}")),
                     ALWAYS_LISTED + 1);
}

static void a_body_may_name_more_ranks_than_one_query_does(void **state)
{
    struct world *world = *state;
    given_an_attempt_with(world, 700);
    const char *body =
        text_of(world, "{'workers': [%s{'pid': 7}]}", repeated(world, "{'pid': 7},", 599));
    assert_int_equal(workers_in(patch(world, ATTEMPT, body)), 600);
    assert_string_equal(sql_column(world, "SELECT count(*) FROM workers WHERE pid = 7"), "600");
}

static void the_attempts_start_and_end_reach_every_rank(void **state)
{
    struct world *world = *state;
    given_an_attempt_with(world, 2);
    assert_status(register_rank(world, 2), 200);

    const struct reply *reply =
        patch(world, ATTEMPT, text_of(world, "{'start_time': '%s'}", time_text(world, 5)));
    assert_time(reply, "workers.0.start_time", 5);
    assert_time(reply, "workers.2.start_time", 5);
    reply = patch(world, ATTEMPT, "{'status': 'ERRORED', 'workers': [{'world_rank': 1}]}");
    assert_field(reply, "workers.*.status", "DEAD DEAD DEAD");
    assert_field(reply, "workers.*.inferred", "null null null");
}

static void its_history_is_exported_in_proportion_and_loses_nothing(void **state)
{
    enum { RANKS = 100 };
    struct world *world = *state, *copy = another_world(world);
    const char *resources = repeated(world, "{'accelerator_type:H100': 1, 'GPU': 1},", 1000);
    given_an_attempt_with(world, 1);
    assert_status(patch(world, ATTEMPT, text_of(world, "{'resources': [%s{}]}", resources)), 200);
    for (int rank = 1; rank < RANKS; rank++) {
        pass_seconds(world, rank % 2);
        assert_status(register_rank(world, rank), 200);
    }

    const struct bytes export = get(world, "/api/v1/export?history=true")->body;

    assert_in_range(export.size, 1, RANKS * KIB(1) + 4 * strlen(resources));
    assert_field(request(copy, "POST", "/api/v1/events", export), "errors", "[]");
    assert_same_state(world, copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_rank_that_registers_leaves_the_others_alone),
        WORLD_TEST(a_large_attempt_answers_with_the_ranks_that_were_named),
        WORLD_TEST(a_body_may_name_more_ranks_than_one_query_does),
        WORLD_TEST(the_attempts_start_and_end_reach_every_rank),
        WORLD_TEST(its_history_is_exported_in_proportion_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
