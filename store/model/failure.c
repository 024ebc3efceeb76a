#include "store/model/failure.h"

#include "store/base/json_writer.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/error_text.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

/* Ray takes a while to notice that a node is gone, and a worker's peers notice first. */
#define DETECTION_TIME (2 * MINUTE)

/* Ray calls a job STOPPED only once its processes have exited, which its run may not wait for. */
#define STOPPING_TIME (30 * SECOND)

/* Of those that a death can show, a later one explains an earlier one. */
enum cause {
    CAUSE_UNKNOWN,
    CAUSE_USER_ERROR,
    CAUSE_INTERRUPTED,
    CAUSE_DRIVER_DIED,
    CAUSE_UNSCHEDULABLE,
    CAUSE_WORKER_HUNG,
    CAUSE_WORKER_CRASHED,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_NODE_DIED,
    CAUSE_NODE_PREEMPTED,
};

static const char *const cause_names[] = {
    "unknown",     "user_error",     "interrupted",   "driver_died", "unschedulable",
    "worker_hung", "worker_crashed", "out_of_memory", "node_died",   "node_preempted",
};

struct clue {
    const char *phrase;
    enum cause cause;
};

/* Ray's own phrases and ours, the most telling first. */
static const struct clue in_rays_text[] = {
    {DETAIL_INTERRUPTED, CAUSE_INTERRUPTED},
    {DETAIL_DRIVER_DIED, CAUSE_DRIVER_DIED},
    {DETAIL_COMMAND_STOPPED, CAUSE_INTERRUPTED},
    {DETAIL_COMMAND_KILLED, CAUSE_WORKER_CRASHED},
    {"node was preempted", CAUSE_NODE_PREEMPTED},
    {"interrupted by node preemption", CAUSE_NODE_PREEMPTED},
    {"because its node has died", CAUSE_NODE_DIED},
    {"running low on memory", CAUSE_OUT_OF_MEMORY},
    {"worker group startup timed out", CAUSE_UNSCHEDULABLE},
    {"Insufficient cluster resources", CAUSE_UNSCHEDULABLE},
    {"a collective mismatch and made no progress", CAUSE_WORKER_HUNG},
    {"The actor is temporarily unavailable", CAUSE_UNKNOWN}, /* its process, node or network */
    {"A worker health check failed", CAUSE_WORKER_CRASHED},
    {"Worker unexpectedly exits", CAUSE_WORKER_CRASHED},
};

static const struct clue in_an_exception[] = {
    {"MemoryError", CAUSE_OUT_OF_MEMORY},
    {"out of memory", CAUSE_OUT_OF_MEMORY},
    {"_ALLOC_CONF", CAUSE_OUT_OF_MEMORY}, /* the end of PyTorch's message, which survives a cut */
    {"KeyboardInterrupt", CAUSE_INTERRUPTED},
    {"ray.exceptions.", CAUSE_UNKNOWN}, /* Ray's, so not the user's */
    {"ray.train.WorkerGroupError", CAUSE_UNKNOWN},
    {"ray.train.ControllerError", CAUSE_UNKNOWN},
    {"ray.train.PreemptionError", CAUSE_UNKNOWN},
    {"ray.train.NCCLHangError", CAUSE_UNKNOWN},
    {"ray.train.v2.", CAUSE_UNKNOWN},
    {"", CAUSE_USER_ERROR},
};

/* In stored JSON a quote inside a string has a backslash, so no message can pass for these keys. */
static const struct clue in_a_death_cause[] = {
    {"\"reason\":\"AUTOSCALER_DRAIN_PREEMPTED\"", CAUSE_NODE_PREEMPTED},
    {"\"reason\":\"NODE_DIED\"", CAUSE_NODE_DIED},
    {"\"oom_context\":", CAUSE_OUT_OF_MEMORY},
    {"Worker exit type: NODE_OUT_OF_MEMORY", CAUSE_OUT_OF_MEMORY},
    {"\"actor_unschedulable_context\":", CAUSE_UNSCHEDULABLE},
    {"\"reason\":\"OWNER_DIED\"", CAUSE_UNKNOWN}, /* its text tells how the owner exited */
    {"Worker exit type: SYSTEM_ERROR", CAUSE_WORKER_CRASHED},
};

static const struct clue in_a_job_error_type[] = {
    {"UNSCHEDULABLE", CAUSE_UNSCHEDULABLE},
    {"START_TIMEOUT", CAUSE_UNSCHEDULABLE},
    {"SUPERVISOR_ACTOR_DIED", CAUSE_DRIVER_DIED},
    {"RUNTIME_ENV_SETUP", CAUSE_USER_ERROR},
};

static enum cause follow(const struct clue *clues, size_t count, const char *text)
{
    for (size_t i = 0; text && i < count; i++)
        if (strstr(text, clues[i].phrase))
            return clues[i].cause;
    return CAUSE_UNKNOWN;
}

