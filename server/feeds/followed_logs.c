#include "server/feeds/followed_logs.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "server/feeds/log_listing.h"
#include "server/ingest/log_tail.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* Listing a lively folder may take a twentieth of a core, within these bounds. All the finished
 * ones together may take a hundredth. */
enum { LIVELY_SHARE = 20, FINISHED_SHARE = 100 };
#define SHORTEST_PAUSE (150 * MILLISECOND)
#define LONGEST_PAUSE SECOND

/* The rest of a line usually follows at once, and continuing one costs the store more. */
#define OPEN_LINE_HELD_FOR (500 * MILLISECOND)

/* The raylet, which names the node, starts after the first logs are written. */
#define NODE_AWAITED_FOR (30 * SECOND)

enum { LITTLE_TEXT = 64 << 10 };

struct followed_log {
    uint64_t stamp;     /* as of which all is sent */
    int64_t served;     /* when it was last read */
    int64_t held_since; /* 0 unless an unfinished line is waiting */
};

struct changed_log {
    const struct listed_log *listed;
    struct followed_log *log;
    struct log_bookmark *bookmark;
    bool is_large;
};

void followed_logs_forget(struct followed_logs *folder)
{
    log_bookmarks_release(&folder->bookmarks);
    arena_release(&folder->arena);
    folder->logs = (struct map){0};
    folder->origin.node_id = NULL;
    folder->has_bookmarks = false;
}

static void note_problem(struct followed_logs *folder, const char *file, const char *why)
{
    if (!*folder->problem)
        snprintf(folder->problem, sizeof folder->problem, "%.150s cannot be read: %.80s", file,
                 why);
}

static bool is_sent(const struct changed_log *change)
{
    const struct listed_log *listed = change->listed;
    const struct log_bookmark *bookmark = change->bookmark;
    return change->log->stamp == listed->stamp ||
           (bookmark->inode == listed->inode && bookmark->modified == listed->modified &&
            bookmark->size == listed->size && !listed->name.is_gzipped);
}

/* So that a rank that floods its log holds up no other. */
static int compare_turns(const void *left, const void *right)
{
    const struct changed_log *a = left, *b = right;
    if (a->is_large != b->is_large)
        return a->is_large - b->is_large;
    return (a->log->served > b->log->served) - (a->log->served < b->log->served);
}

static size_t find_changed_logs(struct followed_logs *folder, struct log_listing *listing,
                                struct changed_log **changes)
{
    const bool awaits_node = !folder->origin.node_id && !folder->feed->feeds->is_stopping &&
                             time_monotonic() - folder->first_look < NODE_AWAITED_FOR;
    size_t count = 0;
    for (const struct map_entry *entry = listing->logs.first; entry; entry = entry->next) {
        const struct listed_log *listed = entry->value;
        if (listed->name.is_on_each_node && awaits_node) {
            folder->is_settled = false;
            continue;
        }
        struct map_entry *known =
            map_entry(&folder->logs, &folder->arena, entry->key, entry->key_size);
        if (!known->value)
            known->value = ARENA_NEW(&folder->arena, struct followed_log, 1);
        struct log_bookmark *bookmark = log_bookmark_of(
            &folder->bookmarks, log_name_id(&listed->name, &folder->origin, &listing->arena));
        const int64_t unsent = bookmark->inode == listed->inode && bookmark->size <= listed->size
                                   ? listed->size - bookmark->size
                                   : listed->size + bookmark->unread;
        const struct changed_log change = {listed, known->value, bookmark, unsent > LITTLE_TEXT};
        if (!is_sent(&change))
            ARENA_PUSH(&listing->arena, *changes, count) = change;
    }
    if (count)
        qsort(*changes, count, sizeof **changes, compare_turns);
    return count;
}

/* A gzipped file is read to its end, since finding a place in it costs as much. */
static bool may_go_on(const struct log_tail *tail, const struct log_look *look)
{
    return tail->sent <= LITTLE_TEXT || tail->file->unzipped || time_monotonic() < look->deadline;
}

static bool read_log(struct followed_logs *folder, int descriptor, const struct changed_log *change,
                     struct log_look *look, struct error *err)
{
    struct feed *feed = folder->feed;
    struct followed_log *log = change->log;
    const struct log_name *name = &change->listed->name;
    SCOPED(log_files) files = {0};
    if (!log_files_find(&files, descriptor, name->file)) {
        folder->is_settled = false;
        return true;
    }
    log->served = time_monotonic();
    const bool is_overdue = log->held_since && log->served - log->held_since >= OPEN_LINE_HELD_FOR;
    SCOPED(log_tail) tail = {
        .sink = feed->sink,
        .log = log_name_report(name, &folder->origin, &files.arena),
        .files = &files,
        .bookmark = change->bookmark,
        .reports = {&folder->bookmarks.checkpoints},
        .holds_open_line = !is_overdue && !feed->feeds->is_stopping &&
                           time_now() - change->listed->modified < OPEN_LINE_HELD_FOR,
    };
    while (log_tail_has_more(&tail) && may_go_on(&tail, look) && !feed->feeds->must_stop)
        if (!log_tail_step(&tail, err))
            return false;

