#include "store/model/inference.h"
#include "store/model/kinds.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_HEX, MERGE_LATEST),
                                      DRIVER_FIELDS(FIELD_ROW)};

/* Ray never says how a driver exited. FAILED is only ever concluded. */
static const struct state states[] = {
    {"RUNNING", 0}, {"ENDED", RANK_ENDED}, {"FAILED", RANK_ENDED}};

/* A job that only restates this driver is no evidence about it. */
static bool was_submitted_and_ended(const struct record *driver, const struct record *job,
                                    const struct inference_context *context)
{
    return job->phase == PHASE_ENDED && job_was_submitted(job);
}

static const struct rule rules[] = {
    CLUSTER_RULES("FAILED", "Driver failed"),
    {"job_ended", &job_kind, DRIVER_JOB, "ENDED", .applies = was_submitted_and_ended},
};

static void name_its_job(struct record *driver, struct arena *arena)
{
    struct value *values = driver->values;
    values[DRIVER_JOB] = value_or(values[DRIVER_SUBMISSION_ID], values[FIELD_ID]);
}

const struct kind driver_kind = {
    .name = "drivers",
    .singular = "driver",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .uncounted = true,
    .part_of = &job_kind,
    .owner = &job_kind,
    .owner_field = DRIVER_JOB,
    .derive = name_its_job,
};

void driver_link_submission(struct report *driver, const char *submission_id, struct arena *arena)
{
    if (submission_id && *submission_id && strlen(submission_id) <= MAX_ID_SIZE)
        driver->values[DRIVER_SUBMISSION_ID] = value_text(arena_string(arena, submission_id));
}
