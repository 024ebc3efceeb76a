#include "server/config/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "server/config/credentials.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/db/db.h"

enum option_type {
    OPTION_TEXT,
    OPTION_TEXTS,
    OPTION_FLAG,
    OPTION_DURATION,
    OPTION_SIZE,
    OPTION_COUNT,
    OPTION_LOG_SCOPE,
    OPTION_TOKEN, /* names a file, since every user of a machine can read a command line */
};

struct option {
    const char *name;
    enum option_type type;
    size_t offset;
    const char *placeholder;
    const char *fallback;
    const char *help;
    const char *short_form;
};

#define AT(member) offsetof(struct options, member)

// clang-format off
static const struct option all_options[] = {
    {"db",              OPTION_TEXT,     AT(db),              "FILE",       "runledger.db",   "the database: a file, or a postgres:// URL"},
    {"from",            OPTION_TEXT,     AT(from),            "FILE",       NULL,             "the database to copy: a file, or a postgres:// URL"},
    {"to",              OPTION_TEXT,     AT(to),              "FILE",       NULL,             "the empty database to fill: a file, or a postgres:// URL"},
    {"server",          OPTION_TEXT,     AT(server),          "URL",        NULL,             "the URL of a running runledger"},
    {"listen",          OPTION_TEXT,     AT(listen),          "HOST:PORT",  "127.0.0.1:8270", "where to serve; port 0 picks a free one"},
    {"base-path",       OPTION_TEXT,     AT(base_path),       "PATH",       NULL,             "serve under this prefix, for a proxy that does not strip it"},
    {"read-token-file", OPTION_TOKEN,    AT(read_token),      "FILE",       NULL,             "holds the token that reads; else $RUNLEDGER_READ_TOKEN"},
    {"write-token-file", OPTION_TOKEN,    AT(write_token),     "FILE",       NULL,             "holds a token that writes; else $RUNLEDGER_WRITE_TOKEN"},
    {"no-auth",         OPTION_FLAG,     AT(no_auth),         NULL,         NULL,             "listen beyond loopback even with no token"},
    {"allow-host",      OPTION_TEXTS,    AT(allow_host),      "GLOB",       NULL,             "a DNS name of this server, if it has no token; repeatable"},
    {"cors-origin",     OPTION_TEXTS,    AT(cors_origin),     "ORIGIN",     NULL,             "let pages from there call the API; repeatable"},
    {"tls-cert",        OPTION_TEXT,     AT(tls_cert),        "FILE",       NULL,             "serve HTTPS with this PEM certificate chain"},
    {"tls-key",         OPTION_TEXT,     AT(tls_key),         "FILE",       NULL,             "the certificate's PEM private key"},
    {"tls-ca",          OPTION_TEXT,     AT(tls_ca),          "FILE",       NULL,             "trust these PEM certificates for --server, not the system's"},
    {"follow",          OPTION_TEXTS,    AT(follow),          "[NAME=]DIR", NULL,             "tail every session and Tune experiment under it; repeatable"},
    {"poll",            OPTION_TEXTS,    AT(poll),            "[NAME=]URL", NULL,             "poll a Ray dashboard; repeatable"},
    {"poll-interval",   OPTION_DURATION, AT(poll_interval),   "DURATION",   "10s",            "between polls, unless Ray is slow to answer"},
    {"poll-token-file", OPTION_TEXTS,    AT(poll_tokens),     "[NAME=]FILE", NULL,            "holds Ray's token; repeatable; else $RUNLEDGER_POLL_TOKEN, $RAY_AUTH_TOKEN"},
    {"logs",            OPTION_LOG_SCOPE, AT(logs),           "WHICH",      "app",            "of Ray's logs: app, all (its system logs too) or none"},
    {"ray-ui",          OPTION_TEXT,     AT(ray_ui),          "DIR",        NULL,             "serve Ray's dashboard/client/build at /clusters/ID/"},
    {"cluster",         OPTION_TEXT,     AT(cluster),         "ID",         NULL,             "the cluster: Ray's session name"},
    {"name",            OPTION_TEXT,     AT(name),            "NAME",       NULL,             "a name for the cluster, such as prod, the run or the token"},
    {"role",            OPTION_TEXT,     AT(role),            "ROLE",       NULL,             "read, ingest, write or admin"},
    {"team",            OPTION_TEXT,     AT(team),            "TEAM",       NULL,             "confine the token to this team's clusters"},
    {"expires",         OPTION_TEXT,     AT(expires),         "WHEN",       NULL,             "a time, a date, or a duration from now"},
    {"label",           OPTION_TEXTS,    AT(labels),          "KEY=VALUE",  NULL,             "a label for the run; repeatable"},
    {"lease",           OPTION_DURATION, AT(lease),           "DURATION",   "60s",            "without a heartbeat, before the run counts as aborted"},
    {"tensorboard",     OPTION_TEXT,     AT(tensorboard),     "DIR",        NULL,             "record the scalars of the TensorBoard files that appear under it"},
    {"run",             OPTION_TEXT,     AT(run),             "RUN",        NULL,             "the paths hold TensorBoard files of this run, given by id or name"},
    {"ended",           OPTION_FLAG,     AT(ended),           NULL,         NULL,             "the cluster is gone: end what is still open in it"},
    {"format",          OPTION_TEXT,     AT(format),          "FORMAT",     "json",           "json or protobuf"},
    {"history",         OPTION_FLAG,     AT(history),         NULL,         NULL,             "an event for each transition; importing it loses nothing"},
    {"with-logs",       OPTION_FLAG,     AT(with_logs),       NULL,         NULL,             "the logs too"},
    {"with-progress",   OPTION_FLAG,     AT(with_progress),   NULL,         NULL,             "the series and checkpoints too, which --history has anyway"},
    {"kind",            OPTION_TEXT,     AT(kind),            "KINDS",      NULL,             "only these kinds, such as runs,attempts"},
    {"since",           OPTION_TEXT,     AT(since),           "WHEN",       NULL,             "only what was alive since a time, a date, or 2h ago"},
    {"rank",            OPTION_TEXT,     AT(rank),            "N",          NULL,             "only the lines of this world rank"},
    {"tail",            OPTION_TEXT,     AT(tail),            "N",          NULL,             "only so many last lines"},
    {"grep",            OPTION_TEXT,     AT(grep),            "TEXT",       NULL,             "only the lines that have this text, in any case"},
    {"live",            OPTION_FLAG,     AT(live),            NULL,         NULL,             "print new lines until it ends; -f for short", "-f"},
    {"rules",           OPTION_TEXT,     AT(rules),           "FILE",       NULL,             "your own rules for diagnosing failures"},
    {"metrics-window",  OPTION_DURATION, AT(metrics_window),  "DURATION",   "15m",            "how long an ended run stays in /metrics"},
    {"grace",           OPTION_DURATION, AT(grace),           "DURATION",   "30s",            "how long a feed has to report an end before it is inferred"},
    {"lost-after",      OPTION_DURATION, AT(lost_after),      "DURATION",   "10m",            "of silence, before a cluster with no head or no answer is over; 0: never"},
    {"stall-after",     OPTION_DURATION, AT(stall_after),     "DURATION",   "10m",            "without progress, before a run is stalled; 0: never"},
    {"retain",          OPTION_DURATION, AT(retain),          "DURATION",   "0",              "how long to keep what has ended; 0: for ever"},
    {"retain-tasks",    OPTION_DURATION, AT(retain_tasks),    "DURATION",   "0",              "a shorter time for tasks; 0: as --retain"},
    {"retain-logs",     OPTION_DURATION, AT(retain_logs),     "DURATION",   "0",              "a shorter time for logs; 0: as --retain"},
    {"max-log",         OPTION_SIZE,     AT(max_log),         "SIZE",       "1GiB",           "of one log's text; its head and its tail are kept"},
    {"log-store",       OPTION_TEXT,     AT(log_store),       "URL",        NULL,             "s3://BUCKET/PREFIX, which holds the text of logs"},
    {"s3-endpoint",     OPTION_TEXT,     AT(s3_endpoint),     "URL",        NULL,             "of the S3 service; else $AWS_ENDPOINT_URL, or Amazon's"},
    {"price",           OPTION_TEXTS,    AT(prices),          "RESOURCE=AMOUNT", NULL,        "of an hour, such as GPU=2.50; repeatable"},
    {"webhook-allow",   OPTION_TEXTS,    AT(webhook_allow),   "GLOB",       NULL,             "a host that webhooks may go to; repeatable"},
    {"dry-run",         OPTION_FLAG,     AT(dry_run),         NULL,         NULL,             "only count what would be removed"},
    {"max-body",        OPTION_SIZE,     AT(max_body),        "SIZE",       "128MiB",         "the largest request body, after decompression"},
    {"max-queue",       OPTION_SIZE,     AT(max_queue),       "SIZE",       "512MiB",         "memory for writes that are not yet committed"},
    {"max-connections", OPTION_COUNT,    AT(max_connections), "COUNT",      "8192",           "of which streams and waits may take half"},
    {"client-timeout",  OPTION_DURATION, AT(client_timeout),  "DURATION",   "60s",            "for a client that is idle, trickles or does not read"},
    {"query-timeout",   OPTION_DURATION, AT(query_timeout),   "DURATION",   "30s",            "for one query, or one part of an export; 0: none"},
    {"keep-env",        OPTION_TEXTS,    AT(keep_env),        "GLOB",       NULL,             "do not redact the env_vars whose names match; repeatable"},
    {"log-level",       OPTION_TEXT,     AT(log_level),       "LEVEL",      "info",           "debug, info, warning or error"},
};
// clang-format on

