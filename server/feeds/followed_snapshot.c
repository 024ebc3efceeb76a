#include "server/feeds/followed_snapshot.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "api/trainers/checkpoint_snapshot.h"
#include "server/ingest/log_files.h"
#include "server/ingest/snapshot_file.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

/* The logs go first, since they know a checkpoint's time. A file that is being rewritten, or whose
 * run is yet to come by another feed, is tried again after twice as long each time. */
#define FIRST_WAIT (2 * SECOND)
enum { MAX_TRIES = 8, TRIES_BEFORE_WARNING = 2 };

void followed_snapshot_look(struct followed_snapshot *snapshot, const char *folder)
{
    SCOPED(buffer) path = {0};
    struct stat file;
    buffer_printf(&path, "%s/" CHECKPOINT_SNAPSHOT_FILE, folder);
    if (stat(buffer_text(&path), &file) != 0 || !S_ISREG(file.st_mode) ||
        log_file_time(&file) == snapshot->changed)
        return;
    const int64_t due = time_monotonic() + FIRST_WAIT;
    *snapshot = (struct followed_snapshot){log_file_time(&file),
                                           snapshot->due ? MIN(snapshot->due, due) : due};
}

bool followed_snapshot_read(struct followed_snapshot *snapshot, const char *folder,
                            struct feed *feed, struct error *err)
{
    if (!snapshot->due || time_monotonic() < snapshot->due)
        return true;
    SCOPED(arena) arena = {0};
    char real[PATH_MAX];
    struct snapshot_file file = {arena_printf(&arena, "%s/" CHECKPOINT_SNAPSHOT_FILE,
                                              realpath(folder, real) ? real : folder)};
    /* A receiver that is too old to keep checkpoints has no list of them. */
    if (!snapshot_file_send(&file, feed->sink, err) && err->kind != ERROR_NOT_FOUND)
        return false;
    const bool tries_again = ++snapshot->tries < MAX_TRIES && (file.problem.kind || file.lacks_run);
    snapshot->due = tries_again ? time_monotonic() + (FIRST_WAIT << snapshot->tries) : 0;
    if (file.problem.kind && snapshot->tries == TRIES_BEFORE_WARNING)
        log_warning("%s: %s: %s", feed->id, file.path, file.problem.message);
    return !file.sent_count || sink_flush(feed->sink, err);
}
