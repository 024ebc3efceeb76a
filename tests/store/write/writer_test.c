/* Group commit, and what readers see meanwhile. */
#include "tests/support/events.h"

#include "store/model/kinds.h"

#include <semaphore.h>

/* A write that reports one actor, and then fails if it is to. */
struct trial_write {
    const char *actor;
    enum error_kind failure;
    bool is_unrepeatable;
    int runs;
    struct write write;
    struct arena arena;
    sem_t done;
};

static bool apply(void *context, struct txn *txn, struct error *err)
{
    struct trial_write *trial = context;
    trial->runs++;
    if (trial->actor) {
        const struct report report =
            report_new(&actor_kind, "c1", trial->actor, time_at(1), &trial->arena);
        if (!txn_report(txn, &report, err))
            return false;
    }
    return !trial->failure || error_set(err, trial->failure, "as planned");
}

static void note_done(void *context)
{
    sem_post(&((struct trial_write *)context)->done);
}

/* Keeps the writer busy inside a transaction, so that writes gather behind it. */
struct gate {
    struct write write;
    sem_t reached, opened;
};

static bool wait_at_gate(void *context, struct txn *txn, struct error *err)
{
    struct gate *gate = context;
    sem_post(&gate->reached);
    return sem_wait(&gate->opened) == 0;
}

static void ignore(void *context)
{
}

static void commit_together(struct world *world, struct trial_write *trials, size_t count)
{
    struct gate gate = {{wait_at_gate, ignore, &gate}};
    sem_init(&gate.reached, 0, 0);
    sem_init(&gate.opened, 0, 0);
    store_submit(world->api.store, &gate.write);
    sem_wait(&gate.reached);
    for (struct trial_write *trial = trials; trial < trials + count; trial++) {
        sem_init(&trial->done, 0, 0);
        trial->write =
            (struct write){apply, note_done, trial, .is_unrepeatable = trial->is_unrepeatable};
        store_submit(world->api.store, &trial->write);
    }
    const struct reply *meanwhile = get(world, "/api/v1/actors");
    sem_post(&gate.opened);
    for (size_t i = 0; i < count; i++) {
        sem_wait(&trials[i].done);
        arena_release(&trials[i].arena);
    }
    assert_ids(meanwhile, "");
}

static void a_refusal_does_not_fail_the_writes_beside_it(void **state)
{
    struct world *world = *state;
    struct trial_write trials[] = {{"a1"}, {NULL, ERROR_CONFLICT}, {"a2"}};

    commit_together(world, SLICE(trials));

    assert_int_equal(trials[0].write.error.kind, ERROR_NONE);
    assert_int_equal(trials[1].write.error.kind, ERROR_CONFLICT);
    assert_int_equal(trials[2].write.error.kind, ERROR_NONE);
    assert_ids(get(world, "/api/v1/actors"), "a1 a2");
    assert_status(get(world, "/readyz"), 200);
}

static void a_failure_undoes_its_whole_group_until_a_write_succeeds(void **state)
{
    struct world *world = *state;
    struct trial_write trials[] = {{"a1"}, {"a2", ERROR_SYSTEM}, {"a3"}};

    commit_together(world, SLICE(trials));

    for (size_t i = 0; i < COUNT(trials); i++)
        assert_int_equal(trials[i].write.error.kind, ERROR_SYSTEM);
    assert_field(get(world, "/api/v1/summary/actors"), "total", "0");
    assert_problem(get(world, "/readyz"), 503, "the last write failed: as planned");

    given_actor(world, .id = "a4", .state = "ALIVE", .at = 1);
    assert_ids(get(world, "/api/v1/actors"), "a4");
    assert_status(get(world, "/readyz"), 200);
}

static void on_a_full_disk_each_write_is_tried_alone(void **state)
{
    struct world *world = *state;
    struct trial_write trials[] = {{"a1"}, {"a2", ERROR_FULL}, {"a3"}};

    commit_together(world, SLICE(trials));

    assert_int_equal(trials[0].write.error.kind, ERROR_NONE);
    assert_int_equal(trials[1].write.error.kind, ERROR_FULL);
    assert_int_equal(trials[2].write.error.kind, ERROR_NONE);
    assert_ids(get(world, "/api/v1/actors"), "a1 a3");
}

static void closing_commits_what_was_submitted(void **state)
{
    struct world *world = *state;
    struct trial_write trial = {"a1", .write = {apply, ignore, &trial}};

    store_submit(world->api.store, &trial.write);
    restart_store(world);

    arena_release(&trial.arena);
    assert_ids(get(world, "/api/v1/actors"), "a1");
}

static void a_full_disk_has_a_write_run_again_only_if_it_can_be(void **state)
{
    struct trial_write plain = {"a1", ERROR_FULL}, once = {"a1", ERROR_FULL, true};
    commit_together(*state, &plain, 1);
    commit_together(*state, &once, 1);
    assert_int_equal(plain.runs, 2);
    assert_int_equal(once.runs, 1);
    assert_int_equal(once.write.error.kind, ERROR_FULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_refusal_does_not_fail_the_writes_beside_it),
        WORLD_TEST(a_failure_undoes_its_whole_group_until_a_write_succeeds),
        WORLD_TEST(on_a_full_disk_each_write_is_tried_alone),
        WORLD_TEST(closing_commits_what_was_submitted),
        WORLD_TEST(a_full_disk_has_a_write_run_again_only_if_it_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
