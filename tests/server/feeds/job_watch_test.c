#include "server/feeds/job_watch.h"

#include "store/base/macros.h"
#include "tests/support/testing.h"

/* One poll of a cut list, which says whether it asked about the job. */
static bool poll_once(struct job_watch *watch, enum job_list list, bool has_open_row, bool is_kept)
{
    const bool is_due = job_watch_is_due(watch, "01", list);
    if (is_due) {
        job_watch_note_answer(watch, "01", list, 7);
        job_watch_note_row(watch, "01", has_open_row);
    }
    job_watch_end_poll(watch, is_kept);
    return is_due;
}

static int count_questions(struct job_watch *watch, enum job_list list)
{
    int count = 0;
    for (int i = 0; i < 10; i++)
        count += poll_once(watch, list, false, true);
    return count;
}

static void a_job_with_nothing_open_is_asked_about_twice_for_each_list(void **state)
{
    SCOPED(job_watch) watch = {0};
    job_watch_note_row(&watch, "01", false);
    assert_int_equal(count_questions(&watch, JOB_TASKS), 2);
    assert_int_equal(count_questions(&watch, JOB_ACTORS), 2);
    assert_int_equal(job_watch_row_count(&watch, "01", JOB_TASKS), 7);
}

static void an_open_row_in_its_answer_keeps_it_due(void **state)
{
    SCOPED(job_watch) watch = {0};
    for (int i = 0; i < 10; i++)
        assert_true(poll_once(&watch, JOB_ACTORS, true, true));
    assert_int_equal(count_questions(&watch, JOB_ACTORS), 2);
}

static void only_an_open_row_of_its_own_makes_it_due_again(void **state)
{
    SCOPED(job_watch) watch = {0};
    count_questions(&watch, JOB_TASKS);
    job_watch_note_row(&watch, "01", false);
    job_watch_note_row(&watch, "02", true);
    assert_int_equal(count_questions(&watch, JOB_TASKS), 0);
    job_watch_note_row(&watch, "01", true);
    assert_int_equal(count_questions(&watch, JOB_TASKS), 2);
}

static void an_answer_whose_rows_were_dropped_does_not_count(void **state)
{
    SCOPED(job_watch) watch = {0};
    for (int i = 0; i < 10; i++)
        assert_true(poll_once(&watch, JOB_TASKS, false, false));
    assert_int_equal(count_questions(&watch, JOB_TASKS), 2);
}

static void a_row_with_no_job_makes_none(void **state)
{
    SCOPED(job_watch) watch = {0};
    job_watch_note_row(&watch, "", true);
    assert_int_equal(watch.jobs.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_with_nothing_open_is_asked_about_twice_for_each_list),
        cmocka_unit_test(an_open_row_in_its_answer_keeps_it_due),
        cmocka_unit_test(only_an_open_row_of_its_own_makes_it_due_again),
        cmocka_unit_test(an_answer_whose_rows_were_dropped_does_not_count),
        cmocka_unit_test(a_row_with_no_job_makes_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
