#include "store/model/notices.h"

#include "store/base/text.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/kinds.h"

const struct notice_type notice_types[NOTICE_COUNT] = {
    [NOTICE_RUN_ENDED] = {"run.ended", &run_kind},
    [NOTICE_RUN_FAILED] = {"run.failed", &run_kind},
    [NOTICE_RUN_RESTARTED] = {"run.restarted", &run_kind},
    [NOTICE_RUN_STALLED] = {"run.stalled", &run_kind},
    [NOTICE_JOB_FAILED] = {"job.failed", &job_kind},
    [NOTICE_CLUSTER_LOST] = {"cluster.lost", &cluster_kind},
};

const struct notice_type *notice_named(const char *name)
{
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        if (text_equal(notice_types[i].name, name))
            return &notice_types[i];
    return NULL;
}

static bool has_status(const struct record *record, const char *status)
{
    return value_equal(record->values[FIELD_STATUS], value_text(status));
}

/* Ray Train says RESTARTING and then starts an attempt. Other trainers may do only one of those. */
int64_t count_restarts(const struct record *run)
{
    int64_t said = 0;
    if (run->kind != &run_kind)
        return 0;
    for (size_t i = 0; i < run->transition_count; i++)
        said += text_equal(run->transitions[i]->state->name, "RESTARTING");
    return MAX(said, run->values[RUN_RESTARTS].integer);
}

struct notices notices_of_change(const struct record *before, int64_t restarts_before,
                                 const struct record *after, int64_t now)
{
    const struct value *was = before->values, *is = after->values;
    const bool has_just_ended =
        after->phase != PHASE_OPEN && !value_equal(was[FIELD_STATUS], is[FIELD_STATUS]);
    const int64_t end =
        has_just_ended ? value_or(is[FIELD_END_TIME], value_int(after->sort_time)).integer : 0;
    struct notices notices = {0};
    int64_t *times = notices.times;
    if (after->kind == &job_kind && has_status(after, "FAILED"))
        times[NOTICE_JOB_FAILED] = end;
    if (after->kind == &cluster_kind && has_status(after, "LOST"))
        times[NOTICE_CLUSTER_LOST] = end;
    if (after->kind != &run_kind)
        return notices;
    times[NOTICE_RUN_ENDED] = end;
    times[NOTICE_RUN_FAILED] = has_failed(after) ? end : 0;
    if (count_restarts(after) > restarts_before)
        times[NOTICE_RUN_RESTARTED] =
            MAX(record_last_move(after, now), is[RUN_COUNTED_UNTIL].integer);
    if (is[RUN_STALLED].integer && !was[RUN_STALLED].integer)
        times[NOTICE_RUN_STALLED] = value_or(is[RUN_LAST_PROGRESS_TIME], value_int(now)).integer;
    return notices;
}
