#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#include "server/commands/command.h"
#include "server/wrapper/child.h"
#include "server/wrapper/reporter.h"
#include "store/base/encoding.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

#define DEFAULT_SERVER "http://localhost:8270"
#define BACKLOG_LIMIT MIB(64)

struct wrapper {
    struct child child;
    struct backlog backlog;
    struct last_words last_words;
    struct run_reporter reporter;
    struct arena arena;
};

static void file_stdout(void *context, int64_t rank, const char *text, size_t size)
{
    struct wrapper *wrapper = context;
    backlog_add(&wrapper->backlog, rank, STREAM_STDOUT, text, size);
}

static void file_stderr(void *context, int64_t rank, const char *text, size_t size)
{
    struct wrapper *wrapper = context;
    backlog_add(&wrapper->backlog, rank, STREAM_STDERR, text, size);
    last_words_add(&wrapper->last_words, rank, text, size);
}

static bool check_options(const struct options *options, struct error *err)
{
    for (size_t i = 0; i < options->labels.count; i++) {
        const char *label = options->labels.items[i];
        const size_t key_size = strcspn(label, "=");
        if (!key_size || !label[key_size])
            return error_invalid(err, "--label: expected KEY=VALUE, not '%s'", label);
    }
    if (options->lease < SECOND)
        return error_invalid(err, "--lease: expected 1s or more");
    return options->paths.count || error_invalid(err, "run needs a command, after --");
}

/* The id is ours to choose, since the command starts before the server has answered. */
static bool describe_run(struct reported_run *run, const struct options *options,
                         struct arena *arena, struct error *err)
{
    uint8_t random[16];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_set(err, ERROR_SYSTEM, "cannot make an id: %s", strerror(errno));
    SCOPED(buffer) hex = {0};
    hex_encode(&hex, random, sizeof random);
    const char *id = arena_string(arena, buffer_text(&hex));
    const char *program = basename(options->paths.items[0]);
    *run = (struct reported_run){id,
                                 arena_printf(arena, "%s-1", id),
                                 options->name ? options->name
                                 : *program    ? program
                                               : "command",
                                 options->labels,
                                 time_now(),
                                 options->lease};
    return true;
}

static bool start(struct wrapper *wrapper, const struct options *options, struct error *err)
{
    struct reported_run *run = &wrapper->reporter.api.run;
    if (!describe_run(run, options, &wrapper->arena, err))
        return false;
    log_debug("the run is %s", run->id);
    setenv("RUNLEDGER_RUN_ID", run->id, true);
    setenv("RUNLEDGER_ATTEMPT_ID", run->attempt_id, true);
    setenv("RUNLEDGER_SERVER", options->server, true);
    setenv("PYTHONUNBUFFERED", "1", false); /* or Python would hold back what it prints to a pipe */

    char **arguments = ARENA_NEW(&wrapper->arena, char *, options->paths.count + 1);
    memcpy((void *)arguments, (const void *)options->paths.items,
           options->paths.count * sizeof *arguments);
    backlog_init(&wrapper->backlog, BACKLOG_LIMIT);
    wrapper->reporter.backlog = &wrapper->backlog;
    if (options->tensorboard)
        scalars_watch(&wrapper->reporter.scalars, options->tensorboard);
    wrapper->child.relays[STREAM_STDOUT].filer = (struct rank_filer){file_stdout, wrapper};
    wrapper->child.relays[STREAM_STDERR].filer = (struct rank_filer){file_stderr, wrapper};
    return child_start(&wrapper->child, arguments, err) &&
           reporter_start(&wrapper->reporter, options, err);
}

