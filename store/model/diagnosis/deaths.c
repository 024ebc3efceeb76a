#include "store/model/diagnosis/deaths.h"

#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

/* Ray takes a while to notice that a node is gone, and a worker's peers notice first. */
#define DETECTION_TIME (2 * MINUTE)

/* Ray calls a job STOPPED only once its processes have exited, which its run may not wait for. */
#define STOPPING_TIME (30 * SECOND)

struct sign {
    const char *phrase;
    enum cause cause;
};

/* In stored JSON a quote inside a string has a backslash, so no message can pass for these keys. */
static const struct sign in_a_death_cause[] = {
    {"\"reason\":\"AUTOSCALER_DRAIN_PREEMPTED\"", CAUSE_NODE_PREEMPTED},
    {"\"reason\":\"NODE_DIED\"", CAUSE_NODE_DIED},
    {"\"oom_context\":", CAUSE_OUT_OF_MEMORY},
    {"Worker exit type: NODE_OUT_OF_MEMORY", CAUSE_OUT_OF_MEMORY},
    {"\"actor_unschedulable_context\":", CAUSE_UNSCHEDULABLE},
    {"\"reason\":\"OWNER_DIED\"", CAUSE_UNKNOWN}, /* its text tells how the owner exited */
    {"Worker exit type: SYSTEM_ERROR", CAUSE_WORKER_CRASHED},
};

static enum cause cause_of_death(const struct record *actor)
{
    const char *text =
        actor && actor->phase == PHASE_ENDED ? record_text(actor, ACTOR_DEATH_CAUSE) : NULL;
    for (size_t i = 0; text && i < COUNT(in_a_death_cause); i++)
        if (strstr(text, in_a_death_cause[i].phrase))
            return in_a_death_cause[i].cause;
    return CAUSE_UNKNOWN;
}

bool actor_died_badly(const struct record *actor)
{
    return cause_of_death(actor) != CAUSE_UNKNOWN;
}

static int64_t end_of(const struct record *record)
{
    return value_or(record->values[FIELD_END_TIME], value_int(record->ended_by)).integer;
}

/* From the history, since a submission's id can be used again. */
static bool was_stopped_between(const struct record *job, int64_t from, int64_t to)
{
    for (size_t i = 0; i < job->transition_count; i++) {
        const struct report *report = job->transitions[i];
        const int64_t time =
            value_or(report->values[FIELD_END_TIME], value_int(report->time)).integer;
        if (text_equal(report->state->name, "STOPPED") && time >= from && time <= to)
            return true;
    }
    return false;
}

bool job_was_stopped(const struct record *job)
{
    return was_stopped_between(job, 0, TIME_MAX);
}

bool was_aborted_by(const struct record *record, const struct record *job)
{
    return was_stopped_between(job, record->sort_time,
                               latest_instant(end_of(record)) + STOPPING_TIME);
}

/* What a node's death would explain. One that was let go for being idle had no worker. */
static enum cause cause_of_node_death(const struct record *node)
{
    if (!node || node->phase != PHASE_ENDED)
        return CAUSE_UNKNOWN;
    const char *message = value_or(node->values[NODE_STATE_MESSAGE], value_text("")).text;
    if (text_starts_with(message, "Terminated due to idle"))
        return CAUSE_UNKNOWN;
    return text_starts_with(message, "Terminated due to preemption") ? CAUSE_NODE_PREEMPTED
                                                                     : CAUSE_NODE_DIED;
}

struct failure_span failures_explained_by(const struct record *node)
{
    if (!cause_of_node_death(node))
        return (struct failure_span){0};
    return (struct failure_span){end_of(node), end_of(node) - DETECTION_TIME - SECOND};
}

/* What happens to a worker after its attempt has failed is no cause, unless that worker had
 * already vanished. */
struct death death_of(const struct suspect *suspect, const struct record *failed, bool has_vanished,
                      bool failed_by_itself)
{
    const enum cause death = cause_of_death(suspect->actor);
    const enum cause node_death = cause_of_node_death(suspect->node);
    const bool vanished = has_vanished || (death >= CAUSE_NODE_DIED && !failed_by_itself);
    const int64_t ended = latest_instant(end_of(failed));
    const int64_t noticed_by = ended + (vanished ? DETECTION_TIME : 0);

    /* A node that reported how the worker exited outlived it. A preempted one kills it first. */
    const bool outlived_it = death && death < CAUSE_NODE_DIED && node_death == CAUSE_NODE_DIED;
    if (node_death && end_of(suspect->node) >= failed->sort_time &&
        end_of(suspect->node) <= (outlived_it ? ended : noticed_by))
        return (struct death){MAX(node_death, death), suspect->node, end_of(suspect->node)};
    /* A first poll finds a death without its time. */
    const bool is_timed = death && value_is_set(suspect->actor->values[FIELD_END_TIME]);
    if (death && (is_timed ? end_of(suspect->actor) <= noticed_by : vanished))
        return (struct death){death, suspect->actor, end_of(suspect->actor)};
    return (struct death){CAUSE_UNKNOWN};
}
