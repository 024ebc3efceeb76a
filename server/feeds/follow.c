/* --follow: finds the sessions and results under a folder, and keeps up with their files. It looks
 * at them afresh, by a rota, which works on any file system and holds no file open. */
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "api/events/tune.h"
#include "api/json/json.h"
#include "server/feeds/followed_experiment.h"
#include "server/feeds/followed_session.h"
#include "server/feeds/followed_snapshot.h"
#include "server/feeds/rota.h"
#include "server/ingest/files.h"
#include "server/ingest/trial_folder.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

#define SCAN_INTERVAL (200 * MILLISECOND)

/* A dying Ray gets its signal when we get ours, and writes its last events after that. */
#define QUIET_BEFORE_EXIT (2 * SECOND)

/* Ranks print while they die. But a job that lives on must leave us the time to take our leave. */
#define LOGS_AWAITED_AT_EXIT (15 * SECOND)

/* Of one scan, for the logs of lively folders; and as much again for all others. */
#define TIME_FOR_LOGS (200 * MILLISECOND)
#define TIME_FOR_EXPERIMENTS (200 * MILLISECOND)
#define TIME_FOR_SNAPSHOTS (50 * MILLISECOND)

/* Both spare a receiver the heartbeats of a collector with many finished sessions. */
#define SLOW_HEARTBEAT MINUTE
#define ENDS_CHECKED_EVERY (5 * MINUTE)

enum { SEARCH_DEPTH = 3, ENTRIES_PER_LOOK = 100 };

/* It may be a session, lie inside one, or hold some. Links are judged by where they lead. */
struct folder {
    struct rota_place place;
    const char *path;
    int depth; /* how much further down sessions may be */
    struct followed_session *session;
    struct followed_logs *logs;
    struct followed_snapshot snapshot;
    struct followed_experiment *experiment; /* NULL unless it is Tune's */
    int64_t listed;                         /* its time of change when it was last listed */
    size_t looks_to_skip; /* before it is listed anyway, since not every file system keeps that */
};

struct follower {
    struct feed *feed;
    struct map folders;  /* by path */
    struct map sessions; /* by cluster */
    struct rota rota;
    struct arena arena;
    int64_t ends_checked;
    int64_t time_spent_on_logs[2]; /* in this scan, by whether the folder is lively */
    bool saw_logs, is_behind;
    bool saw_change, warned_of_folder, warned_of_stray;
};

/* After a failed delivery, only the receiver knows how far we got. */
static void forget_sessions(struct follower *follower)
{
    for (const struct map_entry *entry = follower->sessions.first; entry; entry = entry->next)
        followed_session_release(entry->value);
    for (const struct map_entry *entry = follower->folders.first; entry; entry = entry->next) {
        const struct folder *folder = entry->value;
        if (folder->experiment)
            experiment_release(&folder->experiment->sent);
    }
    follower->folders = follower->sessions = (struct map){0};
    follower->rota = (struct rota){0};
    arena_release(&follower->arena);
}

static struct folder *add_folder(struct follower *follower, const char *path, int depth)
{
    struct map_entry *entry = map_entry(&follower->folders, &follower->arena, path, strlen(path));
    if (!entry->value)
        entry->value = ARENA_NEW(&follower->arena, struct folder, 1);
    struct folder *folder = entry->value;
    folder->place.folder = folder;
    folder->path = entry->key;
    folder->depth = MAX(folder->depth, depth);
    rota_add(&follower->rota, &folder->place, &follower->arena);
    return folder;
}

