#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/events/sniff.h"
#include "server/client/s3.h"
#include "server/commands/command.h"
#include "server/commands/import_scalars.h"
#include "server/commands/import_summary.h"
#include "server/config/rules.h"
#include "server/ingest/s3_archive.h"
#include "server/ingest/snapshot_file.h"
#include "store/admin/offload.h"
#include "store/admin/pair.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/diagnosis/diagnoser.h"

#define NO_EVENTS                                                                     \
    "found no files of events; Ray writes them to <session>/logs/export_events when " \
    "RAY_enable_export_api_write=1"

static void import_release(struct import *import)
{
    progress_release(&import->progress);
    replies_release(&import->replies);
    sink_close(import->sink);
    store_close(import->store);
    rulebook_free(import->rules);
    file_list_release(&import->list);
}

/* A fault in a file costs the rest of that file only. */
static void give_up_file(struct import *import, const struct error *err)
{
    log_error("%s: %s", import->sink->source, err->message);
    import->list.failures++;
}

static bool read_events(struct import *import, struct input *input, struct error *err)
{
    struct sink *sink = import->sink;
    struct framer framer = framer_start(input->plain);
    sender_find_neighbours(&sink->sender, &framer, &import->neighbours);
    for (struct frame frame; framer_next(&framer, &frame);) {
        if (!sink_add(sink, &frame, err))
            return false;
        progress_update(&import->progress, import->bytes_done + input->file_bytes_read,
                        sink->accepted);
    }
    if (input->plain->error.kind)
        give_up_file(import, &input->plain->error);
    return true;
}

static void read_fetched(struct import *import, const struct file *file, struct input *input)
{
    struct error err;
    if (!replies_read(&import->replies, file, input->plain, &err))
        give_up_file(import, &err);
}

static bool read_file(struct import *import, const struct file *file, int descriptor,
                      struct error *err)
{
    struct sink *sink = import->sink;
    SCOPED(input) input = {0};
    input_open_file(&input, descriptor);
    /* Read as events, it would give some of them, in the wrong cluster, among many errors. */
    const char *packing = sniff_packing(input.plain);
    if (packing) {
        error_format(err, ERROR_INVALID, "it is a %s file: unpack it first", packing);
        give_up_file(import, err);
        return true;
    }
    if (file->place.role == ARCHIVE_FETCHED) {
        read_fetched(import, file, &input);
        return true;
    }
    const bool ok = read_events(import, &input, err);
    /* A server says that events lack a cluster only when they reach it. */
    if (ok && (sink->sender.cluster || import->store || sink_flush(sink, err)))
        return true;
    if (err->kind == ERROR_INVALID)
        give_up_file(import, err);
    return err->kind == ERROR_INVALID;
}

static bool import_file(struct import *import, const struct file *file, struct error *err)
{
    const struct options *options = import->options;
    const bool is_stdin = text_equal(file->path, "-");
    SCOPED(arena) arena = {0};
    const char *session = session_in_path(file->real_path, &arena);
    const char *cluster = file->place.role   ? file->place.session
                          : options->cluster ? options->cluster
                                             : session;
    import->overrides_session |= session && !file->place.role && !text_equal(session, cluster);
    import->sink->sender = (struct sender){cluster,
                                           options->name ? options->name : file->place.cluster_name,
                                           { options->keep_env.items,
                                             options->keep_env.count }};
    import->sink->source = is_stdin ? "stdin" : file->path;
    if (cluster && !cluster_id_check("its session_* folder's name", cluster, err)) {
        give_up_file(import, err);
        return true;
    }
    const int descriptor = is_stdin ? dup(STDIN_FILENO) : open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_format(err, ERROR_SYSTEM, "%s", strerror(errno));
        give_up_file(import, err);
        return true;
    }
    const bool ok = read_file(import, file, descriptor, err);
    close(descriptor);
    import->bytes_done += file->size;
    return ok;
}

static bool conclude(struct import *import, struct error *err)
{
    struct sink *sink = import->sink;
    if (!sink_flush(sink, err))
        return false;
    size_t position = 0;
    for (const struct map_entry *cluster = sink->clusters.first; cluster; cluster = cluster->next)
        if ((import->options->ended && position++ < import->own_cluster_count &&
             !sink_end_cluster(sink, cluster->key, err)) ||
            (import->store && !store_conclude_now(import->store, cluster->key, err)))
            return false;
    for (bool has_more = import->store; has_more;)
        if (!pair_some_logs(import->store, &has_more, err))
            return false;
    return !import->store ||
           (diagnose_all_pending(&(struct diagnoser){import->store, import->rules}, err) &&
            offload_all(import->store, NULL, err));
}

