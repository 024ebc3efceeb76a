#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "server/commands/command.h"
#include "server/commands/history.h"
#include "store/base/text.h"

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_member(object, name));
}

static const char *text_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

/* Whatever a record or a log holds must not command the terminal. */
static void put_row(struct buffer *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    buffer_printf(out, "%-12s", label);
    text_put_printable(out, text, strlen(text));
    buffer_put(out, '\n');
}

static void put_duration(struct buffer *out, double seconds)
{
    const int64_t whole = (int64_t)(seconds + 0.5);
    if (whole >= 3600)
        buffer_printf(out, "%" PRId64 " h %" PRId64 " min", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        buffer_printf(out, "%" PRId64 " min %" PRId64 " s", whole / 60, whole % 60);
    else
        buffer_printf(out, "%" PRId64 " s", whole);
}

static void put_culprit(struct buffer *out, const json_t *failure)
{
    SCOPED(buffer) text = {0};
    const json_t *rank = json_member(failure, "rank");
    const json_t *reporter = json_member(failure, "reported_by_rank");
    const char *host = text_in(failure, "node_ip");
    if (json_is_integer(rank))
        buffer_printf(&text, "rank %lld", json_integer_value(rank));
    if (host)
        buffer_printf(&text, "%s%s", text.size ? " on " : "", host);
    if (json_is_integer(reporter) && !json_equal(rank, reporter))
        buffer_printf(&text, "%s (reported by rank %lld)", text.size ? "" : "no one rank",
                      json_integer_value(reporter));
    put_row(out, "Culprit", buffer_text(&text));
}

static void put_evidence(struct buffer *out, const json_t *failure, struct arena *arena)
{
    const char *label = "Evidence";
    size_t index;
    const json_t *entry;
    json_array_foreach (json_member(failure, "evidence"), index, entry) {
        const json_t *rank = json_member(entry, "world_rank");
        if (!text_in(entry, "text"))
            continue;
        put_row(out, label,
                json_is_integer(rank)
                    ? arena_printf(arena, "[rank%lld]: %s", json_integer_value(rank),
                                   text_in(entry, "text"))
                    : text_in(entry, "text"));
        label = "";
    }
}

static void put_failure(struct buffer *out, const json_t *failure, struct arena *arena)
{
    const char *category = text_in(failure, "category");
    put_row(out, "Category",
            category
                ? category
                : arena_printf(arena, "not diagnosed yet, which `runledger serve` does; so far: %s",
                               text_or(text_in(failure, "cause"), "unknown")));
    put_row(out, "Blame", text_in(failure, "blame"));
    put_culprit(out, failure);
    put_row(out, "Dataset", text_in(failure, "dataset_id"));
    put_row(out, "Operator", text_in(failure, "operator"));
    put_row(out, "Message", text_in(failure, "message"));
    put_evidence(out, failure, arena);
    put_row(out, "Advice", text_in(failure, "advice"));
}

static void put_loss(struct buffer *out, const json_t *run)
{
    SCOPED(buffer) text = {0};
    const double seconds = json_number_value(json_member(run, "lost_s"));
    const double gpu_hours = json_number_value(json_member(run, "lost_gpu_hours"));
    if (seconds > 0)
        put_duration(&text, seconds);
    if (seconds > 0 && gpu_hours > 0)
        buffer_printf(&text, ", %.2f GPU-hours", gpu_hours);
    put_row(out, "Lost", buffer_text(&text));

    const json_t *checkpoint = json_member(run, "last_checkpoint");
    const json_t *step = json_member(checkpoint, "step"), *last = json_member(run, "last_step");
    text.size = 0;
    buffer_puts(&text, json_member_text(checkpoint, "path"));
    if (json_is_integer(step) && json_is_integer(last))
        buffer_printf(&text, " (step %lld; the run reached %lld)", json_integer_value(step),
                      json_integer_value(last));
    put_row(out, "Checkpoint", buffer_text(&text));
}

static void put_seen_before(struct buffer *out, const json_t *seen, struct arena *arena)
{
    const json_int_t count = json_integer_value(json_member(seen, "count"));
    const json_t *last = json_array_get(json_member(seen, "latest"), 0);
    if (!json_is_object(seen))
        return;
    put_row(out, "Seen before",
            last ? arena_printf(arena, "%lld time%s, last in %s of %s at %.19sZ", count,
                                count == 1 ? "" : "s",
                                text_or(text_in(last, "name"), json_member_text(last, "id")),
                                json_member_text(last, "cluster"), json_member_text(last, "time"))
                 : "never");
}

static void put_stall(struct buffer *out, const json_t *run, struct arena *arena)
{
    SCOPED(buffer) ranks = {0};
    size_t index;
    const json_t *quiet;
    put_row(out, "Stalled",
            arena_printf(arena, "no progress since %.19sZ",
                         json_member_text(run, "last_progress_time")));
    json_array_foreach (json_member(run, "quiet_ranks"), index, quiet)
        buffer_printf(&ranks, "%s%lld", index ? ", " : "ranks ",
                      json_integer_value(json_member(quiet, "world_rank")));
    put_row(out, "Quiet first", buffer_text(&ranks));
}

/* A run that went on has its failures in its attempts. */
static const json_t *find_failure(const json_t *record, size_t *attempt_number)
{
    const json_t *attempts = json_member(record, "attempts");
    const json_t *failure = json_member(record, "failure");
    *attempt_number = 0;
    for (size_t i = json_array_size(attempts); i && !json_is_object(failure); i--) {
        failure = json_member(json_array_get(attempts, i - 1), "failure");
        *attempt_number = i;
    }
    return json_is_object(failure) ? failure : NULL;
}

static void explain(struct buffer *out, const json_t *record, bool is_run, struct arena *arena)
{
    size_t attempt;
    const json_t *failure = find_failure(record, &attempt);
    const char *remark = !failure  ? ", and has not failed"
                         : attempt ? arena_printf(arena, ", but its attempt %zu failed", attempt)
                                   : "";
    put_row(out, is_run ? "Run" : "Job",
            arena_printf(arena, "%s is %s%s",
                         text_or(text_in(record, "name"), json_member_text(record, "id")),
                         text_or(text_in(record, "status"), "of unknown status"), remark));
    if (json_is_true(json_member(record, "stalled")))
        put_stall(out, record, arena);
    if (failure)
        put_failure(out, failure, arena);
    put_loss(out, record);
    put_seen_before(out, json_member(record, "seen_before"), arena);
}

/* A job often has the name of its run, which has more to tell unless only the job failed. */
static bool find_subject(struct history_source *source, const struct options *options,
                         struct subject *subject, struct arena *arena, struct error *err)
{
    const char *name = *options->paths.items;
    if (!history_source_find(source, name, options->cluster, subject, arena, err))
        return false;
    struct subject namesake;
    struct error not_just_one;
    if (text_equal(subject->field, "job_id") &&
        history_source_find_run(source, name, subject->cluster, &namesake, arena, &not_just_one) &&
        (namesake.has_failed || !subject->has_failed))
        *subject = namesake;
    return true;
}

static bool print_answer(struct history_source *source, const struct options *options,
                         struct error *err)
{
    SCOPED(arena) arena = {0};
    struct subject subject;
    if (!find_subject(source, options, &subject, &arena, err))
        return false;
    const bool is_run = text_equal(subject.field, "run_id");
    SCOPED(buffer) path = {0};
    buffer_puts(&path, is_run ? "/api/v1/runs/" : "/api/v1/jobs/");
    url_encode(&path, subject.id);
    const struct client_request request = {buffer_text(&path),
                                           &(struct pair){"cluster", subject.cluster}, 1};
    SCOPED(client_reply) reply = {0};
    if (!history_source_get(source, &request, &reply, err))
        return false;
    json_auto_t *record = json_parse(reply.body.data, reply.body.size, JSON_STRICT_NUMBERS, err);
    if (!record)
        return error_wrap(err, "the server's reply: ");
    SCOPED(buffer) answer = {0};
    explain(&answer, record, is_run, &arena);
    return (fputs(buffer_text(&answer), stdout) >= 0 && fflush(stdout) == 0) ||
           error_set(err, ERROR_SYSTEM, "cannot write: %s", strerror(errno));
}

static int run(const struct options *options)
{
    struct error err;
    if (options->paths.count != 1 || !**options->paths.items) {
        (void)error_invalid(&err, "name one run or job");
        return command_misused("why", &err);
    }
    SCOPED(history_source) source = {0};
    return history_source_open(&source, options, &err) && print_answer(&source, options, &err)
               ? EXIT_SUCCESS
               : command_fail(&err);
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why a run or a job failed, and what that cost",
    .operands = "RUN_OR_JOB",
    .options = "db server cluster read-token-file write-token-file tls-ca log-level ",
    .notes = "  RUN_OR_JOB is found as `runledger logs --help` says, but a run of the same name\n"
             "  as a job comes first, unless only the job failed. Of a run that went on, it\n"
             "  explains the last attempt that failed. Of one that has stalled, it names the\n"
             "  ranks that went quiet first.\n",
    .examples = "  runledger why llama-70b\n"
                "  runledger why nightly-etl --server http://localhost:8270\n",
    .run = run,
};
