#include "store/model/progress/run_progress.h"

#include "store/base/json_writer.h"
#include "store/base/timestamp.h"
#include "store/model/diagnosis/failure.h"
#include "store/model/goodput.h"
#include "store/model/kinds.h"
#include "store/model/progress/reporter.h"
#include "store/model/progress/stalls.h"

const struct record *attempt_at(const struct record *attempts, size_t count, int64_t time)
{
    size_t low = 1, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (attempts[middle].sort_time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return count ? &attempts[low - 1] : NULL;
}

const struct record *newest_reporter(const struct progress_evidence *evidence)
{
    const struct record *newest = NULL;
    for (size_t i = 0; i < evidence->reporter_count; i++)
        if (evidence->reporters[i].values[REPORTER_LAST_TIME].integer >
            (newest ? newest->values[REPORTER_LAST_TIME].integer : 0))
            newest = &evidence->reporters[i];
    return newest;
}

static bool progress_was_seen(const struct progress_evidence *evidence)
{
    return evidence->last_checkpoint || newest_reporter(evidence);
}

bool progress_is_from_ray(const struct progress_evidence *evidence)
{
    const struct record *reporter = newest_reporter(evidence), *last = evidence->last_checkpoint;
    if (reporter)
        return record_text(reporter, PROGRESS_ACTOR_ID);
    return last && last->values[CHECKPOINT_SOURCE].integer != CHECKPOINT_POSTED;
}

static struct value describe_checkpoint(const struct record *checkpoint, struct arena *arena)
{
    const struct value step = checkpoint->values[CHECKPOINT_STEP];
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "path"), record_text(checkpoint, CHECKPOINT_PATH));
    if (value_is_set(step))
        jw_int(jw_key(&out, "step"), step.integer);
    else
        jw_null(jw_key(&out, "step"));
    jw_time(jw_key(&out, "time"), checkpoint->sort_time);
    jw_end_object(&out);
    return value_text_copy(arena, text.data, text.size);
}

/* A checkpoint that was written in the background may be of an earlier step than the points. */
static void note_newest(const struct digest *digest, const struct record *checkpoint,
                        struct value *values, struct arena *arena)
{
    const struct point *point = digest_newest(digest);
    if (point) {
        values[RUN_LAST_STEP] = value_int(point->step);
        values[RUN_LAST_PROGRESS_TIME] = value_int(point->time);
        values[RUN_LAST_METRICS] = digest_metrics(digest, arena);
    }
    if (!checkpoint)
        return;
    values[RUN_LAST_CHECKPOINT] = describe_checkpoint(checkpoint, arena);
    if (point && point->time > checkpoint->sort_time)
        return;
    values[RUN_LAST_PROGRESS_TIME] = value_int(checkpoint->sort_time);
    if (!point || checkpoint->values[CHECKPOINT_STEP].integer > point->step)
        values[RUN_LAST_STEP] = checkpoint->values[CHECKPOINT_STEP];
}

static void write_period(struct jw *out, const struct record *attempt, struct period period)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "attempt_id"), attempt ? record_id(attempt) : NULL);
    jw_time(jw_key(out, "start_time"), period.start);
    if (period.end == TIME_MAX)
        jw_null(jw_key(out, "end_time"));
    else
        jw_time(jw_key(out, "end_time"), period.end);
    jw_end_object(out);
}

/* A time for each attempt, or for the run if it has none. */
struct attempt_times {
    const struct run_course *course;
    int64_t *times;
    struct map by_id;
};

static struct attempt_times attempt_times_new(const struct run_course *course, struct arena *arena)
{
    struct attempt_times table = {course, ARENA_NEW(arena, int64_t, course->attempt_count + 1)};
    for (size_t i = 0; i < course->attempt_count; i++) {
        const struct value id = course->attempts[i].values[FIELD_ID];
        map_entry(&table.by_id, arena, id.text, id.size)->value = &table.times[i];
    }
    return table;
}

/* That of the attempt with this id, or else of the attempt of that time. */
static int64_t *attempt_time(const struct attempt_times *table, const char *id, int64_t time)
{
    const struct run_course *course = table->course;
    const struct map_entry *named = id ? map_find(&table->by_id, id, strlen(id)) : NULL;
    const struct record *open = attempt_at(course->attempts, course->attempt_count, time);
    return named ? named->value : &table->times[open ? open - course->attempts : 0];
}

const int64_t *work_starts(const struct run_course *course,
                           const struct progress_evidence *evidence, struct arena *arena)
{
    if (!progress_was_seen(evidence))
        return NULL;
    const struct attempt_times table = attempt_times_new(course, arena);
    for (size_t i = 0; i < evidence->reporter_count; i++) {
        const struct record *reporter = &evidence->reporters[i];
        int64_t *first =
            attempt_time(&table, record_text(reporter, PROGRESS_ATTEMPT_ID), reporter->sort_time);
        const int64_t start = digest_work_start(reporter);
        if (start && (!*first || start < *first))
            *first = start;
    }
    return table.times;
}

/* The time of each attempt's last checkpoint, or 0. */
static const int64_t *times_saved(const struct run_course *course,
                                  const struct progress_evidence *evidence, struct arena *arena)
{
    const struct attempt_times table = attempt_times_new(course, arena);
    for (size_t i = 0; i < evidence->checkpoint_count; i++) {
        const struct checkpoint_mark *mark = &evidence->checkpoints[i];
        *attempt_time(&table, mark->attempt_id, mark->time) = mark->time;
    }
    return table.times;
}