static bool takes(const struct command *command, const struct option *option)
{
    return text_lists(command->options, option->name);
}

static bool size_parse(const char *text, int64_t *size)
{
    static const char units[] = "KMG";
    char *suffix;
    *size = strtoll(text, &suffix, 10);
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    const int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    suffix += unit != NULL;
    if (!isdigit((unsigned char)*text) || *size < 1 || *size > INT64_C(1) << (40 - shift))
        return false;
    *size <<= shift;
    return !*suffix || strcasecmp(suffix, "B") == 0 || (unit && strcasecmp(suffix, "iB") == 0);
}

static bool log_scope_parse(const char *text, enum log_scope *scope)
{
    *scope = text_equal(text, "app") ? LOGS_APP : text_equal(text, "all") ? LOGS_ALL : LOGS_NONE;
    return *scope != LOGS_NONE || text_equal(text, "none");
}

static bool set(struct options *options, const struct option *option, const char *text,
                struct arena *arena, struct error *err)
{
    void *member = (char *)options + option->offset;
    struct texts *texts = member;
    switch (option->type) {
    case OPTION_FLAG:
        return text_to_bool(text, member) ||
               error_invalid(err, "expected true or false, not '%s'", text);
    case OPTION_DURATION:
        return duration_check_length(text, err) &&
               (duration_parse(text, member) ||
                error_invalid(err, "expected a duration such as 30s, 10m, 90d or 0, not '%s'",
                              text));
    case OPTION_SIZE:
        return size_parse(text, member) ||
               error_invalid(
                   err, "expected a size such as 65536, 512KiB or 128MiB, up to 1024GiB, not '%s'",
                   text);
    case OPTION_COUNT:
        return (text_to_int(text, member) && *(int64_t *)member > 0) ||
               error_invalid(err, "expected a whole number above 0, not '%s'", text);
    case OPTION_LOG_SCOPE:
        return log_scope_parse(text, member) ||
               error_invalid(err, "expected app, all or none, not '%s'", text);
    case OPTION_TOKEN:
        return credentials_read(text, &text, arena, err) && token_parse(text, member, arena, err);
    case OPTION_TEXTS:
        ARENA_PUSH(arena, texts->items, texts->count) = text;
        break;
    default:
        *(const char **)member = text;
    }
    return *text || error_invalid(err, "expected a value");
}

