/* Lists and summaries of a past moment. */
#include "tests/support/events.h"

enum { SEEDS = 3, EVENTS = 90, EVENTS_PER_COMPARISON = 9 };

static const struct {
    const char *kind;
    const char *(*line)(struct world *world, struct event_spec spec);
    const char *open[3], *ended;
} lives[] = {
    {"actors", actor_line, {"PENDING_CREATION", "ALIVE", "RESTARTING"}, "DEAD"},
    {"nodes", node_line, {"ALIVE", "ALIVE", "ALIVE"}, "DEAD"},
    {"runs", run_line, {"SCHEDULING", "RUNNING", "RESTARTING"}, "ERRORED"},
    {"attempts", attempt_line, {"PENDING", "RUNNING", "RUNNING"}, "FINISHED"},
    {"jobs", submission_line, {"PENDING", "RUNNING", "RUNNING"}, "STOPPED"},
};

struct life {
    int number;
    int64_t start; /* 0 until it has begun */
    size_t stage;
};

/* The next event of one of a kind's few living records. */
static const char *next_event(struct world *world, struct dice *dice, size_t kind,
                              struct life *life, int64_t at)
{
    const bool ends = life->start && !dice_roll(dice, 3);
    life->stage = life->start ? 1 + dice_roll(dice, 2) : 0;
    life->start = life->start ? life->start : at;
    const char *line = lives[kind].line(
        world, (struct event_spec){text_of(world, "%04x", life->number),
                                   ends ? lives[kind].ended : lives[kind].open[life->stage], at,
                                   life->start, ends ? at : 0, .run = "absent"});
    if (ends)
        *life = (struct life){life->number + 2};
    return line;
}

static const char *described(struct world *world, const char *target)
{
    const struct reply *reply = get(world, target);
    assert_status(reply, 200);
    return text_of(world, "%s / %s", reply_field(reply, "items.*.id"),
                   reply_field(reply, "items.*.status"));
}

static void assert_as_in_replay(struct world *whole, struct world *replay, int64_t at)
{
    for (size_t k = 0; k < COUNT(lives); k++) {
        const char *kind = lives[k].kind, *time = time_text(whole, at);
        const char *open = text_of(whole, "status!=%s", lives[k].ended);
        assert_string_equal(
            described(whole, text_of(whole, "/api/v1/%s?sort=status&at=%s", kind, time)),
            described(replay, text_of(whole, "/api/v1/%s?sort=status&%s", kind, open)));
        const char *one = text_of(whole, "/api/v1/%s?sort=id&status=%s", kind, lives[k].open[1]);
        assert_string_equal(described(whole, text_of(whole, "%s&at=%s", one, time)),
                            described(replay, one));
        assert_field(get(whole, text_of(whole, "/api/v1/summary/%s?at=%s", kind, time)),
                     "by_status",
                     reply_field(get(replay, text_of(whole, "/api/v1/summary/%s?%s", kind, open)),
                                 "by_status"));
    }
}

static void a_moment_is_what_a_replay_up_to_it_gives(void **state)
{
    struct world *world = *state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct world *whole = another_world(world), *replay = another_world(world);
        struct dice dice = {seed};
        struct life living[COUNT(lives)][2];
        const char *events[EVENTS], *shuffled[EVENTS];
        int64_t times[EVENTS], at = -1000000;
        for (size_t k = 0; k < COUNT(lives); k++)
            living[k][0] = (struct life){1}, living[k][1] = (struct life){2};
        /* Spans of many magnitudes, since each has a range of the index to itself. */
        for (size_t i = 0; i < EVENTS; i++) {
            const size_t kind = dice_roll(&dice, COUNT(lives));
            times[i] = at += 1 + (int64_t)dice_roll(&dice, (size_t)1 << dice_roll(&dice, 14));
            shuffled[i] = events[i] =
                next_event(world, &dice, kind, &living[kind][dice_roll(&dice, 2)], at);
        }
        dice_shuffle(&dice, shuffled, EVENTS);
        for (size_t i = 0; i < EVENTS; i++)
            given(whole, shuffled[i]);
        for (size_t i = 0; i < EVENTS; i++) {
            given(replay, events[i]);
            if (i % EVENTS_PER_COMPARISON == seed)
                assert_as_in_replay(whole, replay, times[i]);
        }
        close_world(whole);
        close_world(replay);
    }
}

#define AT(world, path, seconds) \
    get(world, text_of(world, "/api/v1/" path "at=%s", time_text(world, seconds)))

static void an_inferred_end_counts_from_its_evidence(void **state)
{
    struct world *world = *state;
    given_node(world, "0e", "ALIVE", 1, 1);
    given_actor(world, "a1", "ALIVE", 10, .node = "0e");
    given_node(world, "0e", "DEAD", 50, 1, 50);
    post(world, "/api/v1/clusters/c1/end", "");
    pass_seconds(world, GRACE);
    assert_field(get(world, "/api/v1/actors/a1"), "status", "DEAD");

    assert_ids(AT(world, "actors?", 9), "");
    assert_field(AT(world, "actors?", 49), "items.0.status", "ALIVE");
    assert_field(AT(world, "actors?", 49), "items.0.inferred", "null");
    assert_field(AT(world, "summary/actors?group_by=node_id&", 49), "total", "1");
    assert_ids(AT(world, "actors?", 51), "");
}

static void a_moment_is_paged_like_any_list(void **state)
{
    struct world *world = *state;
    for (int i = 1; i <= 3; i++) {
        given_actor(world, text_of(world, "a%d", i), "ALIVE", i);
        given_actor(world, text_of(world, "a%d", i), "DEAD", 100);
    }
    const struct reply *first = AT(world, "actors?limit=2&", 50);
    assert_ids(first, "a3 a2");
    assert_ids(get(world, text_of(world, "/api/v1/actors?limit=2&after=%s&at=%s",
                                  reply_field(first, "next"), time_text(world, 50))),
               "a1");
}

static void a_bad_moment_is_refused(void **state)
{
    struct world *world = *state;
    assert_problem(get(world, "/api/v1/runs?at=teatime"), 400, "at: expected");
    assert_problem(get(world, "/api/v1/tasks?at=1h"), 400, "unknown parameter 'at'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_moment_is_what_a_replay_up_to_it_gives),
        WORLD_TEST(an_inferred_end_counts_from_its_evidence),
        WORLD_TEST(a_moment_is_paged_like_any_list),
        WORLD_TEST(a_bad_moment_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
