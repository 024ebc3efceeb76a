/* Bounds, shortlists and abridged indexes make queries cheap, and must change no answer. */
#include "tests/support/events.h"

#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/model/live.h"
#include "store/query/query.h"

enum { RUNS = 60, LATEST = 200 };

/* Some are open, some have no start, and some end before they start. */
static void given_runs_of_all_shapes(struct world *world, struct dice *dice)
{
    static const char *const states[] = {"FINISHED", "ERRORED", "FINISHED", "RUNNING"};
    SCOPED(buffer) lines = {0};
    for (size_t i = 0; i < RUNS; i++) {
        const size_t outcome = dice_roll(dice, COUNT(states));
        const bool is_open = outcome == COUNT(states) - 1;
        const int64_t at = 10 + (int64_t)dice_roll(dice, LATEST) / (is_open ? 4 : 1);
        const struct event_spec run = {
            text_of(world, "r%zu", i),
            states[outcome],
            at + (is_open ? LATEST / 2 : 0),
            .start = dice_roll(dice, 5) ? at + (is_open ? LATEST / 2 : 0) : 0,
            .end = is_open || !dice_roll(dice, 8) ? 0 : at - 5 + (int64_t)dice_roll(dice, 30),
            .cluster = text_of(world, "c%zu", dice_roll(dice, 3)),
            .run = text_of(world, "r%zu", i),
            .more = "'resources': [{'resources': {'GPU': 1}}]"};
        buffer_puts(&lines, run_line(world, run));
        buffer_puts(&lines, attempt_line(world, run));
    }
    given(world, buffer_text(&lines));
}

/* Every match, read a few at a time. */
static struct page select_all(struct world *world, struct query query)
{
    SCOPED(snapshot) snapshot = {0};
    struct error err;
    struct page all = {0}, page;
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    query.limit = 7;
    do {
        assert_ok(select_page(snapshot.db, &query, &page, &world->arena, &err), err);
        for (size_t i = 0; i < page.count; i++)
            ARENA_PUSH(&world->arena, all.records, all.count) = page.records[i];
    } while ((query.after = page.next));
    return all;
}

static bool was_alive_since(const struct record *run, int64_t time)
{
    return run->phase == PHASE_OPEN ||
           value_or(run->values[FIELD_END_TIME], value_int(run->sort_time)).integer >= time;
}

static void bounds_leave_out_no_match(void **state)
{
    struct world *world = *state;
    given_runs_of_all_shapes(world, &(struct dice){1});
    const struct page all = select_all(world, (struct query){&run_kind});
    assert_int_equal(all.count, RUNS);
    for (int64_t second = 0; second < LATEST + 40; second += 3) {
        const struct order order = {FIELD_START_TIME, .descending = second % 2};
        const struct value time = value_int(time_at(second));
        struct query alive = {&run_kind, .since = time, .order = order};
        struct query started = {&run_kind, .order = order};
        query_add(&started, (struct filter){FIELD_START_TIME, NULL, IS_AT_LEAST, &time, 1},
                  &world->arena);
        query_where(&started, FIELD_STATUS, value_text("FINISHED"), &world->arena);
        query_where(&started, FIELD_CLUSTER, value_text("c1"), &world->arena);

        size_t alive_count = 0, started_count = 0;
        for (const struct record *run = all.records; run < all.records + all.count; run++) {
            alive_count += was_alive_since(run, time.integer);
            started_count += run->values[FIELD_START_TIME].integer >= time.integer &&
                             text_equal(record_text(run, FIELD_STATUS), "FINISHED") &&
                             text_equal(record_cluster(run), "c1");
        }
        assert_int_equal(select_all(world, alive).count, alive_count);
        assert_int_equal(select_all(world, started).count, started_count);
    }
}