/* A run with no attempts is its own only one. The periods are in no order. */
static struct periods count_losses(const struct run_course *course,
                                   const struct progress_evidence *evidence,
                                   struct attempt_loss *losses, struct value *values,
                                   struct arena *arena)
{
    const int64_t *saved = times_saved(course, evidence, arena);
    struct periods all = {0};
    struct amounts hours = {0};
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_array(&out);
    for (size_t i = 0; i < MAX(course->attempt_count, 1); i++) {
        const struct record *attempt = course->attempt_count ? &course->attempts[i] : NULL;
        const struct record *failed = attempt ? attempt : course->run;
        if (!has_failed(failed))
            continue;
        const struct period unsaved = {
            MAX(failed->sort_time, saved[i]),
            value_or(failed->values[FIELD_END_TIME], value_int(failed->ended_by)).integer};
        const struct periods lost = periods_within(course->running, unsaved, arena);
        for (size_t k = 0; k < lost.count; k++) {
            periods_add(&all, lost.items[k], arena);
            write_period(&out, attempt, lost.items[k]);
        }
        if (!attempt)
            continue;
        const double seconds = seconds_between(0, periods_length(lost));
        losses[i] = (struct attempt_loss){
            value_real(seconds), value_real(attempt_gpus(attempt, arena) * seconds / 3600)};
        attempt_add_resources(attempt, seconds / 3600, &hours, arena);
    }
    jw_end_array(&out);
    periods_join(&all, 0);
    values[RUN_LOSSES] = value_text_copy(arena, text.data, text.size);
    values[RUN_LOST] = value_real(seconds_between(0, periods_length(all)));
    values[RUN_LOST_GPU_HOURS] = value_real(amounts_get(&hours, "GPU", arena));
    values[RUN_LOST_RESOURCE_HOURS] = amounts_as_json(&hours, arena);
    return all;
}

/* The stall that goes on is left to the live fields. */
static void count_stalls(const struct run_course *course, struct periods stalls,
                         struct periods wasted, struct value *values, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    int64_t stalled = 0;
    values[RUN_STALLED] = value_int(false);
    jw_begin_array(&out);
    for (size_t i = 0; i < stalls.count; i++) {
        const struct period stall = stalls.items[i];
        write_period(&out, attempt_at(course->attempts, course->attempt_count, stall.start), stall);
        if (stall.end == TIME_MAX) {
            values[RUN_STALLED] = value_int(true);
            values[RUN_STALLED_SINCE] = value_int(stall.start);
            values[RUN_STALLED_RATE] = value_real(1);
        } else {
            stalled += stall.end - stall.start;
            periods_add(&wasted, stall, arena);
        }
    }
    jw_end_array(&out);
    periods_join(&wasted, 0);
    values[RUN_STALLS] = value_text_copy(arena, text.data, text.size);
    values[RUN_STALLED_TIME] = value_real(seconds_between(0, stalled));
    values[RUN_WASTED] = value_real(seconds_between(0, periods_length(wasted)));
}

static struct watch watch_of(const struct progress_evidence *evidence)
{
    const struct record *reporter = newest_reporter(evidence), *feed = evidence->feed;
    if (feed || (reporter && record_text(reporter, REPORTER_FEED)))
        return (struct watch){WATCH_FEED, feed ? feed->values[FEED_PROGRESS_READ_TIME].integer : 0,
                              feed && feed_is(feed, "ACTIVE")};
    return !progress_is_from_ray(evidence) ? (struct watch){WATCH_POSTS, evidence->now, true}
                                           : (struct watch){WATCH_NONE};
}

struct progress_outcome progress_of_run(const struct run_course *course,
                                        const struct progress_evidence *evidence,
                                        struct value *values, struct arena *arena)
{
    struct attempt_loss *losses = ARENA_NEW(arena, struct attempt_loss, course->attempt_count);
    if (!progress_was_seen(evidence))
        return (struct progress_outcome){losses};
    struct digest digest = {0};
    struct stall_case facts = {
        .digest = &digest,
        .running = course->running,
        .is_running = value_equal(course->run->values[FIELD_STATUS], value_text("RUNNING")),
        .watch = watch_of(evidence),
        .now = evidence->now,
        .stall_after = evidence->stall_after};
    for (size_t i = 0; i < evidence->reporter_count; i++) {
        digest_read(&digest, &evidence->reporters[i], arena);
        unwatched_read(&facts.unwatched, &evidence->reporters[i], arena);
    }
    for (size_t i = 0; i < evidence->checkpoint_count; i++) {
        const int64_t time = evidence->checkpoints[i].time;
        periods_add(&digest.bursts, (struct period){time, time}, arena);
    }
    periods_join(&digest.bursts, burst_slack(evidence->stall_after));
    periods_join(&facts.unwatched, 0);

    note_newest(&digest, evidence->last_checkpoint, values, arena);
    const struct stalls stalls = find_stalls(&facts, arena);
    count_stalls(course, stalls.periods, count_losses(course, evidence, losses, values, arena),
                 values, arena);
    if (course->run->phase == PHASE_OPEN && facts.watch.type != WATCH_NONE)
        values[RUN_WATCHED_UNTIL] = value_int(evidence->now);
    return (struct progress_outcome){losses, stalls.recheck};
}
