/* Who is woken, and who is left asleep. */
#include "server/http/long_poll.h"

#include "store/base/timestamp.h"
#include "tests/support/testing.h"

#include <semaphore.h>
#include <time.h>

struct sleeper {
    struct job job;
    struct wait wait;
    struct waiter waiter;
    sem_t woken;
};

struct fixture {
    struct pool *pool; /* of one thread, so jobs run in the order they were woken */
    struct long_poll *polls;
    struct sleeper sleeper, clock;
};

static struct change_mask news_of(const struct kind *kind, const char *id)
{
    SCOPED(arena) arena = {0};
    const struct record record = record_new(kind, "c", id, &arena);
    struct change_mask changed = {0};
    change_mask_add_record(&changed, &record);
    return changed;
}

static void tell(struct fixture *fixture, const struct kind *kind, const char *id)
{
    const struct change_mask changed = news_of(kind, id);
    long_poll_tell(fixture->polls, &changed);
}

static void note_woken(void *sleeper)
{
    sem_post(&((struct sleeper *)sleeper)->woken);
}

static bool enter(struct fixture *fixture, struct sleeper *sleeper, int64_t duration, uint64_t seen)
{
    sleeper->job = (struct job){note_woken, sleeper};
    sleeper->wait = (struct wait){time_monotonic() + duration, news_of(&run_kind, "mine")};
    sleeper->waiter = (struct waiter){&sleeper->job, &sleeper->wait, seen};
    return long_poll_enter(fixture->polls, &sleeper->waiter);
}

static bool wakes(struct sleeper *sleeper)
{
    return sem_timedwait(&sleeper->woken, &(struct timespec){time(NULL) + 30}) == 0;
}

static void pass_a_round(struct fixture *fixture)
{
    assert_true(enter(fixture, &fixture->clock, MILLISECOND, long_poll_count(fixture->polls)));
    assert_true(wakes(&fixture->clock));
}

static void only_its_own_news_wakes_a_waiter(void **state)
{
    struct fixture *fixture = *state;
    assert_true(enter(fixture, &fixture->sleeper, DAY, 0));
    tell(fixture, &run_kind, "another");
    pass_a_round(fixture);
    tell(fixture, &job_kind, "mine");
    pass_a_round(fixture);
    pass_a_round(fixture);
    assert_int_not_equal(sem_trywait(&fixture->sleeper.woken), 0);
    tell(fixture, &run_kind, "mine");
    assert_true(wakes(&fixture->sleeper));
}

static void news_that_came_while_it_looked_is_not_lost(void **state)
{
    struct fixture *fixture = *state;
    for (int rounds = 0; rounds < 3; rounds++) {
        const uint64_t seen = long_poll_count(fixture->polls);
        tell(fixture, &run_kind, "mine");
        for (int i = 0; i < rounds; i++)
            pass_a_round(fixture);
        assert_true(enter(fixture, &fixture->sleeper, DAY, seen));
        assert_true(wakes(&fixture->sleeper));
    }
}

static void closing_wakes_everyone_and_admits_nobody(void **state)
{
    struct fixture *fixture = *state;
    assert_true(enter(fixture, &fixture->sleeper, DAY, 0));
    long_poll_close(fixture->polls);
    assert_true(wakes(&fixture->sleeper));
    assert_false(enter(fixture, &fixture->sleeper, DAY, 0));
}

static int setup(void **state)
{
    struct fixture *fixture = *state = test_calloc(1, sizeof *fixture);
    struct error err;
    sem_init(&fixture->sleeper.woken, 0, 0);
    sem_init(&fixture->clock.woken, 0, 0);
    return !pool_start(&fixture->pool, 1, &err) ||
           !long_poll_start(&fixture->polls, fixture->pool, &err);
}

static int teardown(void **state)
{
    struct fixture *fixture = *state;
    long_poll_stop(fixture->polls);
    pool_stop(fixture->pool);
    test_free(fixture);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_its_own_news_wakes_a_waiter, setup, teardown),
        cmocka_unit_test_setup_teardown(news_that_came_while_it_looked_is_not_lost, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(closing_wakes_everyone_and_admits_nobody, setup, teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
