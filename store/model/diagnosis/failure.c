#include "store/model/diagnosis/failure.h"

#include "store/model/diagnosis/diagnosis.h"
#include "store/model/kinds.h"

static bool has_status(const struct record *record, const char *status)
{
    return value_equal(record->values[FIELD_STATUS], value_text(status));
}

bool has_failed(const struct record *record)
{
    return has_status(record, "ERRORED") || was_aborted(record);
}

bool was_aborted(const struct record *record)
{
    return has_status(record, "ABORTED");
}

static struct diagnosis fill(const struct failure_evidence *evidence, struct value *failure,
                             struct arena *arena)
{
    const struct diagnosis diagnosis = diagnose_provisionally(evidence, arena);
    failure[0] = value_text(diagnosis.json);
    failure[1] = value_text(diagnosis.cause);
    failure[2] = value_text(diagnosis.signature);
    return diagnosis;
}

void failure_of_attempt(const struct record *attempt, const struct record *job,
                        const struct suspect *suspects, size_t count, struct value *values,
                        struct arena *arena)
{
    const struct failure_evidence evidence = {attempt, job, .suspects = suspects, count};
    const struct record *worker = fill(&evidence, &values[ATTEMPT_FAILURE], arena).worker;
    if (worker) {
        values[ATTEMPT_FAILURE_NODE_ID] = worker->values[WORKER_NODE_ID];
        values[ATTEMPT_FAILURE_NODE_IP] = worker->values[WORKER_NODE_IP];
    }
}

void failure_of_run(const struct record *run, const struct record *job,
                    const struct record *last_attempt, struct value *failure, struct arena *arena)
{
    if (has_failed(run))
        fill(&(struct failure_evidence){run, job, last_attempt}, failure, arena);
}

void failure_of_job(const struct record *job, struct value *failure, struct arena *arena)
{
    if (has_status(job, "FAILED"))
        fill(&(struct failure_evidence){job}, failure, arena);
}

void failure_of_trial(const struct record *trial, struct value *failure, struct arena *arena)
{
    if (has_status(trial, "ERROR"))
        fill(&(struct failure_evidence){trial}, failure, arena);
}

struct value restart_cause(const struct record *previous)
{
    return value_or(previous->values[ATTEMPT_FAILURE_CAUSE],
                    value_text(cause_names[CAUSE_UNKNOWN]));
}
