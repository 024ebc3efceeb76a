#include "store/write/silence.h"

#include "store/model/inference.h"
#include "store/model/kinds.h"

#define NO_HEAD "head_node_died"
#define NO_ANSWER "no_answer"

struct signs {
    bool is_headless; /* a head node died, and none is alive */
    bool is_watched;  /* some feed should answer */
    bool is_silent;   /* and none of those does */
};

/* A poll asks Ray itself, so where there is one, a collector's heartbeat does not count. */
static bool read_signs(struct workset *set, int64_t cluster, struct signs *signs, struct error *err)
{
    static const char sql[] =
        "SELECT (SELECT min(phase) FROM nodes WHERE cluster = ?1 AND is_head_node = 1), COALESCE("
        "  (SELECT min(phase) FROM feeds WHERE cluster = ?1 AND type = 'POLL'),"
        "  (SELECT min(phase) FROM feeds WHERE cluster = ?1 AND collector IS NOT NULL))";
    SCOPED(stmt) row = stmt_start(set->db, sql, ARGS(value_int(cluster)));
    *signs = (struct signs){0};
    if (stmt_next(&row)) {
        const struct value liveliest_feed = stmt_value(&row, 1);
        *signs = (struct signs){stmt_value(&row, 0).integer == PHASE_ENDED,
                                value_is_set(liveliest_feed), liveliest_feed.integer != PHASE_OPEN};
    }
    return stmt_finish(&row, err);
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

/* The conclusion stays, overruled, so that what followed from it is seen to have lost its ground.
 */
static void withdraw(struct workset *set, struct entry *cluster, const char *reason)
{
    const struct record *record = workset_record(set, cluster);
    if (!record || !value_equal(record->values[FIELD_INFERRED], value_text(reason)))
        return;
    struct report overruled = *record->history.conclusion;
    overruled.time = 0;
    conclude(set, cluster, overruled);
}

static bool should_answer(const struct record *feed)
{
    return value_equal(feed->values[FEED_TYPE], value_text("POLL")) ||
           value_is_set(feed->values[FEED_COLLECTOR]);
}

static bool note_feed(struct workset *set, const struct recheck_times *times, struct entry *feed,
                      const struct record *before, struct error *err)
{
    const bool answers = feed->record.phase == PHASE_OPEN;
    const bool is_new = !value_is_set(before->values[FIELD_STATUS]);
    if (answers && !rechecks_queue(set, feed, RECHECK_AT, times->now + times->lost_after, err))
        return false;
    if (feed->record.phase == before->phase && !is_new)
        return true;

    struct entry *cluster;
    struct signs signs;
    if (!find_cluster(set, feed, &cluster, &signs, err))
        return false;
    if (!answers)
        return rechecks_queue(set, cluster, RECHECK_UNLESS_QUEUED, times->now, err);
    if (!signs.is_silent)
        withdraw(set, cluster, NO_ANSWER);
    return true;
}

bool silence_note_change(struct workset *set, const struct recheck_times *times,
                         struct entry *entry, const struct record *before, struct error *err)
{
    const struct record *record = &entry->record;
    if (!times->lost_after)
        return true;
    if (record->kind == &feed_kind)
        return !should_answer(record) || note_feed(set, times, entry, before, err);
    const bool is_head = record->kind == &node_kind && record->values[NODE_IS_HEAD].integer;
    if (!is_head && (record->kind != &cluster_kind || record->phase != PHASE_OPEN))
        return true;

    struct entry *cluster;
    struct signs signs;
    if (!find_cluster(set, entry, &cluster, &signs, err))
        return false;
    /* A live head disproves that none was, however late we read of it. */
    if (is_head && record->phase == PHASE_OPEN)
        withdraw(set, cluster, NO_HEAD);
    return (!signs.is_headless && !signs.is_watched) ||
           rechecks_queue(set, cluster, RECHECK_AT, times->now + times->lost_after, err);
}

bool silence_recheck(struct workset *set, const struct recheck_times *times, struct entry *entry,
                     struct error *err)
{
    const struct record *record = &entry->record;
    struct signs signs = {.is_silent = true};
    if (!times->lost_after || record->phase != PHASE_OPEN)
        return true;
    if (record->kind == &cluster_kind && !read_signs(set, entry->key.cluster, &signs, err))
        return false;
    if (signs.is_headless)
        conclude(set, entry, conclude_from_silence(record, "ENDED", NO_HEAD, &set->arena));
    else if (signs.is_silent)
        conclude(set, entry, conclude_from_silence(record, "LOST", NO_ANSWER, &set->arena));
    return true;
}
