/* --follow: finds the sessions under a folder, and tails their export files. It looks at them
 * afresh several times a second, which works on any file system and holds no file open. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/feeds/feed.h"
#include "server/feeds/tail.h"
#include "server/ingest/files.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define SCAN_INTERVAL (200 * MILLISECOND)

/* A dying Ray gets its signal when we get ours, and writes its last events after that. */
#define QUIET_BEFORE_EXIT (2 * SECOND)

enum { SEARCH_DEPTH = 3 };

/* Enough to tell that a file has not changed. */
struct stamp {
    uint64_t inode, size;
    int64_t changed_s, changed_ns;
};

struct followed_session {
    const char *cluster;
    struct bookmarks bookmarks;
    bool has_bookmarks;
    struct map stamps; /* by path */
    bool has_events, brings_tasks;
    char unreadable[256]; /* the first failure of the latest scan */
    int64_t announced;    /* when its status was last sent; 0 if there is news */
};

struct follower {
    struct feed *feed;
    struct map sessions; /* by cluster */
    struct arena arena;
    bool saw_change, warned_of_folder, warned_of_stray;
};

/* After a failed delivery, only the receiver knows how far we got. */
static void forget_sessions(struct follower *follower)
{
    for (const struct map_entry *entry = follower->sessions.first; entry; entry = entry->next)
        bookmarks_release(&((struct followed_session *)entry->value)->bookmarks);
    follower->sessions = (struct map){0};
    arena_release(&follower->arena);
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

static bool read_file(struct follower *follower, struct followed_session *session,
                      const struct changed *change, int file, struct error *err)
{
    const char *path = change->path;
    struct feed *feed = follower->feed;
    if (!session->has_bookmarks &&
        !bookmarks_load(&session->bookmarks, feed->sink, session->cluster, err))
        return false;
    const bool is_tasks = text_starts_with(file_name_of(path), "event_EXPORT_TASK");
    if (is_tasks && !session->brings_tasks)
        session->announced = 0;
    session->brings_tasks |= is_tasks;
    session->has_bookmarks = session->has_events = true;

    feed->sink->source = path;
    struct tail tail = {feed->sink, &session->bookmarks, file, file_name_of(path),
                        &feed->feeds->must_stop};
    const bool ok = tail_read(&tail, err);
    feed->sink->source = feed->id;
    follower->saw_change |= !tail.read_error;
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

static size_t find_changes(struct follower *follower, struct followed_session *session,
                           const char *folder, struct changed **changes, struct arena *arena)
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
        struct map_entry *known = map_entry(&session->stamps, &follower->arena, path, strlen(path));
        if (!known->value)
            known->value = ARENA_NEW(&follower->arena, struct stamp, 1);
        const struct stamp now = {file.st_ino, (uint64_t)file.st_size, file.st_ctim.tv_sec,
                                  file.st_ctim.tv_nsec};
        if (memcmp(known->value, &now, sizeof now) != 0)
            ARENA_PUSH(arena, *changes, count) = (struct changed){path, known->value, now};
    }
    if (listing)
        closedir(listing);
    if (count)
        qsort(*changes, count, sizeof **changes, oldest_first);
    return count;
}

static bool scan_folder(struct follower *follower, struct followed_session *session,
                        const char *folder, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct changed *changes = NULL;
    const size_t count = find_changes(follower, session, folder, &changes, &arena);
    for (size_t i = 0; i < count; i++) {
        const int file = open(changes[i].path, O_RDONLY | O_CLOEXEC);
        if (file < 0) {
            if (errno != ENOENT)
                note_unreadable(session, changes[i].path, errno);
            continue;
        }
        const bool ok = read_file(follower, session, &changes[i], file, err);
        close(file);
        if (!ok)
            return false;
    }
    return true;
}

/* Our own follower is there whenever the server is, so it speaks only when it has read something.
 * A collector must also show that it is still there. */
static bool announce(struct follower *follower, struct followed_session *session,
                     bool read_something, struct error *err)
{
    struct feed *feed = follower->feed;
    const int64_t now = time_monotonic();
    const bool is_due = now - session->announced >= feed_heartbeat_interval(feed);
    const bool is_idle = !read_something && !feed->feeds->collector;
    if ((!session->has_events && !*session->unreadable) ||
        (session->announced && (!is_due || is_idle)))
        return true;
    session->announced = now;
    const char *missing = *session->unreadable ? session->unreadable : NULL;
    SCOPED(buffer) event = {0};
    feed_put_status(
        feed,
        &(struct feed_status){session->cluster, time_now(), session->brings_tasks, &missing, 1},
        &event);
    return sink_add_lines(feed->sink, &event, err);
}

