#include "server/feeds/followed_session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/ingest/files.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* Enough to tell that a file has not changed. */
struct stamp {
    uint64_t inode, size;
    int64_t changed;
};

int64_t time_of_change(const struct stat *file)
{
    return MAX(0, MIN(file->st_ctim.tv_sec, TIME_MAX / SECOND)) * SECOND + file->st_ctim.tv_nsec;
}

static void note_unreadable(struct followed_session *session, const char *path, int cause)
{
    if (*session->unreadable)
        return;
    snprintf(session->unreadable, sizeof session->unreadable, "%.150s cannot be read: %s",
             file_name_of(path), strerror(cause));
}

struct changed {
    const char *path;
    struct stamp *known, now;
};

static bool read_file(struct followed_session *session, struct look *look,
                      const struct changed *change, int file, struct error *err)
{
    const char *path = change->path;
    struct feed *feed = session->feed;
    if (!session->has_events &&
        !bookmarks_load(&session->bookmarks, feed->sink, session->cluster, err))
        return false;
    const bool is_tasks = text_starts_with(file_name_of(path), "event_EXPORT_TASK");
    if (is_tasks && !session->brings_tasks)
        session->announced = 0;
    session->brings_tasks |= is_tasks;
    session->has_events = true;

    feed->sink->source = path;
    struct tail tail = {feed->sink, &session->bookmarks, file, file_name_of(path),
                        &feed->feeds->must_stop};
    const bool ok = tail_read(&tail, err);
    feed->sink->source = feed->id;
    look->has_read |= !tail.read_error;
    if (tail.read_error)
        note_unreadable(session, path, tail.read_error);
    else
        *change->known = change->now;
    return ok;
}

static int oldest_first(const void *left, const void *right)
{
    return compare_oldest_first(file_name_of(((const struct changed *)left)->path),
                                file_name_of(((const struct changed *)right)->path));
}

static size_t find_changes(struct followed_session *session, struct look *look, const char *folder,
                           struct changed **changes, struct arena *arena)
{
    DIR *listing = opendir(folder);
    size_t count = 0;
    if (!listing && errno != ENOENT && errno != ENOTDIR)
        note_unreadable(session, folder, errno);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat file;
        if (!is_export_file(entry->d_name) || strstr(entry->d_name, ".gz") ||
            fstatat(dirfd(listing), entry->d_name, &file, 0) != 0 || !S_ISREG(file.st_mode) ||
            !file.st_size)
            continue;
        const char *path = arena_printf(arena, "%s/%s", folder, entry->d_name);
        struct map_entry *known = map_entry(&session->stamps, session->arena, path, strlen(path));
        if (!known->value)
            known->value = ARENA_NEW(session->arena, struct stamp, 1);
        const struct stamp now = {file.st_ino, (uint64_t)file.st_size, time_of_change(&file)};
        look->changed = MAX(look->changed, now.changed);
        if (memcmp(known->value, &now, sizeof now) != 0)
            ARENA_PUSH(arena, *changes, count) = (struct changed){path, known->value, now};
    }
    if (listing)
        closedir(listing);
    if (count)
        qsort(*changes, count, sizeof **changes, oldest_first);
    return count;
}

static bool scan_folder(struct followed_session *session, struct look *look, const char *folder,
                        struct error *err)
{
    SCOPED(arena) arena = {0};
    struct changed *changes = NULL;
    const size_t count = find_changes(session, look, folder, &changes, &arena);
    for (size_t i = 0; i < count; i++) {
        const int file = open(changes[i].path, O_RDONLY | O_CLOEXEC);
        if (file < 0) {
            if (errno != ENOENT)
                note_unreadable(session, changes[i].path, errno);
            continue;
        }
        const bool ok = read_file(session, look, &changes[i], file, err);
        close(file);
        if (!ok)
            return false;
    }
    return true;
}

bool followed_session_read(struct followed_session *session, const char *path, struct look *look,
                           struct error *err)
{
    static const char *const folders[] = {"/logs/export_events", "/export_events", ""};
    SCOPED(arena) arena = {0};
    const bool was_readable = !*session->unreadable;
    session->feed->sink->sender.cluster = session->cluster;
    *session->unreadable = 0;
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!scan_folder(session, look, arena_printf(&arena, "%s%s", path, folders[i]), err))
            return false;
    if (was_readable && *session->unreadable)
        log_warning("%s: %s", session->feed->id, session->unreadable);
    if (was_readable != !*session->unreadable)
        session->announced = 0;
    session->has_read |= look->has_read;
    session->is_over &= !look->has_read;
    return true;
}

