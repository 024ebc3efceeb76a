#include "tests/support/failure_cases.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/base/text.h"
#include "store/model/kinds.h"

#define FRAMES \
    "Traceback (most recent call last):\n  File \"/app/train.py\", line 31, in loop\n    step()\n"
#define STARTUP                                                                            \
    "df: /home/ray/.triton/autotune: No such file or directory\n"                          \
    "12:00:01 WARNING fused kernels are off (No module named 'apex')\n"                    \
    "12:00:01 INFO options: abort_on_nan=True oom_retries=2 collective_timeout_s=600\n"    \
    "gpu-1:7:9 [0] NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file\n" \
    "wandb: Network error (ConnectionError), entering retry loop.\n"
#define PROGRESS "12:01:00 INFO step 100 loss 2.41\n12:02:00 INFO step 200 loss 2.17\n"
#define PEER_LEFT                                                                           \
    "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:2970, remote " \
    "process exited or there was a network error, NCCL version 2.21.5\nLast error:\n"       \
    "socketProgress: Connection closed by remote peer gpu-2<48356>\n"
#define TIMED_OUT                                                                               \
    "[E927 12:12:03.6 ProcessGroupNCCL.cpp:616] [Rank 0] Watchdog caught collective operation " \
    "timeout: WorkNCCL(SeqNum=900, OpType=ALLREDUCE, NumelIn=64, Timeout(ms)=600000) ran for "  \
    "600098 milliseconds before timing out.\n"
#define ABORTED                                                                \
    "terminate called after throwing an instance of 'c10::DistBackendError'\n" \
    "*** SIGABRT received at time=1790497743 on cpu 58 ***\nFatal Python error: Aborted\n"
#define DIED                                                                                       \
    "The actor is dead because its worker process has died. Worker exit type: SYSTEM_ERROR "       \
    "Worker exit detail: Worker unexpectedly exits with a connection error code 2. End of file. "  \
    "Some common causes include: (1) the process was killed by the OOM killer due to high memory " \
    "usage, (2) ray stop --force was called, or (3) the worker crashed unexpectedly due to "       \
    "SIGSEGV or another unexpected error.\n"

enum { KEPT_OF_EACH_END = 500, LINES_IN_A_JOBS_MESSAGE = 10 };

static const char *cut_as_ray_does(struct world *world, const char *text)
{
    const size_t size = strlen(text);
    if (size <= 2 * (size_t)KEPT_OF_EACH_END)
        return text;
    return text_of(world,
                   "%.*s...\n... (Output truncated. See individual worker logs for full details) "
                   "...\n%s",
                   KEPT_OF_EACH_END, text, text + size - KEPT_OF_EACH_END);
}

static const char *last_lines(const char *text, size_t count)
{
    const char *start = text + strlen(text);
    for (size_t ends = 0; start > text && (ends += start[-1] == '\n') <= count;)
        start--;
    return start;
}

static void add_snippet(struct world *world, struct failure_case *example, const char *ranks,
                        const char *text)
{
    example->detail =
        text_of(world, "%s[Rank %s Error Snippet]:\n%s\n", example->detail, ranks, text);
}

static void add_to_logs(struct world *world, struct failure_case *example, const char *ranks,
                        const char *text)
{
    for (size_t rank = 0; rank < CASE_RANKS; rank++)
        if (strchr(ranks, (int)('0' + rank)))
            example->logs[rank] = text_of(world, "%s%s", example->logs[rank], text);
}

static void add_exception(struct world *world, struct failure_case *example, const char *ranks,
                          const char *body, bool is_listed)
{
    const char *traceback = text_of(world, FRAMES "%s", *body ? body : PEER_LEFT);
    add_to_logs(world, example, ranks,
                text_of(world, "Error in training function:\n%s\n", traceback));
    if (is_listed)
        add_snippet(world, example, ranks, cut_as_ray_does(world, traceback));
}

static void set_logs(struct failure_case *example, const char *text)
{
    for (size_t rank = 0; rank < CASE_RANKS; rank++)
        example->logs[rank] = text;
}

static void add_section(struct world *world, struct failure_case *example, const char *verb,
                        const char *argument, const char *body)
{
    if (text_lists("raises later-raises", verb)) {
        add_exception(world, example, argument, body, *verb == 'r');
    } else if (text_equal(verb, "prints")) {
        add_to_logs(world, example, argument, body);
    } else if (text_equal(verb, "times-out")) {
        add_to_logs(world, example, argument, TIMED_OUT);
    } else if (text_lists("vanishes aborts", verb)) {
        add_to_logs(world, example, argument, *verb == 'a' ? ABORTED : "");
        add_snippet(world, example, argument,
                    text_of(world, "A worker health check failed.\nWorker info: Worker(\n)\n%s",
                            *body ? body : DIED));
    } else if (text_equal(verb, "before-training")) {
        set_logs(example, STARTUP);
    } else if (text_equal(verb, "no-logs")) {
        set_logs(example, "");
    } else if (text_lists("detail run", verb)) {
        example->kind = *verb == 'r' ? &run_kind : &attempt_kind;
        example->detail = body;
    } else if (text_equal(verb, "job")) {
        set_logs(example, "");
        example->kind = &job_kind;
        example->exit_code = strtol(argument, NULL, 10);
        example->own_log = body;
        example->detail = text_of(world,
                                  "Job entrypoint command failed with exit code %s, last available "
                                  "logs (truncated to 20,000 chars):\n%s",
                                  argument, last_lines(body, LINES_IN_A_JOBS_MESSAGE));
    } else if (text_equal(verb, "own-log")) {
        example->own_log = body;
    } else if (text_equal(verb, "diverged")) {
        example->has_diverged = true;
    } else if (text_equal(verb, "message")) {
        example->message = argument;
    } else {
        assert_string_equal(verb, "cause");
        example->cause = argument;
    }
}