static int run_and_report(const struct options *given)
{
    static struct wrapper wrapper; /* if starting fails, a thread may use it until we have exited */
    struct options options = *given;
    struct error err;
    options.server = options.server ? options.server : DEFAULT_SERVER;
    if (!check_options(&options, &err))
        return command_misused("run", &err);
    if (!start(&wrapper, &options, &err))
        return command_fail(&err);
    const struct command_exit exit = child_wait(&wrapper.child);
    reporter_finish(&wrapper.reporter, run_ending_of(exit, &wrapper.last_words, &wrapper.arena));
    last_words_release(&wrapper.last_words);
    backlog_release(&wrapper.backlog);
    arena_release(&wrapper.arena);
    return exit.code;
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a command, and record it and its output as a run",
    .operands = "-- COMMAND...",
    .options = "server name label lease tensorboard write-token-file tls-ca log-level ",
    .notes = "  The run has one attempt, and by default the program's name. Its lease is renewed\n"
             "  four times as often as --lease. The command gets RUNLEDGER_RUN_ID,\n"
             "  RUNLEDGER_ATTEMPT_ID and RUNLEDGER_SERVER, for calls to the API, and\n"
             "  PYTHONUNBUFFERED=1 unless that was set.\n"
             "\n"
             "  The command has runledger's stdin. Its stdout and stderr are pipes, passed on\n"
             "  unchanged and at once, so it sees no terminal there and the two can interleave\n"
             "  differently. They close about half a second after it exits, so a daemon that it\n"
             "  leaves should write elsewhere. HUP, INT, QUIT, TERM, USR1, USR2, ALRM, ABRT, URG\n"
             "  and WINCH are passed on, unless a terminal has sent them to both. If runledger\n"
             "  is killed, so is the command, and the lease ends the run.\n"
             "\n"
             "  A line that starts with PyTorch's `[rank3]: ` or torchrun's `[default3]:` is\n"
             "  filed under rank 3, without the prefix. The second is the rank on its node, so\n"
             "  the first counts where a line has both. Only the first 4,096 ranks seen get a\n"
             "  log. Each takes a request of its own, so with hundreds, lines take longer than\n"
             "  the usual second to show.\n"
             "\n"
             "  It exits as the command did: with 128 + the signal that ended it, or with 127 or\n"
             "  126 if it was not found or could not be run. The run is FINISHED after 0. It is\n"
             "  ABORTED if the command died of INT, TERM or HUP, or failed after runledger got\n"
             "  one of these or QUIT. Otherwise it is ERRORED, and unless a signal or a status\n"
             "  of 128 + a signal ended it, its status_detail quotes the end of stderr,\n"
             "  redacted. A rank's own exception is preferred to its peers' and the launcher's.\n"
             "\n"
             "  The command never waits for the server. While that is away, runledger warns once\n"
             "  and keeps up to 64 MiB of output, past which the fullest logs lose their oldest\n"
             "  lines. At the end it waits ten seconds for a slow server and two for one that is\n"
             "  down, and says what was not sent.\n"
             "\n"
             "  With --tensorboard, each scalar or tensor of one element in a file with tfevents\n"
             "  in its name becomes a point, with its own step and time. The folder is looked at\n"
             "  twice a second, and need not exist yet. Files that were there before the command\n"
             "  started are never read, and a run that starts later in the same folder cannot be\n"
             "  told apart. Names in a subfolder, up to 8 deep, start with its path, so to\n"
             "  compare runs give the folder that the writer itself uses. Links to folders are\n"
             "  not followed. A record that is damaged or stays half written is named, and the\n"
             "  others are kept. Records over 4 MiB, names over 1,024 bytes and negative steps\n"
             "  are left out. Keep the writer's flush_secs well below the\n"
             "  server's --stall-after.\n",
    .examples =
        "  runledger run -- python train.py    # to " DEFAULT_SERVER "\n"
        "  runledger run --tensorboard runs/ -- python train.py\n"
        "  runledger run --server http://runledger:8270 --name llama --label team=nlp -- \\\n"
        "      torchrun --nproc-per-node 8 --tee 3 train.py\n",
    .run = run_and_report,
    .takes_a_command = true,
};
