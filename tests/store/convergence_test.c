/* Properties, on recordings of real clusters and on generated events: neither repeats nor the order
 * of arrival change the outcome, and an export with history loses nothing. */
#include "tests/support/events.h"
#include "tests/support/state.h"

#include <glob.h>

static const char *const recordings[] = {"core", "core-2.39", "edge", "train-v1", "train-v2"};

enum { SEEDS = 8, GENERATED_EVENTS = 70 };

/* Whole files, or single events. Each keeps its own order. */
struct parts {
    const char **items;
    size_t count;
};

static void add(struct world *world, struct parts *parts, const char *part)
{
    ARENA_PUSH(&world->arena, parts->items, parts->count) = part;
}

static struct parts recorded_files(struct world *world, const char *recording)
{
    struct parts files = {0};
    glob_t paths;
    assert_int_equal(
        glob(text_of(world, SOURCE_DIR "/tests/fixtures/recordings/%s/*/event_*", recording), 0,
             NULL, &paths),
        0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        add(world, &files, read_file(world, paths.gl_pathv[i]).data);
    globfree(&paths);
    return files;
}

#define PICK(dice, ...) \
    ((const char *[]){__VA_ARGS__})[dice_roll(dice, COUNT(((const char *[]){__VA_ARGS__})))]

/* Few ids, so that records are reported many times and are evidence about each other. */
static const char *generated_event(struct world *world, struct dice *dice, int64_t at)
{
    const size_t which = dice_roll(dice, 3);
    const char *job = text_of(world, "0%zu000000", which + 1),
               *actor = text_of(world, "a%zu", which);
    const char *run = text_of(world, "r%zu", which), *submission = which ? "s" : NULL;
    const int64_t end = dice_roll(dice, 3) ? 0 : at;
    switch (dice_roll(dice, 7)) {
    case 0:
        return event_line(world, node, which ? "0e" : "0f", end ? "DEAD" : "ALIVE", at, 1, end);
    case 1:
        return event_line(world, driver, job, NULL, at, 1, end,
                          .submission = dice_roll(dice, 2) ? submission : NULL);
    case 2:
        return event_line(
            world, submission, "s",
            end ? PICK(dice, "SUCCEEDED", "FAILED") : PICK(dice, "PENDING", "RUNNING"), at, 1, end);
    case 3:
        return event_line(world, actor, actor, end ? "DEAD" : PICK(dice, "ALIVE", "RESTARTING"), at,
                          .job = job, .name = dice_roll(dice, 2) ? "A" : NULL,
                          .more = which == 1 ? "'is_detached': true" : NULL);
    case 4:
        return event_line(world, run, run,
                          end ? PICK(dice, "FINISHED", "ERRORED")
                              : PICK(dice, "SCHEDULING", "RUNNING"),
                          at, 1, end, .job = job, .actor = actor);
    case 5:
        return event_line(
            world, attempt, text_of(world, "t%zu", which), end ? "ERRORED" : "RUNNING", at, 1, end,
            .run = run,
            .more = "'workers': [{'world_rank': 0, 'status': 'ALIVE', 'actor_id': 'oQ=='}]");
    default:
        return event_line(
            world, task, text_of(world, "7%zu%02zu", which, dice_roll(dice, 3)),
            end ? PICK(dice, "FINISHED", "FAILED") : PICK(dice, "PENDING_ARGS_AVAIL", "RUNNING"),
            at, .name = "f", .job = job, .actor = actor, .node = dice_roll(dice, 2) ? "0e" : NULL);
    }
}

/* A poll's rows, which mostly find things as they were. */
static const char *generated_row(struct world *world, struct dice *dice, int64_t at)
{
    const size_t which = dice_roll(dice, 3);
    const int window = dice_roll(dice, 4) ? 1 : FIRST_POLL;
    const char *status = PICK(dice, "RUNNING", "RUNNING", "RUNNING", "RESTARTING", "ERRORED");
    if (dice_roll(dice, 3))
        return row_line(world, "actors", at, window,
                        text_of(world, "'actor_id': 'a%zu', 'state': '%s', 'pid': %zu", which,
                                PICK(dice, "ALIVE", "ALIVE", "ALIVE", "RESTARTING", "DEAD"),
                                dice_roll(dice, 3)));
    return row_line(world, "runs", at, window,
                    text_of(world, "'id': 'r%zu', 'controller_actor_id': 'a%zu', 'status': '%s'",
                            which, which, status));
}

/* Each has a second of its own, since only events within one second depend on their order. */
static struct parts generated_events(struct world *world, struct dice *dice)
{
    struct parts events = {0};
    for (int64_t i = 0; i < GENERATED_EVENTS; i++)
        add(world, &events, generated_event(world, dice, i + 2));
    return events;
}

/* Out of every `share`, all but one are rows. */
static struct parts generated_rows(struct world *world, struct dice *dice, size_t share)
{
    struct parts parts = {0};
    for (int64_t i = 0; i < GENERATED_EVENTS; i++)
        add(world, &parts,
            (dice_roll(dice, share) ? generated_row : generated_event)(world, dice, i + 2));
    return parts;
}

static void settle(struct world *world)
{
    pass_seconds(world, LOST_AFTER);
    pass_seconds(world, GRACE);
}

static void send_in_order(struct world *world, struct parts parts)
{
    SCOPED(buffer) body = {0};
    for (size_t i = 0; i < parts.count; i++)
        buffer_puts(&body, parts.items[i]);
    given(world, buffer_text(&body));
}

/* Shuffled, with repeats, in batches of any size, with time for inference between some. */
static void send_in_disorder(struct world *world, struct parts parts, struct dice *dice)
{
    struct parts all = {0};
    for (size_t i = 0; i < parts.count; i++)
        for (size_t copies = dice_roll(dice, 4) ? 1 : 2; copies; copies--)
            add(world, &all, parts.items[i]);
    dice_shuffle(dice, all.items, all.count);
    for (size_t sent = 0; sent < all.count;) {
        const size_t size = 1 + dice_roll(dice, MIN(all.count - sent, 8));
        send_in_order(world, (struct parts){all.items + sent, size});
        sent += size;
        if (!dice_roll(dice, 3))
            pass_seconds(world, GRACE);
    }
}

static void assert_order_does_not_matter(struct world *world, struct parts parts, struct dice *dice)
{
    struct world *orderly = another_world(world), *disorderly = another_world(world);
    send_in_order(orderly, parts);
    send_in_disorder(disorderly, parts, dice);
    /* The first world to see the clock move may otherwise be a grace ahead of the second. */
    for (int round = 0; round < 2; round++) {
        settle(orderly);
        settle(disorderly);
    }

    assert_same_state(orderly, disorderly);
    assert_counters_are_exact(disorderly);
    close_world(orderly);
    close_world(disorderly);
}

static void assert_export_loses_nothing(struct world *world)
{
    static const char *const formats[] = {"json", "protobuf"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct world *copy = another_world(world);
        const struct bytes export =
            get(world, text_of(world, "/api/v1/export?history=true&format=%s", formats[i]))->body;
        assert_field(request(copy, "POST", "/api/v1/events", export), "errors", "[]");
        assert_same_state(world, copy);

        assert_field(request(copy, "POST", "/api/v1/events", export), "errors", "[]");
        settle(copy);
        assert_same_state(world, copy);
        close_world(copy);
    }
}

static void recorded_files_give_one_state_in_any_order(void **state)
{
    struct world *world = *state;
    struct dice dice = {1};
    for (size_t i = 0; i < COUNT(recordings); i++)
        assert_order_does_not_matter(world, recorded_files(world, recordings[i]), &dice);
}

static void generated_events_give_one_state_in_any_order(void **state)
{
    struct world *world = *state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct dice dice = {seed};
        print_message("seed %d\n", (int)seed);
        assert_order_does_not_matter(world, generated_events(world, &dice), &dice);
    }
}

