#include <inttypes.h>

#include "store/base/text.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/model/members.h"

static const struct field fields[] = {COMMON_FIELDS(TYPE_TEXT, MERGE_LEAST),
                                      TASK_FIELDS(FIELD_ROW)};

static const struct state states[] = {TASK_STATES};

/* A detached actor outlives its job, and goes on with its tasks. */
static bool dies_with_its_job(const struct record *task, const struct record *driver,
                              const struct inference_context *context)
{
    const char *actor_id = record_text(task, TASK_ACTOR_ID);
    const struct record *actor =
        actor_id ? context->find(context->finder, &actor_kind, actor_id) : NULL;
    if (!actor || !actor->values[ACTOR_IS_DETACHED].integer)
        return true;
    return actor->phase != PHASE_OPEN && latest_instant(actor->values[FIELD_END_TIME].integer) <
                                             driver->values[FIELD_END_TIME].integer;
}

static const struct rule rules[] = {
    CLUSTER_RULES("FAILED", "Task failed"),
    {"node_died", &node_kind, TASK_NODE_ID, "FAILED", "Task failed because its node died."},
    {"actor_died", &actor_kind, TASK_ACTOR_ID, "FAILED", "Task failed because its actor died."},
    {"job_ended", &driver_kind, TASK_JOB_ID, "FAILED", "Task failed because its job ended.",
     .applies = dies_with_its_job},
};

static struct value operator_in(struct value labels, struct arena *arena)
{
    const struct token id = labels.size > strlen(OPERATOR_LABEL)
                                ? member_find(labels, "", OPERATOR_LABEL)
                                : (struct token){0};
    const size_t quotes = 2;
    return id.size > quotes && id.size <= MAX_ID_SIZE && *id.text == '"'
               ? value_text_copy(arena, id.text + 1, id.size - quotes)
               : value_null();
}

static void derive(struct record *task, struct arena *arena)
{
    task->values[TASK_OPERATOR_ID] = operator_in(task->values[TASK_LABELS], arena);
    task->values[FIELD_STATUS] = value_or(task->values[FIELD_STATUS], value_text(states[0].name));
}

const struct kind task_kind = {
    .name = "tasks",
    .singular = "task",
    .fields = SLICE(fields),
    .states = SLICE(states),
    .rules = SLICE(rules),
    .lifetime = LIVES_AS_TASK,
    .is_numerous = true,
    .ordered_by_rank = true,
    .has_status_index = true,
    .stem_field = TASK_TASK_ID,
    .job_field = TASK_JOB_ID,
    .group_field = TASK_FUNC_OR_CLASS_NAME,
    .detail_field = TASK_ERROR_MESSAGE,
    .derive = derive,
};

void task_identify(struct report *report, struct arena *arena)
{
    struct value *values = report->values;
    values[FIELD_ID] = value_text(arena_printf(arena, "%s.%" PRId64, values[TASK_TASK_ID].text,
                                               values[TASK_ATTEMPT_NUMBER].integer));
    if (report->origin == ORIGIN_EVENT)
        report->event = 0; /* its times are exact, and tell its reports apart by themselves */
}

struct report task_report_like(const struct report *other, struct arena *arena)
{
    static const field_id key[] = {TASK_TASK_ID, TASK_ATTEMPT_NUMBER, TASK_JOB_ID};
    struct report report = report_like(other, arena);
    report.origin = other->origin;
    for (size_t i = 0; i < COUNT(key); i++)
        report.values[key[i]] = other->values[key[i]];
    return report;
}

void task_enter_state(struct report *report, const struct state *state, int64_t time)
{
    report->state = state;
    report->time = time;
    if (state_is_end(state))
        report->values[FIELD_END_TIME] = value_int(time);
    else if (text_equal(state->name, "RUNNING"))
        report->values[FIELD_START_TIME] = value_int(time);
    else if (text_equal(state->name, "PENDING_ARGS_AVAIL"))
        report->values[TASK_CREATION_TIME] = value_int(time);
}
