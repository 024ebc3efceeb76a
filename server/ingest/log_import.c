#include "server/ingest/log_import.h"

#include <errno.h>
#include <unistd.h>

#include "server/ingest/log_tail.h"
#include "store/base/log.h"
#include "store/base/text.h"

/* One logs folder. */
struct imported_folder {
    struct log_import *import;
    int descriptor;
    struct log_origin origin;
    struct log_bookmarks bookmarks;
    uint64_t bytes_done;
    struct arena arena;
};

static void imported_folder_release(struct imported_folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    log_bookmarks_release(&folder->bookmarks);
    arena_release(&folder->arena);
}

static bool import_log(struct imported_folder *folder, const struct found_log *found, size_t count,
                       struct error *err)
{
    struct log_import *import = folder->import;
    SCOPED(log_files) files = {0};
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        /* Two of one age are a file and its gzipped copy. */
        if (!i || found[i].name.age != found[i - 1].name.age)
            log_files_add_older(&files, folder->descriptor, found[i].path,
                                found[i].name.is_gzipped);
        size += found[i].size;
    }
    const struct report log = log_name_report(&found->name, &folder->origin, &files.arena);
    SCOPED(log_tail)
    tail = {import->sink,
            log,
            &files,
            log_bookmark_of(&folder->bookmarks, log.values[FIELD_ID].text),
            {&folder->bookmarks.checkpoints},
            .may_be_old_copy = true};
    import->sink->source = found->path;
    while (log_tail_has_more(&tail)) {
        if (!log_tail_step(&tail, err))
            return false;
        import->note_progress(import->context, folder->bytes_done + MIN(size, (uint64_t)tail.sent));
    }
    if (*files.problem || tail.state == TAIL_INTERRUPTED) {
        log_error("%s/%s: %s", found->folder, found->name.file,
                  *files.problem ? files.problem : "it was truncated meanwhile: import it again");
        import->failures++;
    }
    folder->bytes_done += size;
    import->log_count += tail.sent > 0;
    import->new_bytes += tail.sent;
    return true;
}

static bool open_folder(struct imported_folder *folder, const struct found_log *found,
                        struct error *err)
{
    const struct archive_place *place = &found->place;
    const char *given = folder->import->cluster;
    folder->origin = (struct log_origin){
        place->session && (place->role || !given) ? place->session : given, place->node_id};
    folder->descriptor = log_folder_open(found->folder);
    if (folder->descriptor < 0)
        return error_set(err, ERROR_SYSTEM, "%s", strerror(errno));
    if (!folder->origin.node_id)
        log_folder_find_node(folder->descriptor, &folder->origin, &folder->arena);
    return folder->origin.cluster
               ? cluster_id_check("its session_* folder's name", folder->origin.cluster, err)
               : error_invalid(err, "its logs name no cluster: say which with --cluster ID");
}

static bool import_folder(struct log_import *import, const struct found_log *found, size_t count,
                          uint64_t *bytes_done, struct error *err)
{
    struct sink *sink = import->sink;
    SCOPED(imported_folder) folder = {import, .bytes_done = *bytes_done};
    if (!open_folder(&folder, found, err)) {
        /* The events of a copied session_latest may name their cluster, so that is no failure. */
        log_warning("%s: skipped: %s", found->folder, err->message);
        import->failures += folder.origin.cluster != NULL;
        return true;
    }
    sink->sender.cluster = folder.origin.cluster;
    sink->sender.cluster_name = import->name ? import->name : found->place.cluster_name;
    if (!sink_flush(sink, err) ||
        !log_bookmarks_load(&folder.bookmarks, sink, folder.origin.cluster, err))
        return false;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && text_equal(found[to].name.file, found[from].name.file))
            to++;
        if (!import_log(&folder, found + from, to - from, err))
            return false;
    }
    *bytes_done = folder.bytes_done;
    return true;
}

bool log_import_run(struct log_import *import, const struct file_list *list, struct error *err)
{
    const struct found_log *found = list->logs;
    uint64_t bytes_done = 0;
    for (size_t from = 0, to = 0; from < list->log_count; from = to) {
        while (to < list->log_count && text_equal(found[to].folder, found[from].folder))
            to++;
        if (import_folder(import, found + from, to - from, &bytes_done, err))
            continue;
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        log_warning("logs were skipped, since the server is too old to keep them");
        break;
    }
    return sink_flush(import->sink, err);
}
