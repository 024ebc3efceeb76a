#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

#include "server/client/log_store.h"
#include "server/commands/command.h"
#include "store/base/log.h"
#include "store/base/text.h"

static const struct command *const commands[] = {
    &serve_command,  &import_command, &export_command, &collect_command,
    &backup_command, &check_command,  &prune_command,  &migrate_command,
    &run_command,    &logs_command,   &why_command,    &token_command};

static void print_help(FILE *out)
{
    fputs("Usage: runledger COMMAND [OPTION]...\n"
          "Records the runs, jobs and actors of Ray clusters, and answers questions about them.\n"
          "\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nNotes:\n"
          "  An option is --name VALUE or --name=VALUE, or RUNLEDGER_<NAME> in the environment,\n"
          "  where commas separate the values of a repeatable one. The command line wins.\n"
          "  Durations look like 30s, 10m, 90d or 0, and sizes like 65536, 512KiB or 128MiB.\n"
          "  With --server, a command sends the write token, whatever its role. One that only\n"
          "  reads takes the read token too. Data goes to stdout, and all else to stderr.\n"
          "  The exit status is 0 for success, 1 for a failure or any rejected input, and 2\n"
          "  for wrong usage.\n"
          "\nExamples:\n"
          "  runledger import /tmp/ray/session_latest\n"
          "  runledger serve --poll prod=http://ray-head:8265\n"
          "  curl 'localhost:8270/api/v1/runs?status=errored&format=table'\n"
          "\n`runledger COMMAND --help` lists a command's options; --version prints the version.\n",
          out);
}

static bool asks_for_help(const char *argument)
{
    return text_equal(argument, "--help") || text_equal(argument, "-h");
}

static int run(const struct command *command, char **arguments)
{
    for (char **argument = arguments; *argument && !text_equal(*argument, "--"); argument++) {
        if (asks_for_help(*argument)) {
            command_print_help(command, stdout);
            return EXIT_SUCCESS;
        }
    }
    SCOPED(arena) arena = {0};
    struct options options;
    struct error err;
    enum log_level level;
    if (!options_parse(&options, command, arguments, &arena, &err))
        return command_misused(command->name, &err);
    if (!log_level_parse(options.log_level, &level)) {
        error_format(&err, ERROR_INVALID, "--log-level: expected debug, info, warning or error");
        return command_misused(command->name, &err);
    }
    log_configure(level, command->is_service);
    if (!log_store_open(&options, &err))
        return command_misused(command->name, &err);
    const int status = command->run(&options);
    log_store_close();
    return status;
}

int main(int count, char **arguments)
{
    /* A write that fails is reported where it happens. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Each batch and each large reply takes megabytes and frees them. The allocator would hand
     * those back every time, and fault them in again. */
    mallopt(M_MMAP_THRESHOLD, MIB(4));
    mallopt(M_TRIM_THRESHOLD, MIB(8));

    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *name = arguments[1];
    if (asks_for_help(name) || text_equal(name, "help")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (text_equal(name, "--version")) {
        puts("runledger " RUNLEDGER_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT(commands); i++)
        if (text_equal(name, commands[i]->name))
            return run(commands[i], arguments + 2);

    struct error err;
    error_format(&err, ERROR_INVALID, "no command '%s'", name);
    return command_misused("", &err);
}