struct followed_logs *followed_session_logs(struct followed_session *session, const char *path)
{
    SCOPED(buffer) folder = {0};
    buffer_printf(&folder, "%s%s", path, text_equal(file_name_of(path), "logs") ? "" : "/logs");
    struct map_entry *entry =
        map_entry(&session->log_folders, session->arena, folder.data, folder.size);
    if (!entry->value) {
        struct followed_logs *logs = ARENA_NEW(session->arena, struct followed_logs, 1);
        *logs = (struct followed_logs){session->feed, entry->key, {session->cluster}};
        entry->value = logs;
    }
    return entry->value;
}

bool followed_session_read_logs(struct followed_session *session, struct followed_logs *logs,
                                struct log_look *look, struct error *err)
{
    const bool was_readable = !*logs->problem;
    session->feed->sink->sender.cluster = session->cluster;
    if (!followed_logs_read(logs, look, err))
        return false;
    if (was_readable && *logs->problem)
        log_warning("%s: %s: %s", session->feed->id, session->cluster, logs->problem);
    if (was_readable != !*logs->problem)
        session->announced = 0;
    session->has_read |= look->has_read;
    return true;
}

void followed_session_release(struct followed_session *session)
{
    bookmarks_release(&session->bookmarks);
    for (const struct map_entry *entry = session->log_folders.first; entry; entry = entry->next)
        followed_logs_forget(entry->value);
}

/* 0 if it has no logs of Ray Train's, or has yet to catch up with them. */
static int64_t progress_read_time(const struct followed_session *session)
{
    int64_t time = INT64_MAX;
    for (const struct map_entry *entry = session->log_folders.first; entry; entry = entry->next) {
        const struct followed_logs *logs = entry->value;
        if (logs->has_train_logs)
            time = MIN(time, logs->read_until);
    }
    return time == INT64_MAX ? 0 : time;
}

static bool is_time_to_vouch_for_silence(struct followed_session *session, int64_t now,
                                         int64_t interval)
{
    if (!progress_read_time(session) || now - session->runs_checked < interval)
        return false;
    const struct pair filters[] = {{"cluster", session->cluster}, {"status", "RUNNING"}};
    json_auto_t *runs = NULL;
    session->runs_checked = now;
    return sink_select(session->feed->sink, "/api/v1/runs", SLICE(filters), &runs,
                       &(struct error){0}) &&
           json_array_size(runs);
}

static void put_status(const struct followed_session *session, int64_t heard, bool has_stopped,
                       struct buffer *events)
{
    const char *error = *session->unreadable ? session->unreadable : NULL, *of_logs = NULL;
    bool has_logs = false;
    for (const struct map_entry *entry = session->log_folders.first; entry; entry = entry->next) {
        const struct followed_logs *logs = entry->value;
        has_logs |= logs->has_logs;
        of_logs = *logs->problem ? logs->problem : of_logs;
    }
    const char *missing[] = {error, of_logs};
    if (session->has_events || has_logs || error)
        feed_put_status(session->feed,
                        &(struct feed_status){session->cluster, heard, session->brings_tasks,
                                              SLICE(missing), error, has_stopped,
                                              progress_read_time(session)},
                        events);
}

/* Our own follower is there whenever the server is, so it speaks only when it has read something.
 * A collector must also show that it is still there. A run that hangs writes nothing, so while one
 * is running, either says how far it has read. */
void followed_session_announce(struct followed_session *session, int64_t now, int64_t interval,
                               struct buffer *events)
{
    const bool speaks = session->has_read || (session->feed->feeds->collector && !session->is_over);
    const size_t size = events->size;
    const bool is_due = now - session->announced >= interval;
    if (!session->announced || (speaks && is_due)) {
        session->heard = time_now();
        put_status(session, session->heard, session->is_over, events);
    } else if (is_due && is_time_to_vouch_for_silence(session, now, interval)) {
        put_status(session, session->heard, session->is_over, events);
    }
    if (events->size > size) {
        session->announced = now;
        session->has_read = false;
    }
}

void followed_session_take_leave(const struct followed_session *session, struct buffer *events)
{
    if (!session->is_over)
        put_status(session, time_now(), true, events);
}