/* The text up to the next line that starts with the mark. It moves `rest` past that mark. */
static char *take_until(struct world *world, const char **rest, const char *mark)
{
    const char *start = *rest, *end = strstr(start, text_of(world, "\n%s", mark));
    *rest = end ? end + 1 + strlen(mark) : NULL;
    return arena_copy(&world->arena, start, end ? (size_t)(end + 1 - start) : strlen(start));
}

struct failure_case parse_failure_case(struct world *world, const char *text)
{
    struct failure_case example = {.kind = &attempt_kind, .detail = "", .own_log = ""};
    set_logs(&example, STARTUP PROGRESS);
    char *heading = take_until(world, &text, "--- ");
    example.category = strsep(&heading, " ");
    example.blame = strsep(&heading, " ");
    example.rank = strsep(&heading, ":");
    example.name = strsep(&heading, "\n");
    assert_non_null(example.name);
    while (text) {
        char *body = take_until(world, &text, "--- "), *argument = strsep(&body, "\n");
        const char *verb = strsep(&argument, " ");
        add_section(world, &example, verb, argument ? argument : "",
                    body && body[strspn(body, "\n")] ? body : "");
    }
    return example;
}

static const char *text_at(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

static struct failure_case parse_json_case(struct world *world, struct bytes file)
{
    const json_t *json = strict_json(world, file.data, file.size);
    const json_t *rank = json_object_get(json, "culprit_rank");
    struct failure_case example = {
        text_at(json, "story", ""),
        text_at(json, "category", ""),
        text_at(json, "blame", "any"),
        json_is_null(rank) ? "null" : text_of(world, "%d", (int)json_integer_value(rank)),
        .kind = text_equal(text_at(json, "level", ""), "run") ? &run_kind : &attempt_kind,
        .detail = text_at(json, "status_detail", ""),
        .own_log = "",
    };
    for (size_t i = 0; i < CASE_RANKS; i++)
        example.logs[i] = text_at(json_object_get(json, "logs"), text_of(world, "%zu", i), "");
    return example;
}

size_t read_failure_cases(struct world *world, struct failure_case **cases)
{
    glob_t paths;
    size_t count = 0;
    *cases = NULL;
    assert_int_equal(
        glob(SOURCE_DIR "/tests/fixtures/diagnosis/*.{json,cases}", GLOB_BRACE, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const struct bytes file = read_file(world, paths.gl_pathv[i]);
        const char *rest = file.data;
        if (*rest == '{') {
            ARENA_PUSH(&world->arena, *cases, count) = parse_json_case(world, file);
            continue;
        }
        for (take_until(world, &rest, "=== "); rest;)
            ARENA_PUSH(&world->arena, *cases, count) =
                parse_failure_case(world, take_until(world, &rest, "=== "));
    }
    globfree(&paths);
    return count;
}

struct output output_of_text(struct arena *arena, int64_t rank, const char *text)
{
    const char *log_id = arena_printf(arena, "log%" PRId64, rank);
    struct output_line *lines = NULL;
    size_t count = 0;
    for (char *rest = arena_string(arena, text); rest && *rest;) {
        const struct output_line line = {log_id, (int64_t)count + 1, .text = strsep(&rest, "\n")};
        ARENA_PUSH(arena, lines, count) = line;
    }
    return (struct output){rank, lines, count, true};
}

static struct record *new_record(struct world *world, const struct kind *kind)
{
    struct record *record = ARENA_NEW(&world->arena, struct record, 1);
    *record = record_new(kind, "c", "id", &world->arena);
    return record;
}

struct failure_evidence evidence_of_case(struct world *world, const struct failure_case *example)
{
    struct record *record = new_record(world, example->kind);
    record->values[FIELD_STATUS] = value_text(example->kind == &job_kind ? "FAILED" : "ERRORED");
    record->values[example->kind->detail_field] = value_text(example->detail);
    if (example->kind == &job_kind)
        record->values[JOB_DRIVER_EXIT_CODE] = value_int(example->exit_code);
    struct suspect *suspects = ARENA_NEW(&world->arena, struct suspect, CASE_RANKS);
    struct output *outputs = ARENA_NEW(&world->arena, struct output, CASE_RANKS + 1);
    for (int64_t rank = 0; rank < CASE_RANKS; rank++) {
        struct record *worker = new_record(world, &worker_kind);
        worker->values[WORKER_WORLD_RANK] = value_int(rank);
        worker->values[WORKER_NODE_ID] = value_text(rank < 2 ? "e0" : "e1");
        suspects[rank].worker = worker;
        outputs[rank] = output_of_text(&world->arena, rank, example->logs[rank]);
    }
    outputs[CASE_RANKS] = output_of_text(&world->arena, -1, example->own_log);
    return (struct failure_evidence){
        record,  .suspects = suspects, example->kind == &attempt_kind ? CASE_RANKS : 0,
        outputs, CASE_RANKS + 1,       example->has_diverged};
}
