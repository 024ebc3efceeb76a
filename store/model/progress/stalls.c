#include "store/model/progress/stalls.h"

#include <stdlib.h>

#include "store/base/timestamp.h"

/* A feed that has not been heard for this long, and for --stall-after, is quiet. */
#define LEAST_PATIENCE (2 * MINUTE)

/* A run that has had only a few pauses has no habit of them. */
enum { PAUSES_BEFORE_A_HABIT = 3 };

struct silence {
    struct period period;
    bool is_gap; /* between two reports, and not at the start or the end of running */
};

struct inquiry {
    const struct stall_case *facts;
    struct silence *silences;
    size_t silence_count;
    int64_t *gaps; /* the lengths of the silences that are gaps, shortest first */
    size_t gap_count;
    int64_t short_gap_count; /* inside the bursts, at the least */
    struct stalls found;
    struct arena *arena;
};

static struct periods watched_parts(const struct inquiry *inquiry, struct period period)
{
    return periods_outside(inquiry->facts->unwatched, period, inquiry->arena);
}

static int ascending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Until its first progress, nothing says that a run reports any. */
static void list_silences(struct inquiry *inquiry)
{
    const struct stall_case *facts = inquiry->facts;
    const struct periods bursts = facts->digest->bursts;
    for (size_t i = 0; i < facts->running.count; i++) {
        const struct period running = facts->running.items[i];
        const struct periods quiet = periods_outside(
            bursts, (struct period){MAX(running.start, bursts.items->start), running.end},
            inquiry->arena);
        for (size_t k = 0; k < quiet.count; k++) {
            const struct period period = quiet.items[k];
            const bool starts_at_report = period.start > running.start || !i;
            const bool is_gap = starts_at_report && period.end < running.end;
            ARENA_PUSH(inquiry->arena, inquiry->silences, inquiry->silence_count) =
                (struct silence){period, is_gap};
        }
    }
}

static void measure_gaps(struct inquiry *inquiry)
{
    inquiry->gaps = ARENA_NEW(inquiry->arena, int64_t, inquiry->silence_count);
    for (size_t i = 0; i < inquiry->silence_count; i++)
        if (inquiry->silences[i].is_gap)
            inquiry->gaps[inquiry->gap_count++] =
                periods_length(watched_parts(inquiry, inquiry->silences[i].period));
    qsort(inquiry->gaps, inquiry->gap_count, sizeof *inquiry->gaps, ascending);
}

/* How many points a burst has depends on how they were batched, so its length stands for that. */
static int64_t count_short_gaps(const struct stall_case *facts)
{
    const struct digest *digest = facts->digest;
    int64_t with_gaps = 0;
    for (size_t i = 0; i < digest->bursts.count; i++)
        with_gaps += digest->bursts.items[i].end > digest->bursts.items[i].start;
    return MAX(periods_length(digest->bursts) - digest->closed_time, 0) /
               burst_slack(facts->stall_after) +
           MIN(with_gaps, PAUSES_BEFORE_A_HABIT);
}

/* The median. A gap is judged by the others, and one that can be a stall is among the longest. */
static int64_t usual_gap(const struct inquiry *inquiry, bool without_longest)
{
    const struct digest *digest = inquiry->facts->digest;
    const int64_t unlisted = inquiry->short_gap_count + digest->closed_gaps;
    const int64_t count = unlisted + (int64_t)inquiry->gap_count - without_longest;
    const int64_t middle = (count - 1) / 2;
    if (count <= 0 || middle < inquiry->short_gap_count)
        return 0;
    if (middle < unlisted)
        return digest->closed_time / digest->closed_gaps;
    return inquiry->gaps[middle - unlisted];
}

static int64_t least_stall(const struct inquiry *inquiry, bool is_gap)
{
    const int64_t usual = usual_gap(inquiry, is_gap);
    return MAX(inquiry->facts->stall_after,
               MIN(usual, DURATION_MAX / USUAL_GAPS_IN_A_STALL) * USUAL_GAPS_IN_A_STALL);
}

static void add_stall(struct inquiry *inquiry, struct period period)
{
    const struct periods parts = watched_parts(inquiry, period);
    for (size_t i = 0; i < parts.count; i++)
        periods_add(&inquiry->found.periods, parts.items[i], inquiry->arena);
}

static bool was_quiet_at(const struct stall_case *facts, int64_t time)
{
    return time - facts->watch.heard_until > MAX(facts->stall_after, LEAST_PATIENCE);
}

static void judge_ended(struct inquiry *inquiry, struct silence silence)
{
    const struct stall_case *facts = inquiry->facts;
    const struct periods bursts = facts->digest->bursts;
    struct period period = silence.period;
    if (facts->watch.type == WATCH_FEED && period.start >= bursts.items[bursts.count - 1].end &&
        was_quiet_at(facts, period.end))
        period.end = facts->watch.heard_until;
    if (periods_length(watched_parts(inquiry, period)) >= least_stall(inquiry, silence.is_gap))
        add_stall(inquiry, period);
}

/* Once a stall is overdue, a feed may confirm it or go quiet at any time, and the server may stop.
 * So it is looked at again and again, less often as it ages. */
static void judge_present(struct inquiry *inquiry, int64_t since)
{
    const struct stall_case *facts = inquiry->facts;
    const struct watch *watch = &facts->watch;
    if (watch->type == WATCH_NONE || !facts->is_running)
        return;
    const int64_t least = least_stall(inquiry, false);
    const struct period heard = {since, MIN(watch->heard_until, facts->now)};
    if (periods_length(watched_parts(inquiry, heard)) >= least) {
        const bool is_alive = watch->is_active && !was_quiet_at(facts, facts->now);
        add_stall(inquiry, (struct period){since, is_alive ? TIME_MAX : heard.end});
    }
    const int64_t silent =
        periods_length(watched_parts(inquiry, (struct period){since, facts->now}));
    const int64_t longest_wait = watch->type == WATCH_FEED ? 15 * SECOND : HOUR;
    inquiry->found.recheck =
        facts->now +
        (silent < least ? least - silent : MAX(MIN(silent / 10, longest_wait), 100 * MILLISECOND));
}

struct stalls find_stalls(const struct stall_case *facts, struct arena *arena)
{
    if (!facts->stall_after || !facts->digest->bursts.count)
        return (struct stalls){0};
    struct inquiry inquiry = {facts, .short_gap_count = count_short_gaps(facts), .arena = arena};
    list_silences(&inquiry);
    measure_gaps(&inquiry);
    for (size_t i = 0; i < inquiry.silence_count; i++) {
        if (inquiry.silences[i].period.end == TIME_MAX)
            judge_present(&inquiry, inquiry.silences[i].period.start);
        else
            judge_ended(&inquiry, inquiry.silences[i]);
    }
    return inquiry.found;
}