static bool open_sink(struct import *import, struct error *err)
{
    if (import->options->server)
        return sink_to_server(&import->sink, import->options, NULL, err);
    if (!rules_load(&import->rules, import->options, err) ||
        !command_open_store(import->options, &import->store, err))
        return false;
    import->sink = sink_to_store(import->store, !store_is_shared(import->store));
    return true;
}

/* They are dated by their session's events, so they come after all of those. */
static bool import_fetched(struct import *import, struct error *err)
{
    const struct file *file = import->list.files, *end = file + import->list.count;
    for (; file < end; file++) {
        if (file->place.role != ARCHIVE_FETCHED)
            continue;
        const bool is_last_of_session = file + 1 == end || file[1].place.role != ARCHIVE_FETCHED ||
                                        !text_equal(file[1].place.session, file->place.session);
        if (!import_file(import, file, err) ||
            (is_last_of_session && !replies_send(&import->replies, import->sink, err)))
            return false;
    }
    return true;
}

static void note_log_progress(void *context, uint64_t bytes_done)
{
    struct import *import = context;
    progress_update(&import->progress, import->bytes_done + bytes_done, import->event_count);
}

static bool import_logs(struct import *import, struct error *err)
{
    struct sink *sink = import->sink;
    if (!sink_flush(sink, err))
        return false;
    import->event_count = sink->accepted;
    import->logs = (struct log_import){sink, import->options->cluster, import->options->name,
                                       note_log_progress, import};
    sink->drops_log_text = import->options->logs == LOGS_NONE;
    return log_import_run(&import->logs, &import->list, err);
}

/* After the sessions, whose actors tell a trial's job. */
static bool import_experiments(struct import *import, struct error *err)
{
    struct sink *sink = import->sink;
    const struct options *options = import->options;
    sink->sender =
        (struct sender){NULL, options->name, {options->keep_env.items, options->keep_env.count}};
    import->experiments = (struct experiment_import){sink, options->cluster};
    if (!experiment_import_run(&import->experiments, &import->list, err))
        return false;
    import->event_count += import->experiments.trial_count;
    if (import->options->ended && import->options->cluster && !sink->clusters.count)
        sink_note_cluster(sink, import->options->cluster);
    import->own_cluster_count = sink->clusters.count;
    return true;
}

static bool import_snapshots(struct import *import, struct error *err)
{
    struct sink *sink = import->sink;
    for (size_t i = 0; i < import->list.snapshot_count; i++) {
        struct snapshot_file file = {import->list.snapshots[i], import->options->cluster};
        sink->source = file.path;
        if (!snapshot_file_send(&file, sink, err)) {
            if (err->kind != ERROR_NOT_FOUND)
                return false;
            log_warning("checkpoints were skipped, since the server is too old to keep them");
            break;
        }
        if (file.problem.kind)
            give_up_file(import, &file.problem);
        if (file.lacks_run)
            log_warning("%s: skipped, since no run of its folder's name and time is known: import "
                        "the run's session first",
                        file.path);
        import->checkpoint_count += file.sent_count;
    }
    return true;
}

static bool import_all(struct import *import, struct error *err)
{
    const struct file_list *list = &import->list;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < list->count; i++)
        total_bytes += list->files[i].size;
    for (size_t i = 0; i < list->log_count; i++)
        total_bytes += list->logs[i].size;
    if (!open_sink(import, err))
        return false;
    import->progress = progress_start(total_bytes, "events");
    for (size_t i = 0; i < list->count; i++)
        if (list->files[i].place.role != ARCHIVE_FETCHED &&
            !import_file(import, &list->files[i], err))
            return false;
    return import_fetched(import, err) && import_logs(import, err) &&
           import_experiments(import, err) && import_snapshots(import, err) &&
           conclude(import, err);
}

static bool check_options(const struct options *options, struct error *err)
{
    if (!options->paths.count)
        return error_invalid(err, "import needs a file, a folder, or - for stdin");
    if (options->run && (options->name || options->ended))
        return error_invalid(
            err, "--name and --ended are about clusters, and have no effect with --run");
    return (!options->cluster || cluster_id_check("--cluster", options->cluster, err)) &&
           (!options->name || cluster_id_check("--name", options->name, err));
}

static bool has_files_of_ray(const struct file_list *list)
{
    return list->count || list->log_count || list->snapshot_count;
}

static int find_nothing(const struct file_list *list)
{
    if (!list->failures)
        log_error(NO_EVENTS);
    return EXIT_FAILURE;
}

