#include "server/ingest/experiment_import.h"

#include "server/ingest/experiment.h"
#include "store/base/log.h"

static void fail(struct file_list *list, const struct error *why)
{
    log_error("%s", why->message);
    list->failures++;
}

static bool import_one(struct experiment_import *import, struct file_list *list,
                       const struct experiment_files *files, const char *beside, struct error *err)
{
    SCOPED(experiment) experiment = {0};
    SCOPED(arena) arena = {0};
    const char *session = session_in_path(arena_printf(&arena, "%s/", files->folder), &arena);
    struct experiment_reading reading = {files, import->sink,
                                         import->cluster ? import->cluster
                                         : session       ? session
                                                         : beside};
    struct error why;
    if (!experiment_send(&experiment, &reading, err) || !sink_flush(import->sink, err))
        return false;
    if (reading.problem.kind)
        fail(list, &reading.problem);
    if (reading.lacks_cluster) {
        error_format(
            &why, ERROR_INVALID,
            "%s: its trials name no cluster: import it beside its session_* folder, or say "
            "which cluster with --cluster ID",
            files->folder);
        fail(list, &why);
    }
    import->trial_count += reading.trial_count;
    if (files->snapshot_count || reading.trial_count)
        import->file_count += (int64_t)(files->snapshot_count + files->trial_folder_count);
    return true;
}

bool experiment_import_run(struct experiment_import *import, struct file_list *list,
                           struct error *err)
{
    const struct map *clusters = &import->sink->clusters;
    if (list->experiments.count && !sink_flush(import->sink, err))
        return false;
    const char *beside = clusters->count == 1 ? clusters->first->key : NULL;
    for (const struct map_entry *entry = list->experiments.first; entry; entry = entry->next)
        if (!import_one(import, list, entry->value, beside, err))
            return false;
    return true;
}