static struct followed_session *find_session(struct follower *follower, const char *cluster)
{
    struct error unusable;
    if (!cluster || !cluster_id_check("", cluster, &unusable))
        return NULL;
    struct map_entry *entry =
        map_entry(&follower->sessions, &follower->arena, cluster, strlen(cluster));
    if (!entry->value) {
        struct followed_session *session = ARENA_NEW(&follower->arena, struct followed_session, 1);
        *session = (struct followed_session){follower->feed, entry->key, &follower->arena};
        entry->value = session;
    }
    return entry->value;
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

static void note_absence(struct follower *follower, const struct folder *folder)
{
    if (folder->depth < SEARCH_DEPTH || follower->warned_of_folder)
        return;
    log_warning("%s: %s; waiting for it", follower->feed->id, strerror(errno));
    follower->warned_of_folder = true;
}

static void note_experiment(struct follower *follower, struct folder *folder)
{
    if (!folder->experiment)
        folder->experiment = ARENA_NEW(&follower->arena, struct followed_experiment, 1);
}

/* Tune writes to the driver's session first, and copies that to the results folder now and then. */
static void add_staged_experiments(struct follower *follower, const char *session)
{
    SCOPED(buffer) pattern = {0};
    glob_t found;
    for (const char *c = session; *c; c++)
        buffer_printf(&pattern, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
    buffer_puts(&pattern, "/artifacts/*/*/" STAGING_FOLDER);
    if (glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        note_experiment(follower, add_folder(follower, found.gl_pathv[i], 0));
    globfree(&found);
}

static void list_folder(struct follower *follower, struct folder *folder, const char *path,
                        bool is_in_session)
{
    SCOPED(buffer) child = {0};
    size_t count = 0;
    DIR *listing = opendir(path);
    if (!listing) {
        note_absence(follower, folder);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)); count++) {
        if (!is_in_session && is_export_file(entry->d_name)) {
            note_stray(follower, path);
        } else if (tune_is_state_file(entry->d_name)) {
            note_experiment(follower, folder);
        } else if (may_hold_sessions(entry, is_in_session)) {
            child.size = 0;
            buffer_printf(&child, "%s/%s", path, entry->d_name);
            if (!is_in_session && !text_starts_with(entry->d_name, "session_") &&
                is_trial_folder(buffer_text(&child)))
                note_experiment(follower, folder);
            else
                add_folder(follower, buffer_text(&child), folder->depth - 1);
        }
    }
    closedir(listing);
    folder->looks_to_skip =
        folder->place.is_lively || folder->depth == SEARCH_DEPTH ? count / ENTRIES_PER_LOOK : 0;
}

static bool look_at_logs(struct follower *follower, struct folder *folder, struct error *err)
{
    const int64_t started = time_monotonic();
    int64_t *spent = &follower->time_spent_on_logs[folder->place.is_lively];
    struct log_look look = {started + TIME_FOR_LOGS - *spent, folder->place.is_lively,
                            follower->rota.count};
    if (!followed_session_read_logs(folder->session, folder->logs, &look, err)) {
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        feed_note_logs_refused(follower->feed);
    }
    *spent += time_monotonic() - started;
    folder->place.is_due |= look.has_read; /* so that the feed's record is sent */
    if (look.has_changed)
        rota_note_change(&folder->place, started);
    follower->saw_logs |= look.has_read;
    follower->is_behind |= look.ran_out_of_time;
    return true;
}

static bool look_at(struct follower *follower, struct folder *folder, struct error *err)
{
    SCOPED(arena) arena = {0};
    char path[PATH_MAX];
    struct stat status;
    if (!realpath(folder->path, path) || stat(path, &status) != 0) {
        note_absence(follower, folder);
        folder->place.has_left = true;
        if (folder->logs)
            folder->logs->has_train_logs = false;
        folder->session = NULL;
        folder->logs = NULL;
        return true;
    }
    const char *cluster = session_in_path(arena_printf(&arena, "%s/", path), &arena);
    struct look look = {time_of_change(&status)};
    if (folder->depth && (folder->listed != look.changed || !folder->looks_to_skip--)) {
        folder->listed = look.changed;
        folder->looks_to_skip = 0;
        list_folder(follower, folder, path, cluster);
    }
    if (folder->experiment) {
        folder->experiment->is_due = true;
        look.changed = MAX(look.changed, folder->experiment->changed);
    }
    folder->session =
        find_session(follower, text_equal(file_name_of(path), STAGING_FOLDER) ? NULL : cluster);
    if (folder->session && text_equal(file_name_of(path), cluster))
        add_staged_experiments(follower, path);
    if (folder->session && !followed_session_read(folder->session, path, &look, err))
        return false;
    if (!folder->session)
        followed_snapshot_look(&folder->snapshot, path);
    follower->saw_change |= look.has_read;
    rota_note_look(&folder->place, look.changed, time_monotonic());
    folder->logs = folder->session && feed_reads_logs(follower->feed)
                       ? followed_session_logs(folder->session, path)
                       : NULL;
    return !folder->logs || look_at_logs(follower, folder, err);
}

/* Logs that a scan had no time for do not wait for their folder's turn. */
static bool has_backlog(const struct follower *follower, const struct folder *folder)
{
    const struct followed_logs *logs = folder->logs;
    return logs && (logs->is_behind || (!logs->is_settled && !logs->has_bookmarks)) &&
           feed_reads_logs(follower->feed);
}

static bool look_round(struct follower *follower, bool at_all, struct error *err)
{
    rota_plan(&follower->rota, time_monotonic());
    add_folder(follower, follower->feed->target, SEARCH_DEPTH)->place.is_due = true;
    for (size_t i = 0; i < follower->rota.count && !follower->feed->feeds->must_stop; i++) {
        struct folder *folder = follower->rota.places[i]->folder;
        if (at_all)
            folder->looks_to_skip = 0;
        if (at_all || folder->place.is_due) {
            if (!look_at(follower, folder, err))
                return false;
        } else if (has_backlog(follower, folder) && !look_at_logs(follower, folder, err)) {
            return false;
        }
    }
    return true;
}

static void check_ends(struct follower *follower, int64_t now)
{
    json_auto_t *clusters = NULL, *ended = json_object();
    struct error ignored;
    if (follower->sessions.count <= ROTA_NEWEST ||
        now - follower->ends_checked < ENDS_CHECKED_EVERY)
        return;
    follower->ends_checked = now;
    if (!sink_list(follower->feed->sink, "/api/v1/clusters", "status", "ENDED", &clusters,
                   &ignored))
        return;
    for (size_t i = 0; i < json_array_size(clusters); i++)
        json_object_set_new(
            ended, json_string_value(json_member(json_array_get(clusters, i), "id")), json_true());
    for (const struct map_entry *entry = follower->sessions.first; entry; entry = entry->next) {
        struct followed_session *session = entry->value;
        const bool is_over = json_object_get(ended, session->cluster);
        if (is_over != session->is_over)
            session->announced = 0;
        session->is_over = is_over;
    }
}

/* Each status names its own cluster, so that they all go in one batch. */
static bool send_statuses(struct feed *feed, const struct buffer *events, struct error *err)
{
    feed->sink->sender.cluster = NULL;
    return sink_add_lines(feed->sink, events, err) && sink_flush(feed->sink, err);
}

static bool announce(struct follower *follower, struct error *err)
{
    struct feed *feed = follower->feed;
    const int64_t now = time_monotonic(), usual = feed_heartbeat_interval(feed);
    const int64_t slow = MAX(usual, MIN(feed->sink->lost_after / 4, SLOW_HEARTBEAT));
    SCOPED(buffer) events = {0};
    if (feed->feeds->collector)
        check_ends(follower, now);
    for (size_t i = 0; i < follower->rota.count; i++) {
        const struct folder *folder = follower->rota.places[i]->folder;
        if (folder->session && (folder->place.is_due || feed->feeds->collector))
            followed_session_announce(folder->session, now, folder->place.is_lively ? usual : slow,
                                      &events);
    }
    return send_statuses(feed, &events, err);
}

/* They come after the events and logs, which say whose they are, and may tell the same. */
static bool read_snapshots(struct follower *follower, struct error *err)
{
    const int64_t deadline = time_monotonic() + TIME_FOR_SNAPSHOTS;
    for (size_t i = 0; i < follower->rota.count && !follower->is_behind; i++) {
        struct folder *folder = follower->rota.places[i]->folder;
        if (folder->snapshot.due && time_monotonic() < deadline &&
            !followed_snapshot_read(&folder->snapshot, folder->path, follower->feed, err))
            return false;
    }
    return true;
}

/* They come after the events, whose actors tell a trial's cluster and job. */
static bool read_experiments(struct follower *follower, struct error *err)
{
    const int64_t deadline = time_monotonic() + TIME_FOR_EXPERIMENTS;
    const struct map *sessions = &follower->sessions;
    for (size_t i = 0; i < follower->rota.count && !follower->feed->feeds->must_stop; i++) {
        const struct folder *folder = follower->rota.places[i]->folder;
        struct experiment_look look = {folder->path,
                                       sessions->count == 1 ? sessions->first->key : NULL};
        if (!folder->experiment || !folder->experiment->is_due)
            continue;
        if (time_monotonic() > deadline)
            follower->is_behind = true;
        else if (!followed_experiment_read(folder->experiment, &look, follower->feed, err))
            return false;
        follower->saw_logs |= look.has_read;
    }
    return true;
}

/* Gives the time to wait before the next. */
static int64_t scan(struct follower *follower, bool at_all)
{
    struct error err;
    const int64_t started = time_monotonic();
    follower->saw_change = follower->saw_logs = follower->is_behind = false;
    memset(follower->time_spent_on_logs, 0, sizeof follower->time_spent_on_logs);
    const bool ok = look_round(follower, at_all, &err) && announce(follower, &err) &&
                    read_snapshots(follower, &err) && read_experiments(follower, &err);
    if (!ok)
        forget_sessions(follower);
    const int64_t backoff = feed_note_delivery(follower->feed, ok, &err);
    if (ok && follower->is_behind)
        return 0;
    /* Finding that nothing has changed may take a fifth of a core, and no more. */
    const int64_t idle_cost =
        follower->saw_change || follower->saw_logs ? 0 : time_monotonic() - started;
    return MAX(backoff, MAX(SCAN_INTERVAL, MIN(4 * idle_cost, 5 * SECOND)));
}

/* Tells the receiver that the silence to come is meant. */
static bool take_leave(struct follower *follower)
{
    struct error err;
    SCOPED(buffer) events = {0};
    for (size_t i = 0; i < follower->rota.count; i++) {
        const struct folder *folder = follower->rota.places[i]->folder;
        if (folder->session)
            followed_session_take_leave(folder->session, &events);
    }
    const bool ok = send_statuses(follower->feed, &events, &err);
    feed_note_delivery(follower->feed, ok, &err);
    return ok;
}

static bool drain(struct follower *follower)
{
    struct feed *feed = follower->feed;
    bool is_first = true;
    const int64_t started = time_monotonic();
    for (int64_t quiet_since = started; !feed->feeds->must_stop; is_first = false) {
        scan(follower, is_first);
        const bool awaits_logs = time_monotonic() - started < LOGS_AWAITED_AT_EXIT;
        if (follower->saw_change || follower->is_behind || (follower->saw_logs && awaits_logs) ||
            feed->failures)
            quiet_since = time_monotonic();
        if (time_monotonic() - quiet_since >= QUIET_BEFORE_EXIT && take_leave(follower))
            return true;
        feed_sleep_while_draining(feed, follower->is_behind && !feed->failures ? 0 : SCAN_INTERVAL);
    }
    return !feed->failures && !follower->is_behind;
}

bool follow_run(struct feed *feed)
{
    struct follower follower = {feed, .ends_checked = time_monotonic()};
    while (!feed->feeds->is_stopping)
        feed_sleep(feed, scan(&follower, false));
    const bool drained = drain(&follower);
    forget_sessions(&follower);
    return drained;
}
