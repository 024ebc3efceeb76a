/* Any span of a log's source reads as just that text, however the log was cut into chunks. */
#include "store/chunks/log_span.h"

#include "store/model/kinds.h"
#include "store/query/query.h"
#include "tests/support/events.h"

static const char *append(struct world *world, const char *text, size_t size)
{
    const struct bytes body = {text, size};
    return reply_field(request(world, "POST", "/api/v1/runs/r/lines", body), "id");
}

static void start(struct world *world, struct log_span *span, const char *id, size_t from,
                  size_t to, int64_t tail)
{
    SCOPED(snapshot) snapshot = {0};
    struct record log;
    struct error err;
    assert_ok(snapshot_take(&snapshot, world->api.store, &err) &&
                  select_one(snapshot.db, &log_kind, NULL, id, &log, &world->arena, &err),
              err);
    assert_ok(log_span_start(snapshot.db, span, &log, (int64_t)from, (int64_t)to, tail, &err), err);
}

static const char *rest_of(struct world *world, struct log_span *span)
{
    SCOPED(snapshot) snapshot = {0};
    SCOPED(buffer) text = {0};
    struct error err;
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    while (!log_span_is_done(span))
        assert_ok(log_span_step(snapshot.db, span, &text, &err), err);
    return text_of(world, "%s", buffer_text(&text));
}

static int run_setup(void **state)
{
    world_setup(state);
    assert_status(post(*state, "/api/v1/runs", "{'id': 'r'}"), 201);
    return 0;
}

static void any_span_and_tail_reads_as_its_text_and_can_be_followed(void **state)
{
    struct world *world = *state;
    struct dice dice = {1};
    struct log_span span, followed;
    char text[400];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = "abcde\n"[dice_roll(&dice, 6)];
    const char *id = append(world, text, 0);
    start(world, &followed, id, 0, 0, 10);
    for (size_t sent = 0, size; sent < sizeof text; sent += size) {
        size = 1 + dice_roll(&dice, MIN(sizeof text - sent, 30));
        append(world, text + sent, size);
        followed.to += (int64_t)size;
        assert_string_equal(rest_of(world, &followed),
                            arena_copy(&world->arena, text + sent, size));
    }
    for (int round = 0; round < 200; round++) {
        const size_t to = round % 4 ? dice_roll(&dice, sizeof text) : sizeof text;
        const size_t from = dice_roll(&dice, to + 1);
        const int64_t tail = 1 + (int64_t)dice_roll(&dice, 30);
        size_t first = to;
        for (int64_t lines = 0; first > from && lines < tail;)
            lines += --first > from && text[first - 1] == '\n';
        start(world, &span, id, from, to, tail);
        assert_string_equal(rest_of(world, &span),
                            arena_copy(&world->arena, text + first, to - first));
    }
}

static void offsets_count_what_masking_took_out(void **state)
{
    struct world *world = *state;
    static const char text[] = "PASSWORD=a-very-long-and-secret-word\nmine\nnext\n";
    const size_t from = (size_t)(strstr(text, "mine") - text);
    struct log_span span;
    start(world, &span, append(world, text, strlen(text)), from, from + strlen("mine\n"), 10);
    assert_string_equal(rest_of(world, &span), "mine\n");
}

#define RUN_TEST(test) cmocka_unit_test_setup_teardown(test, run_setup, world_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN_TEST(any_span_and_tail_reads_as_its_text_and_can_be_followed),
        RUN_TEST(offsets_count_what_masking_took_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