static void pages_of_several_statuses_or_clusters_leave_out_no_match(void **state)
{
    struct world *world = *state;
    const struct value statuses[] = {value_text("ERRORED"), value_text("FINISHED")};
    const struct value clusters[] = {value_text("c0"), value_text("c2")};
    const struct filter filters[] = {{FIELD_STATUS, NULL, IS_ANY_OF, SLICE(statuses)},
                                     {FIELD_CLUSTER, NULL, IS_ANY_OF, SLICE(clusters)}};
    given_runs_of_all_shapes(world, &(struct dice){4});
    for (size_t i = 0; i < 2 * COUNT(filters); i++) {
        struct filter filter = filters[i / 2];
        const struct order order = {FIELD_START_TIME, .descending = i % 2};
        const struct page all = select_all(world, (struct query){&run_kind, .order = order});
        const struct page some =
            select_all(world, (struct query){&run_kind, NULL, &filter, 1, .order = order});
        size_t found = 0;
        for (const struct record *run = all.records; run < all.records + all.count; run++) {
            const struct value value = run->values[filter.field];
            if (!value_equal(value, filter.values[0]) && !value_equal(value, filter.values[1]))
                continue;
            assert_true(found < some.count);
            assert_string_equal(record_id(&some.records[found++]), record_id(run));
        }
        assert_in_range(found, 20, RUNS);
        assert_int_equal(some.count, found);
    }
}

static void assert_sorted_by(struct world *world, struct order order)
{
    const int64_t now = time_at(LATEST);
    const struct page all =
        select_all(world, (struct query){&run_kind, .now = now, .order = order});
    assert_int_equal(all.count, RUNS);
    for (size_t i = 1; i < all.count; i++) {
        const struct value a = record_value(&all.records[i - 1], order.field, now, &world->arena);
        const struct value b = record_value(&all.records[i], order.field, now, &world->arena);
        if (value_equal(a, b))
            assert_true(strcmp(record_id(&all.records[i - 1]), record_id(&all.records[i])) < 0);
        else if (value_is_set(b))
            assert_true(value_is_set(a) && (a.real > b.real) == order.descending);
    }
}

static void open_and_ended_runs_are_sorted_together(void **state)
{
    struct world *world = *state;
    given_runs_of_all_shapes(world, &(struct dice){2});
    for (int descending = 0; descending < 2; descending++) {
        assert_sorted_by(world, (struct order){FIELD_DURATION, descending});
        assert_sorted_by(world, (struct order){RUN_GPU_HOURS, descending});
    }
}

static void a_whole_list_has_the_order_of_its_pages(void **state)
{
    struct world *world = *state;
    given_runs_of_all_shapes(world, &(struct dice){3});
    for (field_id i = 0; i < run_kind.field_count; i++) {
        const struct query query = {&run_kind, "c1", .now = time_at(LATEST), .order.field = i};
        if (!field_is_comparable(&run_kind.fields[i]))
            continue;
        const struct page paged = select_all(world, query);
        SCOPED(snapshot) snapshot = {0};
        struct page whole;
        struct error err;
        assert_ok(snapshot_take(&snapshot, world->api.store, &err) &&
                      select_page(snapshot.db, &query, &whole, &world->arena, &err),
                  err);
        assert_in_range(whole.count, 10, RUNS);
        assert_int_equal(whole.count, paged.count);
        for (size_t k = 0; k < whole.count; k++)
            assert_string_equal(record_id(&whole.records[k]), record_id(&paged.records[k]));
    }
}

static void nodes_whose_ids_start_alike_are_told_apart(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1, .node = "0011223344");
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 2, .node = "0011223355");
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 3);
    assert_ids(get(world, "/api/v1/actors?node_id=0011223344"), "a1");
    assert_ids(get(world, "/api/v1/actors?node_id=00112233"), "");
    assert_ids(get(world, "/api/v1/actors?node_id!=0011223344"), "a3 a2");
    assert_ids(get(world, "/api/v1/actors?node_id=0011223355,"), "a3 a2");
}

static void rays_filter_finds_every_spelling_of_a_class(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1, .name = "Loader");
    given_actor(world, .id = "a2", .state = "ALIVE", .at = 2, .name = "LOADER");
    given_actor(world, .id = "a3", .state = "ALIVE", .at = 3, .name = "Loaders");
    assert_field(get(world, "/api/v0/actors?filter_keys=class_name&filter_predicates=%3D"
                            "&filter_values=loader"),
                 "data.result.result.*.actor_id", "a1 a2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(bounds_leave_out_no_match),
        WORLD_TEST(pages_of_several_statuses_or_clusters_leave_out_no_match),
        WORLD_TEST(open_and_ended_runs_are_sorted_together),
        WORLD_TEST(a_whole_list_has_the_order_of_its_pages),
        WORLD_TEST(nodes_whose_ids_start_alike_are_told_apart),
        WORLD_TEST(rays_filter_finds_every_spelling_of_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