    look->has_read |= tail.sent > 0;
    folder->is_behind |= log_tail_has_more(&tail);
    if (tail.state != TAIL_HOLDING)
        log->held_since = 0;
    else if (tail.sent || !log->held_since)
        log->held_since = log->served;
    if (*files.problem)
        note_problem(folder, name->file, files.problem);
    if (tail.state == TAIL_DONE && !*files.problem)
        log->stamp = change->listed->stamp;
    else
        folder->is_settled = false;
    return true;
}

static bool read_changed_logs(struct followed_logs *folder, int descriptor,
                              struct log_listing *listing, struct log_look *look, struct error *err)
{
    if (!folder->has_bookmarks &&
        !log_bookmarks_load(&folder->bookmarks, folder->feed->sink, folder->origin.cluster, err))
        return false;
    folder->has_bookmarks = folder->has_logs = folder->is_settled = true;
    log_folder_find_node(descriptor, &folder->origin, &folder->arena);

    struct changed_log *changes = NULL;
    const size_t count = find_changed_logs(folder, listing, &changes);
    for (size_t i = 0; i < count; i++) {
        const bool has_claim = !i || (look->is_lively && !changes[i - 1].is_large);
        if (!has_claim && time_monotonic() >= look->deadline) {
            folder->is_behind = true;
            folder->is_settled = false;
            break;
        }
        if (!read_log(folder, descriptor, &changes[i], look, err))
            return false;
    }
    return true;
}

static int64_t processor_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t pause_of(const struct followed_logs *folder, const struct log_look *look)
{
    if (folder->is_behind || folder->feed->feeds->is_stopping)
        return 0;
    if (folder->is_settled && !look->is_lively)
        return FINISHED_SHARE * folder->cost * (int64_t)look->folder_count;
    return MAX(SHORTEST_PAUSE, MIN(LIVELY_SHARE * folder->cost, LONGEST_PAUSE));
}

static bool lists_train_logs(const struct log_listing *listing)
{
    for (const struct map_entry *entry = listing->logs.first; entry; entry = entry->next)
        if (text_equal(((const struct listed_log *)entry->value)->name.source, "train_worker"))
            return true;
    return false;
}

static bool read_folder(struct followed_logs *folder, int descriptor, struct log_look *look,
                        struct error *err)
{
    SCOPED(log_listing) listing = {0};
    const int64_t started = time_monotonic();
    const int64_t cost_before = processor_time();
    log_listing_read(&listing, descriptor, folder->feed->feeds->options->logs);
    const int64_t listed = time_monotonic();
    folder->last_look = listed;
    folder->cost = processor_time() - cost_before;
    if (listing.failure)
        note_problem(folder, "a folder of logs", strerror(listing.failure));
    look->has_changed = folder->first_look && listing.stamp != folder->stamp;
    folder->is_settled = !listing.logs.count || (folder->is_settled && !look->has_changed);
    folder->stamp = listing.stamp;
    folder->has_train_logs = lists_train_logs(&listing);
    if (!folder->first_look)
        folder->first_look = listed;
    if (folder->is_settled)
        return true;
    folder->is_behind = !look->is_lively && started >= look->deadline;
    /* Or a folder of very many files would leave no time to read any. */
    look->deadline += listed - started;
    return folder->is_behind || read_changed_logs(folder, descriptor, &listing, look, err);
}

bool followed_logs_read(struct followed_logs *folder, struct log_look *look, struct error *err)
{
    const int64_t now = time_monotonic();
    const bool is_stopping = folder->feed->feeds->is_stopping;
    if (folder->last_look && now - folder->last_look < pause_of(folder, look))
        return true;
    /* Listing every folder of a long history at once would hold up the live one. */
    if (!look->is_lively && now >= look->deadline && (!folder->is_settled || is_stopping)) {
        look->ran_out_of_time = !folder->is_settled;
        return true;
    }
    *folder->problem = '\0';
    folder->is_behind = false;
    const int descriptor = log_folder_open(folder->path);
    if (descriptor < 0) {
        if (errno != ENOENT)
            note_problem(folder, "logs",
                         errno == ENOTDIR ? "it is a link or a file" : strerror(errno));
        folder->first_look = now;
        folder->is_settled = true;
        folder->has_train_logs = false;
        folder->stamp = 0;
        return true;
    }
    const int64_t started = time_now();
    const bool ok = read_folder(folder, descriptor, look, err);
    close(descriptor);
    if (ok && !folder->is_behind)
        folder->read_until = started;
    look->ran_out_of_time = folder->is_behind;
    if (folder->is_settled && !look->is_lively)
        followed_logs_forget(folder);
    return ok;
}
