#include "store/query/walk.h"

#include "store/model/kinds.h"
#include "tests/support/events.h"

static void given_actors(struct world *world, const char *cluster, int count)
{
    SCOPED(buffer) lines = {0};
    for (int i = count; i > 0; i--)
        buffer_puts(&lines, event_line(world, actor, text_of(world, "%04x", i), "ALIVE", 1,
                                       .cluster = cluster));
    given(world, buffer_text(&lines));
}

/* Each in a snapshot of its own. */
static struct page next_page(struct world *world, struct walk *walk)
{
    SCOPED(snapshot) snapshot = {0};
    struct page page = {0};
    struct error err;
    assert_ok(snapshot_take(&snapshot, world->api.store, &err) &&
                  walk_next(snapshot.db, walk, &page, &world->arena, &err),
              err);
    return page;
}

static void a_walk_meets_each_match_once_and_in_order_whatever_its_limits(void **state)
{
    enum { ACTORS = 600 };
    static const struct query limits[] = {
        {0}, {.limit = 1}, {.limit = 512}, {.limit = 513}, {.limit = 40, .byte_limit = 1}};
    struct world *world = *state;
    given_actors(world, "c1", ACTORS);
    given_actors(world, "c2", 3);
    for (size_t i = 0; i < COUNT(limits); i++) {
        SCOPED(walk) walk = {limits[i], true};
        walk.query.kind = &actor_kind;
        walk.query.cluster = "c1";
        unsigned met = 0;
        while (!walk_is_done(&walk)) {
            const struct page page = next_page(world, &walk);
            for (size_t k = 0; k < page.count; k++)
                assert_string_equal(record_id(&page.records[k]), text_of(world, "%04x", ++met));
        }
        assert_int_equal(met, limits[i].limit ? limits[i].limit : ACTORS);
    }
}

static void a_record_that_took_the_place_of_a_deleted_one_is_not_met(void **state)
{
    struct world *world = *state;
    SCOPED(walk) walk = {{&actor_kind, "c1"}, .spans_snapshots = true};
    given_actors(world, "c1", 520);
    assert_int_equal(next_page(world, &walk).count, 512);

    assert_status(post(world, "/api/v1/clusters/c1/end", ""), 200);
    assert_status(request(world, "DELETE", "/api/v1/clusters/c1"), 200);
    given_actors(world, "c2", 20);

    assert_string_equal(sql_column(world, "SELECT min(serial) FROM actors"), "1");
    assert_int_equal(next_page(world, &walk).count, 0);
    assert_true(walk_is_done(&walk));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_walk_meets_each_match_once_and_in_order_whatever_its_limits),
        WORLD_TEST(a_record_that_took_the_place_of_a_deleted_one_is_not_met),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
