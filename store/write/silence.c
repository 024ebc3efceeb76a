#include "store/write/silence.h"

#include "store/model/inference.h"
#include "store/model/kinds.h"

#define NO_HEAD "head_node_died"
#define NO_ANSWER "no_answer"
#define NO_COLLECTOR "collector_stopped"

/* Of the feeds that should answer. */
enum watch { UNWATCHED, ANSWERING, SILENT, TOOK_LEAVE };

struct signs {
    bool is_headless;  /* a head node died, and none is alive */
    bool is_shut_down; /* it was told to, and no other node is left to wait for a new one */
    bool is_polled;
    enum watch watch;
};

static bool read_nodes(struct workset *set, int64_t cluster, struct signs *signs, struct error *err)
{
    static const char heads[] =
        "SELECT min(phase) FROM nodes WHERE cluster = ?1 AND is_head_node = 1";
    static const char shut_down[] =
        "SELECT count(*) FROM nodes WHERE cluster = ?1 AND is_head_node = 1"
        " AND state_message LIKE '" ORDERLY_DEATH "%'"
        " AND NOT EXISTS (SELECT 1 FROM nodes WHERE cluster = ?1 AND phase = ?2)";
    int64_t phase = PHASE_OPEN, count = 0;
    if (!db_get_int(set->db, heads, ARGS(value_int(cluster)), &phase, err) ||
        (phase == PHASE_ENDED &&
         !db_get_int(set->db, shut_down, ARGS(value_int(cluster), value_int(PHASE_OPEN)), &count,
                     err)))
        return false;
    signs->is_headless = phase == PHASE_ENDED;
    signs->is_shut_down = count > 0;
    return true;
}

/* One feed that answers is enough. Otherwise the one that was heard last tells how it ended. A poll
 * asks Ray itself, so while there is one, a collector's heartbeat does not count. */
static bool read_feeds(struct workset *set, int64_t cluster, struct signs *signs, struct error *err)
{
    static const char sql[] = "SELECT type, status, phase FROM feeds WHERE cluster = ?1"
                              " AND (type = 'POLL' OR collector IS NOT NULL)"
                              " ORDER BY COALESCE(last_heard_time, 0)";
    enum watch polls = UNWATCHED, followers = UNWATCHED;
    SCOPED(stmt) row = stmt_start(set->db, sql, ARGS(value_int(cluster)));
    while (stmt_next(&row)) {
        enum watch *watch =
            value_equal(stmt_value(&row, 0), value_text("POLL")) ? &polls : &followers;
        if (*watch == ANSWERING)
            continue;
        if (value_equal(stmt_value(&row, 1), value_text("STOPPED")))
            *watch = TOOK_LEAVE;
        else
            *watch = stmt_value(&row, 2).integer == PHASE_OPEN ? ANSWERING : SILENT;
    }
    signs->is_polled = polls != UNWATCHED;
    const bool is_left_to_followers =
        !signs->is_polled || (polls == TOOK_LEAVE && followers == ANSWERING);
    signs->watch = is_left_to_followers ? followers : polls;
    return stmt_finish(&row, err);
}

static bool read_signs(struct workset *set, int64_t cluster, struct signs *signs, struct error *err)
{
    return read_nodes(set, cluster, signs, err) && read_feeds(set, cluster, signs, err);
}

static bool find_cluster(struct workset *set, const struct entry *entry, struct entry **cluster,
                         struct signs *signs, struct error *err)
{
    const char *id = record_cluster(&entry->record);
    return workset_get(set, &cluster_kind, id, id, cluster, err) &&
           read_signs(set, entry->key.cluster, signs, err);
}

static void conclude(struct workset *set, struct entry *entry, struct report conclusion)
{
    history_add(&entry->record.history, &conclusion, &set->arena);
    workset_touch(set, entry);
}

static const struct record *if_concluded(struct workset *set, struct entry *cluster,
                                         const char *reason)
{
    const struct record *record = workset_record(set, cluster);
    return record && value_equal(record->values[FIELD_INFERRED], value_text(reason)) ? record
                                                                                     : NULL;
}

/* The conclusion stays, overruled, so that what followed from it is seen to have lost its ground.
 */
static void withdraw(struct workset *set, struct entry *cluster, const char *reason)
{
    const struct record *record = if_concluded(set, cluster, reason);
    if (!record)
        return;
    struct report overruled = *record->history.conclusion;
    overruled.time = 0;
    conclude(set, cluster, overruled);
}

static void remove_record(struct workset *set, struct entry *entry)
{
    if (history_is_empty(&entry->record.history))
        return;
    entry->record.history = (struct history){0};
    workset_touch(set, entry);
}

static bool is_poll(const struct record *feed)
{
    return value_equal(feed->values[FEED_TYPE], value_text("POLL"));
}