static bool scan_session(struct follower *follower, const char *path, const char *cluster,
                         struct error *err)
{
    static const char *const folders[] = {"/logs/export_events", "/export_events", ""};
    struct error unusable;
    if (!cluster_id_check("", cluster, &unusable))
        return true;
    struct map_entry *entry =
        map_entry(&follower->sessions, &follower->arena, cluster, strlen(cluster));
    if (!entry->value)
        entry->value = ARENA_NEW(&follower->arena, struct followed_session, 1);
    struct followed_session *session = entry->value;
    struct sink *sink = follower->feed->sink;
    sink->sender.cluster = session->cluster = entry->key;

    SCOPED(arena) arena = {0};
    const bool saw_change_before = follower->saw_change;
    const bool was_readable = !*session->unreadable;
    follower->saw_change = false;
    *session->unreadable = 0;
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!scan_folder(follower, session, arena_printf(&arena, "%s%s", path, folders[i]), err))
            return false;
    if (was_readable && *session->unreadable)
        log_warning("%s: %s", follower->feed->id, session->unreadable);
    if (was_readable != !*session->unreadable)
        session->announced = 0;
    const bool read_something = follower->saw_change;
    follower->saw_change |= saw_change_before;
    return announce(follower, session, read_something, err);
}

static void note_stray(struct follower *follower, const char *folder)
{
    if (!follower->warned_of_stray)
        log_warning("%s: the export files in %s are not read: only a session_* folder around them "
                    "tells their cluster",
                    follower->feed->id, folder);
    follower->warned_of_stray = true;
}

/* What passes for a session may only be named like one, as /mnt/session_logs is. */
static bool may_hold_sessions(const struct dirent *entry, bool is_in_session)
{
    return entry->d_type != DT_REG &&
           (is_in_session ? text_starts_with(entry->d_name, "session_") : entry->d_name[0] != '.');
}

/* The folder may be a session, lie inside one, or hold some. Links are judged by where they lead.
 */
static bool search(struct follower *follower, const char *folder, int depth, struct error *err)
{
    SCOPED(arena) arena = {0};
    char *real_path = realpath(folder, NULL);
    const char *path = real_path ? arena_string(&arena, real_path) : NULL;
    free(real_path);
    const char *cluster = path ? session_in_path(arena_printf(&arena, "%s/", path), &arena) : NULL;
    if (cluster && !scan_session(follower, path, cluster, err))
        return false;

    DIR *listing = path && depth ? opendir(path) : NULL;
    if (!listing && depth == SEARCH_DEPTH && !follower->warned_of_folder) {
        log_warning("%s: %s; waiting for it", follower->feed->id, strerror(errno));
        follower->warned_of_folder = true;
    }
    bool ok = true;
    for (const struct dirent *entry; ok && listing && (entry = readdir(listing));) {
        if (!cluster && is_export_file(entry->d_name))
            note_stray(follower, path);
        else if (may_hold_sessions(entry, cluster))
            ok = search(follower, arena_printf(&arena, "%s/%s", path, entry->d_name), depth - 1,
                        err);
    }
    if (listing)
        closedir(listing);
    return ok;
}

/* Gives the time to wait before the next. */
static int64_t scan(struct follower *follower)
{
    struct feed *feed = follower->feed;
    struct error err;
    const int64_t started = time_monotonic();
    follower->saw_change = false;
    const bool ok =
        search(follower, feed->target, SEARCH_DEPTH, &err) && sink_flush(feed->sink, &err);
    if (!ok)
        forget_sessions(follower);
    const int64_t backoff = feed_note_delivery(feed, ok, &err);
    /* Finding that nothing has changed may take a fifth of a core, and no more. */
    const int64_t idle_cost = follower->saw_change ? 0 : time_monotonic() - started;
    return MAX(backoff, MAX(SCAN_INTERVAL, MIN(4 * idle_cost, 5 * SECOND)));
}

static bool drain(struct follower *follower)
{
    struct feed *feed = follower->feed;
    for (int64_t quiet_since = time_monotonic(); !feed->feeds->must_stop;) {
        scan(follower);
        if (follower->saw_change || feed->failures)
            quiet_since = time_monotonic();
        if (time_monotonic() - quiet_since >= QUIET_BEFORE_EXIT)
            return true;
        feed_sleep_while_draining(feed, SCAN_INTERVAL);
    }
    return !feed->failures;
}

bool follow_run(struct feed *feed)
{
    struct follower follower = {feed};
    while (!feed->feeds->is_stopping)
        feed_sleep(feed, scan(&follower));
    const bool drained = drain(&follower);
    forget_sessions(&follower);
    return drained;
}
