#include "server/commands/import_scalars.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/commands/command.h"
#include "server/commands/history.h"
#include "server/ingest/tensorboard_folder.h"
#include "store/base/log.h"
#include "store/base/text.h"

struct scalar_import {
    struct sink *sink;
    struct reporter reporter;
    size_t point_count, file_count, fault_count;
};

static bool find_run(const struct options *options, struct store *store, struct reporter *reporter,
                     struct arena *arena, struct error *err)
{
    struct history_source source = {.store = store};
    struct subject run;
    const bool ok =
        (store || client_open_server(&source.client, options, err)) &&
        history_source_find_run(&source, options->run, options->cluster, &run, arena, err);
    client_release(&source.client);
    if (ok)
        *reporter = (struct reporter){run.cluster, run.id};
    return ok;
}

static bool import_folder(struct scalar_import *import, const char *path, struct error *err)
{
    SCOPED(tensorboard_folder) folder = {path};
    tensorboard_folder_list(&folder);
    if (!folder.files.count) {
        log_error("%s: %s", path,
                  access(path, F_OK) == 0 ? "found no file with 'tfevents' in its name"
                                          : strerror(errno));
        import->fault_count++;
    }
    import->sink->source = path;
    while (tensorboard_folder_has_more(&folder)) {
        SCOPED(gathered_points) points = {0};
        SCOPED(buffer) events = {0};
        tensorboard_folder_read(&folder, &points);
        import->point_count += points.count;
        gathered_points_write(&points, &import->reporter, &events);
        if (!sink_add_lines(import->sink, &events, err))
            return false;
    }
    tensorboard_folder_warn_of_cuts(&folder);
    import->file_count += folder.files.count;
    import->fault_count += folder.fault_count;
    return true;
}

int import_scalars(const struct options *options, struct store *store, struct sink *sink)
{
    SCOPED(arena) arena = {0};
    struct scalar_import import = {sink};
    struct error err;
    bool ok = find_run(options, store, &import.reporter, &arena, &err);
    for (size_t i = 0; ok && i < options->paths.count; i++)
        ok = import_folder(&import, options->paths.items[i], &err);
    if (!ok || !sink_flush(sink, &err))
        return command_fail(&err);
    if (sink->unparsed) {
        log_error("the server is too old to keep series");
        return EXIT_FAILURE;
    }
    log_info("imported %zu point%s from %zu file%s into the run %s", import.point_count,
             import.point_count == 1 ? "" : "s", import.file_count,
             import.file_count == 1 ? "" : "s", import.reporter.run_id);
    return import.fault_count || sink->rejected ? EXIT_FAILURE : EXIT_SUCCESS;
}