/* A poll's record with no cluster lasts until the poll works, stops or is silent. */
static bool clear_lone_record(struct workset *set, const struct record *feed, struct error *err)
{
    struct entry *lone;
    if (!is_poll(feed) || !feed_is(feed, record_cluster(feed) ? "ACTIVE" : "STOPPED"))
        return true;
    if (!workset_get(set, &feed_kind, NULL, record_id(feed), &lone, err))
        return false;
    remove_record(set, lone);
    return true;
}

static bool note_feed(struct workset *set, const struct recheck_times *times, struct entry *feed,
                      const struct record *before, struct error *err)
{
    const struct record *record = &feed->record;
    const bool has_stopped = feed_is(record, "STOPPED");
    const bool answers = record->phase == PHASE_OPEN && !has_stopped;
    const bool is_back = !value_is_set(before->values[FIELD_STATUS]) || feed_is(before, "STOPPED");
    const bool was_heard = is_back || !value_equal(record->values[FEED_LAST_HEARD_TIME],
                                                   before->values[FEED_LAST_HEARD_TIME]);
    const int64_t due = times->now + times->lost_after;
    if (answers &&
        !rechecks_queue(set, feed, was_heard ? RECHECK_AT : RECHECK_UNLESS_QUEUED, due, err))
        return false;
    if (!record_cluster(record) || (record->phase == before->phase && !is_back && !has_stopped))
        return true;

    struct entry *cluster;
    struct signs signs;
    if (!find_cluster(set, feed, &cluster, &signs, err))
        return false;
    /* It has as long to come back as one that said nothing. */
    if (has_stopped)
        return rechecks_queue(set, cluster, signs.is_headless ? RECHECK_UNLESS_QUEUED : RECHECK_AT,
                              due, err);
    if (!answers)
        return rechecks_queue(set, cluster, RECHECK_UNLESS_QUEUED, times->now, err);
    if (signs.watch == ANSWERING && (is_poll(record) || !signs.is_polled)) {
        withdraw(set, cluster, NO_ANSWER);
        if (!signs.is_polled) /* a poll's answer is an event, which does this by itself */
            withdraw(set, cluster, NO_COLLECTOR);
    }
    return true;
}

/* The death of the head explains a silence, and a live head disproves that none was, however late
 * we read of either. */
static void note_head(struct workset *set, const struct record *head, struct entry *cluster,
                      const struct signs *signs)
{
    const struct record *lost = if_concluded(set, cluster, NO_ANSWER);
    if (head->phase == PHASE_OPEN)
        withdraw(set, cluster, NO_HEAD);
    else if (lost && signs->is_headless)
        conclude(set, cluster, conclude_from_silence(lost, "ENDED", NO_HEAD, &set->arena));
}

bool silence_note_change(struct workset *set, const struct recheck_times *times,
                         struct entry *entry, const struct record *before, struct error *err)
{
    const struct record *record = &entry->record;
    if (record->kind == &feed_kind) {
        const bool should_answer = is_poll(record) || value_is_set(record->values[FEED_COLLECTOR]);
        return (!times->lost_after || !should_answer ||
                note_feed(set, times, entry, before, err)) &&
               clear_lone_record(set, record, err);
    }
    const bool is_head = record->kind == &node_kind && record->values[NODE_IS_HEAD].integer;
    if (!times->lost_after ||
        (!is_head && (record->kind != &cluster_kind || record->phase != PHASE_OPEN)))
        return true;

    struct entry *cluster;
    struct signs signs;
    if (!find_cluster(set, entry, &cluster, &signs, err))
        return false;
    if (is_head)
        note_head(set, record, cluster, &signs);
    const int64_t wait =
        signs.is_shut_down ? MIN(times->grace, times->lost_after) : times->lost_after;
    return (!signs.is_headless && signs.watch == UNWATCHED) ||
           rechecks_queue(set, cluster, RECHECK_AT, times->now + wait, err);
}

bool silence_recheck(struct workset *set, const struct recheck_times *times, struct entry *entry,
                     struct error *err)
{
    const struct record *record = &entry->record;
    struct signs signs = {0};
    if (!times->lost_after || record->phase != PHASE_OPEN)
        return true;
    if (record->kind == &cluster_kind) {
        if (!read_signs(set, entry->key.cluster, &signs, err))
            return false;
    } else if (!record_cluster(record)) {
        remove_record(set, entry);
    } else if (!feed_is(record, "STOPPED")) {
        signs.watch = SILENT;
    }
    if (signs.is_headless)
        conclude(set, entry, conclude_from_silence(record, "ENDED", NO_HEAD, &set->arena));
    else if (signs.watch == TOOK_LEAVE)
        conclude(set, entry, conclude_from_silence(record, "ENDED", NO_COLLECTOR, &set->arena));
    else if (signs.watch == SILENT)
        conclude(set, entry, conclude_from_silence(record, "LOST", NO_ANSWER, &set->arena));
    return true;
}
