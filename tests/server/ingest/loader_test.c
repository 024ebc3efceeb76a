#include "server/ingest/loader.h"

#include "store/model/kinds.h"
#include "tests/support/state.h"

enum { BATCHES = 40 };

/* Each has an actor of its own, and moves the first actor's pid on. */
static void load(struct world *world, bool is_bulk)
{
    struct loader *loader = loader_new(world->api.store, is_bulk);
    struct error err;
    for (int i = 0; i < BATCHES; i++) {
        struct batch batch = {0};
        const char *ids[] = {arena_printf(&batch.arena, "%02x", i), "00"};
        for (size_t k = 0; k < COUNT(ids); k++) {
            struct report report = report_new(&actor_kind, "c1", ids[k], time_at(i), &batch.arena);
            report.values[ACTOR_PID] = value_int(1000 + i);
            batch_add(&batch, report);
        }
        assert_ok(loader_add(loader, &batch, &err), err);
        assert_int_equal(batch.count, 0);
    }
    assert_ok(loader_flush(loader, &(int64_t){0}, &err), err);
    assert_field(get(world, "/api/v1/summary/actors"), "total", "40");
    loader_free(loader);
}

static void a_bulk_load_stores_what_single_commits_do(void **state)
{
    struct world *bulk = *state, *single = another_world(bulk);
    load(bulk, true);
    load(single, false);
    assert_field(get(bulk, "/api/v1/actors/00"), "pid", "1039");
    assert_same_state(bulk, single);
    assert_counters_are_exact(bulk);
}

static int64_t commits_of(struct world *world)
{
    struct store_figures figures;
    store_read_figures(world->api.store, &figures);
    return figures.writes.commit_times.count;
}

static void a_bulk_load_commits_seldom(void **state)
{
    struct world *world = *state;
    const int64_t before = commits_of(world);
    load(world, true);
    const int64_t after = commits_of(world);
    load(world, false);
    assert_in_range(after - before, 1, BATCHES / 2);
    assert_in_range(commits_of(world) - after, BATCHES, 2 * BATCHES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_bulk_load_stores_what_single_commits_do),
        WORLD_TEST(a_bulk_load_commits_seldom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