static int import_paths(const struct options *options, struct texts paths)
{
    struct error err;
    const int64_t started = time_monotonic();
    SCOPED(import) import = {options, {options->logs}};
    for (size_t i = 0; i < paths.count; i++)
        file_list_add(&import.list, paths.items[i]);
    file_list_sort(&import.list);
    if (!has_files_of_ray(&import.list) && !import.list.experiments.count)
        return find_nothing(&import.list);
    if (!import.list.count && import.list.log_count)
        log_warning(NO_EVENTS);
    const bool ok = import_all(&import, &err);
    progress_release(&import.progress);
    if (!ok)
        return command_fail(&err);
    if (!has_files_of_ray(&import.list) && !import.experiments.file_count)
        return find_nothing(&import.list);
    import_summarise(&import, time_monotonic() - started);
    return import.sink->rejected || import.list.failures || import.logs.failures ? EXIT_FAILURE
                                                                                 : EXIT_SUCCESS;
}

struct import_outcome {
    const struct options *options;
    int status;
};

static void import_session(void *context, const char *folder)
{
    struct import_outcome *outcome = context;
    outcome->status |= import_paths(outcome->options, (struct texts){&folder, 1});
}

static int run(const struct options *options)
{
    SCOPED(arena) arena = {0};
    struct import_outcome outcome = {options};
    struct texts local = {0};
    struct error err;
    if (!check_options(options, &err))
        return command_misused("import", &err);
    if (options->run) {
        SCOPED(import) import = {options};
        return open_sink(&import, &err) ? import_scalars(options, import.store, import.sink)
                                        : command_fail(&err);
    }
    for (size_t i = 0; i < options->paths.count; i++) {
        const char *path = options->paths.items[i];
        if (!s3_is_url(path))
            ARENA_PUSH(&arena, local.items, local.count) = path;
        else if (!s3_archive_read(path, options, (struct archive_visitor){import_session, &outcome},
                                  &err))
            outcome.status |= command_fail(&err);
    }
    return outcome.status | (local.count ? import_paths(options, local) : EXIT_SUCCESS);
}

const struct command import_command = {
    .name = "import",
    .summary = "Store the events, logs and metrics in files, folders, S3 or stdin",
    .operands = "PATH...",
    .options = "db server cluster name run ended logs rules grace lost-after stall-after max-log "
               "keep-env write-token-file tls-ca log-store s3-endpoint log-level ",
    .notes = "  A PATH is a file, a folder, s3://BUCKET/PREFIX, or - for stdin, in any form that\n"
             "  POST /api/v1/events takes. Folders are searched for event_EXPORT_* files,\n"
             "  rotated and gzipped ones included, for Tune's results, for Train's lists of\n"
             "  checkpoints, and for other files that start like events. The rest are skipped,\n"
             "  and --log-level debug names them. One that may hold events gets a warning, such\n"
             "  as a tar, zip, xz, zstd or bzip2 file named like events, which you must unpack\n"
             "  first.\n"
             "\n"
             "  Logs are taken from each session_*/logs folder, and through no link that leads\n"
             "  out of the session's. A session that has logs but no events is imported, with a\n"
             "  warning. Importing again adds only what the files have gained. A rejected event\n"
             "  is reported with its file and line, and the import goes on.\n"
             "\n"
             "  An event that names no cluster goes to --cluster, or else to the session_*\n"
             "  folder in its file's real path. With neither, the file is refused. An id hides a\n"
             "  name that is spelt the same, so you are warned if it looks as if you\n"
             "  meant --name. With --run, only TensorBoard's files are read, as `runledger\n"
             "  run --help` describes, and --cluster narrows the search for the run.\n"
             "\n"
             "  With --server, only the server's --rules and --keep-env count. Give --grace\n"
             "  and --lost-after only on PostgreSQL, where they must be those of its servers. An\n"
             "  import into a SQLite file commits every 20 seconds, and can need a gigabyte more\n"
             "  disk than it leaves in use. If it is interrupted, run it again.\n"
             "\n"
             "  Of an archive of KubeRay's history server, give the folder that it reads or any\n"
             "  folder in it. From a bucket, one session at a time is fetched into $TMPDIR,\n"
             "  which needs room for the largest. Each CLUSTER/SESSION becomes a cluster with\n"
             "  the id SESSION and the name CLUSTER, or that of --name; --cluster has no effect.\n"
             "  Its events count as pushed, and its fetched_endpoints as polled at the session's\n"
             "  last known moment. Its logs are read too, with the *.rotated.* files. A\n"
             "  submission is ENDED, with no outcome, unless KubeRay's collector had /api/jobs/\n"
             "  in RAY_COLLECTOR_ADDITIONAL_ENDPOINTS.\n",
    .examples = "  runledger import --name prod /tmp/ray/session_latest\n"
                "  runledger import --server http://localhost:8270 --ended s3://ray-history/log\n"
                "  runledger import --run llama-70b runs/Jan31_09-30-00/    # TensorBoard's files\n"
                "  zcat events.jsonl.gz | runledger import --cluster session_2026-01-31_7 -\n",
    .run = run,
};
