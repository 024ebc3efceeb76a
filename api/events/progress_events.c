#include "api/events/progress_events.h"

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "store/chunks/point_chunk.h"
#include "store/model/kinds.h"
#include "store/model/progress/point_format.h"

static void write_item(const struct export_item *item, struct buffer *lines)
{
    SCOPED(arena) arena = {0};
    SCOPED(mapping) mapping = {&arena};
    envelope_write(&mapping, FORMAT_JSON, export_event_write(item, 0, &mapping), lines);
}

static void write_piece(const struct point_piece *piece, struct buffer *lines)
{
    for (size_t first = 0; first < piece->points.count; first += POINTS_PER_CHUNK) {
        SCOPED(arena) arena = {0};
        const struct points part = {piece->points.items + first,
                                    MIN(piece->points.count - first, POINTS_PER_CHUNK)};
        const struct chunk chunk = {.data = points_pack(part, &arena)};
        const struct export_item item = {
            series_report(&piece->reporter, piece->name, part.items->time, &arena), .chunk = &chunk,
            .feed = piece->reporter.feed};
        item.report.values[SERIES_ATTEMPT_ID] = value_text(piece->reporter.attempt_id);
        write_item(&item, lines);
    }
}

void progress_events_write(const struct batch *batch, struct buffer *lines)
{
    for (size_t i = 0; i < batch->count; i++)
        write_item(&(struct export_item){batch->reports[i]}, lines);
    for (size_t i = 0; i < batch->point_piece_count; i++)
        write_piece(&batch->point_pieces[i], lines);
}