struct finding {
    enum cause cause;
    const char *message;
    int64_t rank; /* -1 if unknown */
    int64_t time; /* of the death that shows it */
    const struct record *worker;
    const struct record *dead; /* the actor, node or job whose end shows it */
};

static bool has_status(const struct record *record, const char *status)
{
    return value_equal(record->values[FIELD_STATUS], value_text(status));
}

bool has_failed(const struct record *record)
{
    return has_status(record, "ERRORED") || was_aborted(record);
}

static struct error_text error_of(const struct record *record, struct arena *arena)
{
    return error_text_read(record_text(record, record->kind->detail_field), arena);
}

static struct finding find_in_text(const struct error_text *error)
{
    /* A user's exception may quote anything, so Ray's phrases count only where there is none. */
    const bool was_raised = error->is_exception && !error->has_vanished && !error->blames_a_peer;
    enum cause cause = was_raised ? follow(SLICE(in_an_exception), error->message) : CAUSE_UNKNOWN;
    if (cause == CAUSE_UNKNOWN)
        cause = follow(SLICE(in_rays_text), error->text);
    return (struct finding){cause, error->message, error->rank};
}

static enum cause cause_of_death(const struct record *actor)
{
    return actor && actor->phase == PHASE_ENDED
               ? follow(SLICE(in_a_death_cause), record_text(actor, ACTOR_DEATH_CAUSE))
               : CAUSE_UNKNOWN;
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

bool was_aborted(const struct record *record)
{
    return has_status(record, "ABORTED");
}

/* To Ray Train, a driver that `ray job stop` ended has merely died. */
static struct finding find_in_text_or_job(const struct record *record,
                                          const struct error_text *error, const struct record *job)
{
    const struct finding text = find_in_text(error);
    if (job && was_aborted(record) && (!text.cause || text.cause == CAUSE_DRIVER_DIED) &&
        was_stopped_between(job, record->sort_time, latest_instant(end_of(record)) + STOPPING_TIME))
        return (struct finding){CAUSE_INTERRUPTED, "Its job was stopped.", -1, .dead = job};
    return text;
}

static struct finding find_in_death(const struct suspect *suspect, const struct record *dead,
                                    enum cause cause)
{
    const char *message = record_text(dead, dead->kind->detail_field);
    return (struct finding){
        cause,        message ? message : "", suspect->worker->values[WORKER_WORLD_RANK].integer,
        end_of(dead), suspect->worker,        dead};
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
static struct finding examine(const struct suspect *suspect, const struct record *attempt,
                              const struct error_text *error, enum cause stated)
{
    const enum cause death = cause_of_death(suspect->actor);
    const enum cause node_death = cause_of_node_death(suspect->node);
    const bool failed_by_itself = error->is_exception && !error->has_vanished && stated;
    const bool vanished = (error->has_vanished &&
                           error->rank == suspect->worker->values[WORKER_WORLD_RANK].integer) ||
                          (death >= CAUSE_NODE_DIED && !failed_by_itself);
    const int64_t ended = latest_instant(end_of(attempt));
    const int64_t noticed_by = ended + (vanished ? DETECTION_TIME : 0);

    /* A node that reported how the worker exited outlived it. A preempted one kills it first. */
    const bool outlived_it = death && death < CAUSE_NODE_DIED && node_death == CAUSE_NODE_DIED;
    if (node_death && end_of(suspect->node) >= attempt->sort_time &&
        end_of(suspect->node) <= (outlived_it ? ended : noticed_by))
        return find_in_death(suspect, suspect->node, MAX(node_death, death));
    /* A first poll finds a death without its time. */
    const bool is_timed = death && value_is_set(suspect->actor->values[FIELD_END_TIME]);
    if (death && (is_timed ? end_of(suspect->actor) <= noticed_by : vanished))
        return find_in_death(suspect, suspect->actor, death);
    return (struct finding){CAUSE_UNKNOWN};
}

static bool explains_more(const struct finding *a, const struct finding *b, int64_t named_rank)
{
    if (a->cause != b->cause)
        return a->cause > b->cause;
    return a->cause &&
           (a->time / SECOND != b->time / SECOND ? a->time < b->time : a->rank == named_rank);
}

static void write_evidence(struct jw *out, const struct record *record)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "kind"), record->kind->name);
    jw_string(jw_key(out, "id"), record_id(record));
    jw_string(jw_key(out, "field"), record->kind->fields[record->kind->detail_field].name);
    jw_end_object(out);
}

static void write_worker_field(struct jw *out, const char *key, const struct finding *finding,
                               field_id field)
{
    jw_string(jw_key(out, key), finding->worker ? record_text(finding->worker, field) : NULL);
}

