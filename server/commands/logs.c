#include <errno.h>
#include <stdlib.h>

#include "server/commands/command.h"
#include "server/commands/history.h"
#include "store/base/text.h"

static bool check_number(const char *option, const char *text, struct error *err)
{
    int64_t number;
    return !text || (text_to_int(text, &number) && number >= 0 && number <= INT32_MAX) ||
           error_invalid(err, "--%s: expected a whole number from 0 to %d, not '%s'", option,
                         INT32_MAX, text);
}

static bool check_usage(const struct options *options, struct error *err)
{
    return ((options->paths.count == 1 && **options->paths.items) ||
            error_invalid(err, "name one run or job")) &&
           check_number("rank", options->rank, err) && check_number("tail", options->tail, err);
}

/* Silence alone would not tell a log that is missing from one that is empty. */
static bool check_has_logs(struct history_source *source, const struct pair *filters, size_t count,
                           const struct options *options, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    const struct client_request request = {"/api/v1/logs", filters, count};
    if (!history_source_get(source, &request, &reply, err))
        return false;
    return !text_starts_with(buffer_text(&reply.body), "{\"items\":[]") ||
           error_set(err, ERROR_NOT_FOUND, "no log is kept of '%.100s'%s%s", *options->paths.items,
                     options->rank ? ", rank " : "", options->rank ? options->rank : "");
}

static bool print_lines(struct history_source *source, const struct options *options,
                        struct error *err)
{
    SCOPED(arena) arena = {0};
    struct subject subject;
    if (!history_source_find(source, *options->paths.items, options->cluster, &subject, &arena,
                             err))
        return false;
    const struct pair what = {subject.field, filter_value(subject.id, &arena)},
                      where = {"cluster", filter_value(subject.cluster, &arena)},
                      rank = {"world_rank", options->rank};
    const char *follows = options->live && !subject.has_ended ? "true" : NULL;
    const struct pair any[] = {what, where, rank, {"limit", "1"}};
    if (!follows && !check_has_logs(source, SLICE(any), options, err))
        return false;

    const struct pair parameters[] = {what,
                                      where,
                                      rank,
                                      {"format", "text"},
                                      {"tail", options->tail},
                                      {"q", options->grep},
                                      {"follow", follows},
                                      {"until_end", follows}};
    const struct client_request request = {"/api/v1/lines", SLICE(parameters), .copy_to = stdout};
    SCOPED(client_reply) reply = {0};
    source->client.timeout_s =
        INT32_MAX / 1000; /* a run may be silent, or a pager idle, for days */
    setvbuf(stdout, NULL, _IONBF, 0);
    return history_source_get(source, &request, &reply, err) || reply.write_failure == EPIPE;
}

static int run(const struct options *options)
{
    struct error err;
    if (!check_usage(options, &err))
        return command_misused("logs", &err);
    SCOPED(history_source) source = {0};
    return history_source_open(&source, options, &err) && print_lines(&source, options, &err)
               ? EXIT_SUCCESS
               : command_fail(&err);
}

const struct command logs_command = {
    .name = "logs",
    .summary = "Print what a run or a job printed",
    .operands = "RUN_OR_JOB",
    .options = "db server cluster rank tail live grep read-token-file write-token-file tls-ca "
               "log-store s3-endpoint log-level ",
    .notes = "  RUN_OR_JOB is tried as a run's id, a job's submission or driver id, and a run's\n"
             "  name, in that order. If several fit, the error lists the newest, and --cluster,\n"
             "  which takes an id or a name, narrows them. It is an error if no log is kept of\n"
             "  it.\n"
             "\n"
             "  Lines come in order of time. A job's are those of its driver and of all its\n"
             "  workers, and a rank's are of all attempts. Where there are several ranks, a line\n"
             "  starts with its own. Colours are left out, and other control characters are\n"
             "  spelt as escapes. With -f it goes on until two seconds after the end.\n",
    .examples = "  runledger logs llama-70b --rank 3 --tail 50\n"
                "  runledger logs nightly-etl --server http://localhost:8270 -f --grep error\n",
    .run = run,
};
