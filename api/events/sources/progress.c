/* The events of series and checkpoints. Feeds send these, and exports have them. */
#include "api/events/source.h"
#include "store/chunks/chunks.h"
#include "store/model/kinds.h"
#include "store/model/progress/point_format.h"
#include "store/model/progress/reporter.h"

static const char *unless_empty(struct value text)
{
    return text.size ? text.text : NULL;
}

static bool read_reporter(const struct report *report, struct reporter *reporter, struct error *err)
{
    const struct value *values = report->values;
    *reporter = (struct reporter){values[FIELD_CLUSTER].text, unless_empty(values[PROGRESS_RUN_ID]),
                                  values[PROGRESS_ATTEMPT_ID].text,
                                  unless_empty(values[PROGRESS_ACTOR_ID])};
    if (report->kind == &series_kind && values[SERIES_TRIAL_ID].size) {
        *reporter =
            (struct reporter){reporter->cluster, .trial = {values[SERIES_TRIAL_ID].text,
                                                           values[SERIES_EXPERIMENT].text,
                                                           values[SERIES_TRIAL_FOLDER].text}};
        return report_check_sizes(report, err);
    }
    return reporter->run_id || reporter->actor_id ||
           error_invalid(err, ": expected a run_id or an actor_id");
}

/* Its id follows from the rest, whatever the sender says. */
static bool read_series(struct reading *reading, struct error *err)
{
    const Runledger__Points *given = reading->event->points;
    const struct value name = reading->report.values[SERIES_NAME];
    struct reporter reporter;
    struct points points;
    reading->is_empty = true;
    if (!read_reporter(&reading->report, &reporter, err))
        return false;
    if (!name.size || !given || strlen(given->feed) > MAX_ID_SIZE ||
        !points_unpack(value_bytes((const char *)given->packed.data, given->packed.len), &points,
                       reading->mapping->arena))
        return error_invalid(err, ": it has no name, or its points are missing or damaged");
    reporter.feed = *given->feed ? given->feed : NULL;
    batch_add_points(reading->batch, &reporter, name.text, points.items, points.count);
    return true;
}

static void write_series(struct writing *writing)
{
    const struct export_item *item = writing->item;
    Runledger__Points *out = message_new(&runledger__points__descriptor, writing->mapping->arena);
    out->packed = (ProtobufCBinaryData){item->chunk->data.size, (uint8_t *)item->chunk->data.text};
    out->feed = (char *)(item->feed ? item->feed : "");
    writing->event->points = out;
}

static bool read_checkpoint(struct reading *reading, struct error *err)
{
    struct report *report = &reading->report;
    const struct value path = report->values[CHECKPOINT_PATH];
    struct reporter reporter;
    if (!path.size || path.size > MAX_PATH_SIZE || !report->state || reading->event->inferred)
        return error_invalid(err, ": expected a path of 1 to %d bytes, and the status SAVED",
                             MAX_PATH_SIZE);
    report->values[CHECKPOINT_PATH] = checkpoint_path(path.text, &reading->batch->arena);
    return read_reporter(report, &reporter, err);
}

const struct source series_source = {RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__RUNLEDGER_SERIES,
                                     "record", &series_kind, .read = read_series,
                                     .write = write_series};

const struct source checkpoint_source = {RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__RUNLEDGER_CHECKPOINT,
                                         "record", &checkpoint_kind, .read = read_checkpoint};