static const char *variable_of(const struct option *option, struct arena *arena)
{
    char *name = arena_printf(arena, "RUNLEDGER_%s", option->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return name;
}

/* RUNLEDGER_X_TOKEN holds what the file RUNLEDGER_X_TOKEN_FILE would. */
static bool set_token_from_environment(struct options *options, const struct option *option,
                                       struct arena *arena, struct error *err)
{
    const char *of_file = variable_of(option, arena);
    const char *variable = arena_copy(arena, of_file, strlen(of_file) - strlen("_FILE"));
    const char *text = getenv(variable);
    void *member = (char *)options + option->offset;
    return !text || !*text || token_parse(text, member, arena, err) ||
           error_wrap(err, "%s: ", variable);
}

/* A repeatable option's values are separated by commas. */
static bool set_from_environment(struct options *options, const struct option *option,
                                 struct arena *arena, struct error *err)
{
    const char *variable = variable_of(option, arena), *text = getenv(variable);
    if (!text || !*text)
        return option->type != OPTION_TOKEN ||
               set_token_from_environment(options, option, arena, err);
    for (char *rest = arena_string(arena, text); rest;)
        if (!set(options, option, strsep(&rest, option->type == OPTION_TEXTS ? "," : ""), arena,
                 err))
            return error_wrap(err, "%s: ", variable);
    return true;
}

static bool is_spelt(const struct option *option, const char *argument, size_t size)
{
    return (option->short_form && text_equal(argument, option->short_form)) ||
           (text_starts_with(argument, "--") && strlen(option->name) == size - 2 &&
            strncmp(option->name, argument + 2, size - 2) == 0);
}

static const struct option *find_option(const struct command *command, const char *argument,
                                        size_t size)
{
    for (const struct option *option = all_options; option < all_options + COUNT(all_options);
         option++)
        if (is_spelt(option, argument, size))
            return takes(command, option) ? option : NULL;
    return NULL;
}

/* Reads --name, --name=value or --name value, and leaves `arguments` at the last one it used. */
static bool read_option(struct options *options, const struct command *command, char ***arguments,
                        bool *given, struct arena *arena, struct error *err)
{
    const char *argument = **arguments;
    const size_t size = strcspn(argument, "=");
    const struct option *option = find_option(command, argument, size);
    if (!option)
        return error_invalid(err, "%s has no option %.*s", command->name, (int)size, argument);

    const char *value = argument[size] ? argument + size + 1 : NULL;
    if (!value)
        value = option->type == OPTION_FLAG ? "true" : *++*arguments;
    if (!value)
        return error_invalid(err, "--%s needs a value: %s", option->name, option->placeholder);
    given[option - all_options] = true;
    return set(options, option, value, arena, err) || error_wrap(err, "--%s: ", option->name);
}

static bool read_arguments(struct options *options, const struct command *command, char **arguments,
                           bool *given, struct arena *arena, struct error *err)
{
    for (bool only_operands = false; *arguments; arguments++) {
        const char *argument = *arguments;
        if (!only_operands && text_equal(argument, "--")) {
            only_operands = true;
        } else if (!only_operands && argument[0] == '-' && argument[1]) {
            if (!read_option(options, command, &arguments, given, arena, err))
                return false;
        } else if (command->operands) {
            ARENA_PUSH(arena, options->paths.items, options->paths.count) = argument;
            only_operands |= command->takes_a_command;
        } else {
            return error_invalid(err, "%s takes only options, not '%s'", command->name,
                                 db_name(argument, arena));
        }
    }
    return true;
}

bool options_parse(struct options *options, const struct command *command, char **arguments,
                   struct arena *arena, struct error *err)
{
    bool given[COUNT(all_options)] = {0};
    *options = (struct options){0};
    if (!read_arguments(options, command, arguments, given, arena, err))
        return false;
    if (options->db && options->server)
        return error_invalid(err, "give --db or --server, not both");

    if (options->keep_env.count && options->server)
        return error_invalid(err, "--keep-env has no effect with --server: give it to the server");

    const bool chose_db = options->db;
    for (size_t i = 0; i < COUNT(all_options); i++) {
        const struct option *option = &all_options[i];
        if (given[i] || (chose_db && option->offset == AT(server)))
            continue;
        if ((option->fallback && !set(options, option, option->fallback, arena, err)) ||
            (takes(command, option) && !set_from_environment(options, option, arena, err)))
            return false;
    }
    return true;
}

void command_print_help(const struct command *command, FILE *out)
{
    SCOPED(arena) arena = {0};
    fprintf(out, "Usage: runledger %s [OPTION]...%s%s\n%s.\n\nOptions:\n", command->name,
            command->operands ? " " : "", command->operands ? command->operands : "",
            command->summary);
    for (const struct option *option = all_options; option < all_options + COUNT(all_options);
         option++) {
        if (!takes(command, option))
            continue;
        fprintf(out, "  --%-27s  %s%s\n",
                arena_printf(&arena, "%s %s", option->name,
                             option->placeholder ? option->placeholder : ""),
                option->help,
                option->fallback ? arena_printf(&arena, " (%s)", option->fallback) : "");
    }
    fputs("\nEach option is also RUNLEDGER_<OPTION> in the environment.\n", out);
    fprintf(out, "\nNotes:\n%s\nExamples:\n%s", command->notes, command->examples);
}