static void conclude(const struct record *record, const struct finding *finding,
                     struct value *failure, struct arena *arena)
{
    const char *cause = cause_names[finding->cause];
    /* Which of a node's traces arrived first must not make it another error. */
    const char *signature =
        error_signature(cause, finding->cause >= CAUSE_NODE_DIED ? "" : finding->message, arena);
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "cause"), cause);
    jw_string(jw_key(&out, "message"),
              *finding->message ? error_one_line(finding->message, arena) : NULL);
    jw_string(jw_key(&out, "signature"), signature);
    jw_key(&out, "rank");
    if (finding->rank >= 0)
        jw_int(&out, finding->rank);
    else
        jw_null(&out);
    write_worker_field(&out, "node_id", finding, WORKER_NODE_ID);
    write_worker_field(&out, "node_ip", finding, WORKER_NODE_IP);
    jw_begin_array(jw_key(&out, "evidence"));
    if (record->values[record->kind->detail_field].size)
        write_evidence(&out, record);
    if (finding->dead)
        write_evidence(&out, finding->dead);
    jw_end_array(&out);
    jw_end_object(&out);
    failure[0] = value_text_copy(arena, text.data, text.size);
    failure[1] = value_text(cause);
    failure[2] = value_text(signature);
}

void failure_of_attempt(const struct record *attempt, const struct record *job,
                        const struct suspect *suspects, size_t count, struct value *values,
                        struct arena *arena)
{
    const struct error_text error = error_of(attempt, arena);
    struct finding text = find_in_text_or_job(attempt, &error, job), death = {CAUSE_UNKNOWN};
    /* Workers die of an abort, not the other way round. */
    const bool was_cut_off = text.cause == CAUSE_INTERRUPTED || text.cause == CAUSE_DRIVER_DIED;
    for (size_t i = 0; i < count; i++) {
        const struct finding found = examine(&suspects[i], attempt, &error, text.cause);
        if (!was_cut_off && explains_more(&found, &death, text.rank))
            death = found;
        if (suspects[i].worker->values[WORKER_WORLD_RANK].integer == text.rank)
            text.worker = suspects[i].worker;
    }
    const struct finding *finding = death.cause && death.cause >= text.cause ? &death : &text;
    conclude(attempt, finding, &values[ATTEMPT_FAILURE], arena);
    if (finding->worker) {
        values[ATTEMPT_FAILURE_NODE_ID] = finding->worker->values[WORKER_NODE_ID];
        values[ATTEMPT_FAILURE_NODE_IP] = finding->worker->values[WORKER_NODE_IP];
    }
}

/* A run can fail for a reason of its own after its last attempt failed for another. */
static bool failed_with(const struct record *run, const struct error_text *error,
                        const struct record *attempt, struct arena *arena)
{
    if (!value_equal(attempt->values[FIELD_STATUS], run->values[FIELD_STATUS]))
        return false;
    if (!*error->message || text_equal(error->message, error_of(attempt, arena).message))
        return true;
    const enum cause stated = find_in_text(error).cause;
    const bool is_alike =
        value_equal(attempt->values[ATTEMPT_FAILURE_CAUSE], value_text(cause_names[stated]));
    /* A node's loss is one failure in any words, and the attempt knows which node. */
    return stated ? stated >= CAUSE_NODE_DIED && is_alike : !error->is_controllers && !is_alike;
}

void failure_of_run(const struct record *run, const struct record *job,
                    const struct record *last_attempt, struct value *failure, struct arena *arena)
{
    if (!has_failed(run))
        return;
    const struct error_text error = error_of(run, arena);
    const struct finding text = find_in_text_or_job(run, &error, job);
    if (last_attempt && failed_with(run, &error, last_attempt, arena))
        memcpy(failure, &last_attempt->values[ATTEMPT_FAILURE], 3 * sizeof *failure);
    else
        conclude(run, &text, failure, arena);
}

/* A shell gives 128 and the signal's number; Python, the number negated. */
static bool is_signal(int64_t exit_code)
{
    return exit_code < 0 || (exit_code > 128 && exit_code < 160);
}

void failure_of_job(const struct record *job, struct value *failure, struct arena *arena)
{
    enum { INTERRUPT = 2 };
    if (!has_status(job, "FAILED"))
        return;
    const struct error_text error = error_of(job, arena);
    struct finding text = find_in_text(&error);
    const enum cause by_type = follow(SLICE(in_a_job_error_type), record_text(job, JOB_ERROR_TYPE));
    const int64_t code = job->values[JOB_DRIVER_EXIT_CODE].integer;
    if (by_type && text.cause < CAUSE_OUT_OF_MEMORY) {
        text.cause = by_type;
    } else if (is_signal(code) && text.cause < CAUSE_OUT_OF_MEMORY) {
        /* It had survived whatever its log shows. */
        const bool was_interrupted = code == -INTERRUPT || code == 128 + INTERRUPT;
        text = (struct finding){was_interrupted ? CAUSE_INTERRUPTED : CAUSE_DRIVER_DIED,
                                error_of_entrypoint(&error, false, arena), -1};
    } else if (!error.is_exception) {
        text.message = error_of_entrypoint(&error, true, arena);
    }
    conclude(job, &text, failure, arena);
}

struct value restart_cause(const struct record *previous)
{
    return value_or(previous->values[ATTEMPT_FAILURE_CAUSE],
                    value_text(cause_names[CAUSE_UNKNOWN]));
}
