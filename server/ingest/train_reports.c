#include "server/ingest/train_reports.h"

#include "api/events/progress_events.h"
#include "api/trainers/ray_report.h"
#include "server/ingest/gathered_points.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

/* What one text has reported. */
struct reported {
    struct reporter reporter;
    struct sent_checkpoints *sent;
    struct gathered_points points;
    struct batch checkpoints;
    struct buffer events;
};

static void reported_release(struct reported *reported)
{
    gathered_points_release(&reported->points);
    batch_release(&reported->checkpoints);
    buffer_release(&reported->events);
}

bool log_holds_reports(const struct report *log)
{
    return text_equal(log->values[LOG_SOURCE].text, "train_worker");
}

void train_reports_pass(struct train_reports *reports, const char *text, size_t size)
{
    const char *newline = size ? memrchr(text, '\n', size) : NULL;
    const size_t whole = newline ? (size_t)(newline + 1 - text) : 0;
    if (newline || reports->open_line.size > MAX_REPORT_LINE)
        reports->open_line.size = 0;
    buffer_append(&reports->open_line, text + whole, size - whole);
}

/* Rank 0's account is the one that stands, so it is always sent. */
static bool is_news(struct sent_checkpoints *sent, const struct ray_report *report)
{
    const uint64_t hash = hash_text((uint64_t)report->number, report->checkpoint);
    uint64_t *known = &sent->hashes[hash % COUNT(sent->hashes)];
    const bool is_new = *known != hash;
    *known = hash;
    return is_new || !report->world_rank;
}

static void add_points(struct gathered_points *points, const struct ray_report *report)
{
    const struct metrics *metrics = &report->metrics;
    for (const struct reported_metric *metric = metrics->items;
         metric < metrics->items + metrics->count; metric++)
        gathered_points_add(points, metric->name,
                            (struct point){report->step, report->time, metric->value});
    /* A report with no number in it is progress all the same. */
    if (!metrics->count)
        gathered_points_add(points, "step",
                            (struct point){report->step, report->time, (double)report->step});
}

static void add_report(struct reported *reported, const struct ray_report *report,
                       struct arena *scratch)
{
    struct reporter *reporter = &reported->reporter;
    if (!reporter->actor_id && report->actor_id)
        reporter->actor_id = arena_string(&reported->checkpoints.arena, report->actor_id);
    if (!reporter->actor_id)
        return;
    if (!report->world_rank)
        add_points(&reported->points, report);
    if (report->checkpoint && is_news(reported->sent, report))
        batch_add_checkpoint(&reported->checkpoints, reporter,
                             &(struct checkpoint){report->checkpoint, report->step, report->time,
                                                  metrics_to_json(&report->metrics, scratch),
                                                  report->world_rank ? CHECKPOINT_OF_ANY_RANK
                                                                     : CHECKPOINT_OF_RANK_0});
}

static void read_lines(struct reported *reported, const char *text, size_t size)
{
    SCOPED(arena) scratch = {0};
    struct ray_report report;
    for (const char *at = text; ray_report_next(&at, text + size, &report, &scratch);
         arena_reset(&scratch))
        add_report(reported, &report, &scratch);
}

bool train_reports_send(struct train_reports *reports, struct sink *sink, const struct report *log,
                        const char *text, size_t size, struct error *err)
{
    const struct value actor = log->values[LOG_ACTOR_ID];
    SCOPED(reported) reported = {{.cluster = log->values[FIELD_CLUSTER].text,
                                  .actor_id = actor.size ? actor.text : NULL,
                                  .feed = sink->feed},
                                 reports->sent};
    struct buffer *open_line = &reports->open_line;
    const size_t begun = open_line->size;
    if (begun) {
        buffer_append(open_line, text, size);
        read_lines(&reported, open_line->data, open_line->size);
        open_line->size = begun;
    } else {
        read_lines(&reported, text, size);
    }
    train_reports_pass(reports, text, size);
    gathered_points_write(&reported.points, &reported.reporter, &reported.events);
    progress_events_write(&reported.checkpoints, &reported.events);
    return sink_add_lines(sink, &reported.events, err);
}

void train_reports_release(struct train_reports *reports)
{
    buffer_release(&reports->open_line);
}