static void polled_rows_give_one_state_in_any_order(void **state)
{
    struct world *world = *state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct dice dice = {seed};
        print_message("seed %d\n", (int)seed);
        assert_order_does_not_matter(world, generated_rows(world, &dice, seed % 2 ? 2 : 100),
                                     &dice);
    }
}

static void recordings_survive_export_and_import(void **state)
{
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(recordings); i++) {
        struct world *original = another_world(world);
        send_in_order(original, recorded_files(world, recordings[i]));
        settle(original);
        assert_export_loses_nothing(original);
        close_world(original);
    }
}

static void generated_events_survive_export_and_import(void **state)
{
    struct world *world = *state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct dice dice = {seed};
        struct world *original = another_world(world);
        print_message("seed %d\n", (int)seed);
        send_in_order(original, generated_events(world, &dice));
        if (seed % 2)
            assert_status(post(original, "/api/v1/clusters/c1/end", ""), 200);
        settle(original);
        assert_export_loses_nothing(original);
        close_world(original);
    }
}

static void runs_of_the_write_api_survive_export_and_import(void **state)
{
    struct world *world = *state;
    assert_status(
        post(world, "/api/v1/runs?cluster_name=lab",
             "{'id': 'native', 'name': 'n', 'labels': {'a': 'b'}, 'run_settings': {'x': [1]}}"),
        201);
    assert_status(post(world, "/api/v1/runs",
                       "{'id': 'v1', 'run_status': 'STARTED', 'datasets': [{'name': 'd'}], "
                       "'workers': [{'pid': 1}]}"),
                  201);
    assert_status(post(world, "/api/v1/runs",
                       "{'id': 'leased', 'name': '', 'lease_s': 5, 'workers': [{'pid': 2}]}"),
                  201);
    pass_seconds(world, 2);
    assert_status(
        post(world, "/api/v1/runs/native/attempts", "{'id': 't', 'workers': [{'gpu_ids': [3]}]}"),
        201);
    assert_status(post(world, "/api/v1/runs/leased/heartbeat", ""), 200);
    assert_status(patch(world, "/api/v1/runs/v1", "{'run_status': 'RUNNING'}"), 200);
    pass_seconds(world, 2);
    assert_status(post(world, "/api/v1/runs/native/abort", ""), 200);
    assert_status(
        patch(world, "/api/v1/runs/native", "{'labels': {}, 'status_detail': 'corrected'}"), 200);
    settle(world);

    assert_export_loses_nothing(world);
}

static void importing_its_own_export_changes_nothing(void **state)
{
    struct world *world = *state;
    struct world *untouched = another_world(world);
    send_in_order(world, recorded_files(world, "train-v1"));
    send_in_order(untouched, recorded_files(world, "train-v1"));
    settle(world);
    settle(untouched);

    given(world, get(world, "/api/v1/export?history=true")->body.data);
    given(world, get(world, "/api/v1/export")->body.data);

    assert_same_state(world, untouched);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(recorded_files_give_one_state_in_any_order),
        WORLD_TEST(generated_events_give_one_state_in_any_order),
        WORLD_TEST(polled_rows_give_one_state_in_any_order),
        WORLD_TEST(recordings_survive_export_and_import),
        WORLD_TEST(generated_events_survive_export_and_import),
        WORLD_TEST(runs_of_the_write_api_survive_export_and_import),
        WORLD_TEST(importing_its_own_export_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
