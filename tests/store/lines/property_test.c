/* However logs arrive and are read, the lines are those that the ranks said, in that order. */
#include "tests/support/logs.h"

enum { SEEDS = 3, RANKS = 2, EVENTS = 1500, FILES = 3 };

struct truth {
    struct world *world;
    struct dice dice;
    struct buffer unsent[RANKS][FILES];
    const char **said;
    size_t count;
};

static void truth_release(struct truth *truth)
{
    for (size_t i = 0; i < (size_t)RANKS * FILES; i++)
        buffer_release(&truth->unsent[i / FILES][i % FILES]);
}

static const struct {
    const char *json, *bare, *shown;
} phrases[] = {
    {"waiting", "waiting", "waiting"},
    {"a \\\"quoted\\\" C:\\\\dir", "a \"quoted\" C:\\dir", "a \"quoted\" C:\\dir"},
    {"caf\\u00e9 lo\\u001b[1mss", "caf\xc3\xa9 lo\033[1mss", "caf\xc3\xa9 loss"},
    {"--ss is high\\rlo", "--ss is high\rlo", "loss is high"},
    {"Loss 12", "Loss 12", "Loss 12"},
};

static void say_something(struct truth *truth, int64_t second)
{
    struct world *world = truth->world;
    struct buffer *files = truth->unsent[dice_roll(&truth->dice, RANKS)];
    const size_t kind = dice_roll(&truth->dice, 10);
    if (kind < 2) {
        const char *line = text_of(world, "%s own loss", time_text(world, second));
        buffer_printf(&files[1 + kind], "%s\n", line);
        ARENA_PUSH(&world->arena, truth->said, truth->count) = line;
        return;
    }
    SCOPED(buffer) message = {0};
    for (size_t parts = kind == 2 ? 3 : 1; parts--;) {
        const size_t i = dice_roll(&truth->dice, COUNT(phrases));
        buffer_printf(&message, "%s%s", phrases[i].json, parts ? "\\n" : "");
        buffer_printf(&files[1], "%s\n", phrases[i].bare);
        ARENA_PUSH(&world->arena, truth->said, truth->count) = phrases[i].shown;
    }
    buffer_puts(&files[0], logged(world, second, "INFO", buffer_text(&message)));
}

/* As an import would, it finds the text long after it was written. */
static void send_file(struct truth *truth, size_t which)
{
    static const char *const endings[FILES] = {"json", "err", "out"};
    const int rank = (int)(which / FILES);
    struct buffer *text = &truth->unsent[rank][which % FILES];
    given_log(truth->world, text_of(truth->world, "%d.%s", rank, endings[which % FILES]),
              buffer_text(text), .rank = rank);
    text->size = 0;
}

static const char *expected(const struct truth *truth, const char *word, size_t tail)
{
    size_t first = truth->count;
    for (; first && tail; first--)
        tail -= strcasestr(truth->said[first - 1], word) != NULL;
    SCOPED(buffer) all = {0};
    for (size_t i = first; i < truth->count; i++)
        if (strcasestr(truth->said[i], word))
            buffer_printf(&all, "%s|", truth->said[i]);
    return text_of(truth->world, "%s", buffer_text(&all));
}

static void check_reads(struct truth *truth)
{
    static const char *const searches[][2] = {{"", ""},
                                              {"q=LOSS", "loss"},
                                              {"q=ed%22%20c:%5C", "ed\" c:\\"},
                                              {"regex=(?i)x?loss%20is|nothing", "loss is"}};
    for (size_t i = 0; i < COUNT(searches); i++) {
        const size_t limit = 100 + dice_roll(&truth->dice, 400),
                     tail = 1 + dice_roll(&truth->dice, 300);
        const char *paged = text_of(truth->world, "%s&limit=%zu", searches[i][0], limit);
        assert_lines(truth->world, paged, expected(truth, searches[i][1], SIZE_MAX));
        assert_lines(truth->world, text_of(truth->world, "%s&tail=%zu", paged, tail),
                     expected(truth, searches[i][1], tail));
    }
}

static void check_paging_across_a_merge(struct truth *truth)
{
    struct world *world = truth->world;
    const size_t limit = 1 + dice_roll(&truth->dice, 1000);
    const char *next =
        reply_field(get(world, text_of(world, "/api/v1/lines?limit=%zu", limit)), "next");
    pass_seconds(world, 400);
    settle_logs(world);
    SCOPED(buffer) rest = {0};
    for (size_t i = limit; i < truth->count; i++)
        buffer_printf(&rest, "%s%s", i > limit ? " " : "", truth->said[i]);
    assert_field(get(world, text_of(world, "/api/v1/lines?limit=10000&after=%s", next)),
                 "items.*.text", buffer_text(&rest));
}

static void lines_are_what_was_said(void **state)
{
    struct world *world = *state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        SCOPED(truth) truth = {world = another_world(world), {seed}};
        for (int64_t second = 1; second <= EVENTS; second++) {
            say_something(&truth, second);
            if (!dice_roll(&truth.dice, 25))
                send_file(&truth, dice_roll(&truth.dice, (size_t)RANKS * FILES));
            if (seed > 1 && !dice_roll(&truth.dice, 100))
                settle_logs(world);
        }
        for (size_t i = 0; i < (size_t)RANKS * FILES; i++)
            send_file(&truth, i);
        check_reads(&truth);
        check_paging_across_a_merge(&truth);
        assert_string_not_equal(sql_column(world, "SELECT line FROM pairings"), "");
        check_reads(&truth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(lines_are_what_was_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
