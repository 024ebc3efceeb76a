#include "store/model/logs/links.h"

static const field_id link_fields[] = {LOG_NODE_ID,    LOG_JOB_ID,   LOG_RUN_ID, LOG_ATTEMPT_ID,
                                       LOG_WORLD_RANK, LOG_ACTOR_ID, LOG_PID};

struct log_links log_links_start(const struct record *log)
{
    struct log_links links = {log};
    memcpy(links.values, log->history.merged->values, sizeof links.values);
    links.values[LOG_SUBMISSION_ID] = log->values[LOG_SUBMISSION_ID];
    return links;
}

static void fill(struct value *values, const struct value *from)
{
    for (size_t i = 0; i < COUNT(link_fields); i++)
        values[link_fields[i]] = value_or(values[link_fields[i]], from[link_fields[i]]);
}

static bool differ(const struct value *a, const struct value *b, field_id field)
{
    return value_is_set(a[field]) && value_is_set(b[field]) && !value_equal(a[field], b[field]);
}

static int compare_starts(const struct claim *a, const struct claim *b)
{
    const int order = value_compare(a->values[FIELD_START_TIME], b->values[FIELD_START_TIME]);
    return order ? order : value_compare(a->values[FIELD_ID], b->values[FIELD_ID]);
}

void log_links_take(struct log_links *links, const struct claim *claims, size_t count)
{
    const struct claim *newest = NULL;
    for (const struct claim *claim = claims; count && claim < claims + count; claim++)
        if (!differ(links->values, claim->values, LOG_RUN_ID) &&
            (!newest || compare_starts(claim, newest) > 0))
            newest = claim;
    if (newest)
        fill(links->values, newest->values);
}

/* Coarse, so that it need not be looked at after each append. */
static int64_t period_of_last_write(const struct value *log)
{
    return log[LOG_LAST_WRITE_TIME].integer / PID_SLACK;
}

/* If not, its one time may be when it was copied or fetched, long after its process had ended. */
static bool was_seen_growing(const struct value *log)
{
    return log[FIELD_START_TIME].integer < log[LOG_LAST_WRITE_TIME].integer;
}

/* How long after the claimant's end the log began. */
static int64_t lateness(const struct value *log, const struct claim *claim)
{
    const struct value end = claim->values[FIELD_END_TIME];
    return value_is_set(end) ? MAX(log[FIELD_START_TIME].integer - end.integer, 0) : 0;
}

static bool fits(const struct value *log, const struct claim *claim)
{
    const struct value *said = claim->values;
    return !differ(log, said, LOG_WORKER_ID) && !differ(log, said, LOG_ACTOR_ID) &&
           !differ(log, said, LOG_JOB_ID) &&
           (lateness(log, claim) <= PID_SLACK || !was_seen_growing(log)) &&
           said[FIELD_START_TIME].integer / PID_SLACK <= period_of_last_write(log) + 1;
}

static bool is_nearer(const struct value *log, const struct claim *claim, const struct claim *other)
{
    const int64_t by = lateness(log, other) - lateness(log, claim);
    return by ? by > 0 : compare_starts(claim, other) < 0;
}

void log_links_guess(struct log_links *links, const struct claim *claims, size_t count)
{
    const struct claim *nearest = NULL;
    for (const struct claim *claim = claims; count && claim < claims + count; claim++) {
        if (!fits(links->values, claim))
            links->doubts_earlier |=
                value_equal(claim->values[LOG_ACTOR_ID], links->log->values[LOG_ACTOR_ID]);
        else if (!nearest || is_nearer(links->values, claim, nearest))
            nearest = claim;
    }
    if (nearest)
        fill(links->values, nearest->values);
}

struct report log_links_report(const struct log_links *links, struct arena *arena)
{
    const struct record *log = links->log;
    const struct report *earlier = log->history.analysis;
    struct report report = report_new(&log_kind, record_cluster(log), record_id(log), 0, arena);
    report.origin = ORIGIN_ANALYSIS;
    fill(report.values, links->values);
    if (earlier && !links->doubts_earlier && !differ(report.values, earlier->values, LOG_ACTOR_ID))
        fill(report.values, earlier->values);
    for (size_t i = 0; i < COUNT(link_fields); i++) {
        struct value *link = &report.values[link_fields[i]];
        const bool is_its_own = value_is_set(log->history.merged->values[link_fields[i]]);
        *link = is_its_own ? value_null() : value_copy(arena, *link);
    }
    return report;
}

bool log_links_are_stale(const struct record *before, const struct record *log)
{
    const struct value *old = before->values, *now = log->values;
    for (size_t i = 0; i < COUNT(link_fields); i++)
        if (!value_equal(old[link_fields[i]], now[link_fields[i]]))
            return true;
    if (!value_equal(old[LOG_SUBMISSION_ID], now[LOG_SUBMISSION_ID]))
        return true;
    return value_is_set(now[LOG_WORKER_ID]) &&
           (!value_equal(old[LOG_WORKER_ID], now[LOG_WORKER_ID]) ||
            !value_equal(old[FIELD_START_TIME], now[FIELD_START_TIME]) ||
            was_seen_growing(old) != was_seen_growing(now) ||
            (!value_is_set(now[LOG_ACTOR_ID]) &&
             period_of_last_write(old) != period_of_last_write(now)));
}
