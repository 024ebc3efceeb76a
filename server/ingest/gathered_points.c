#include "server/ingest/gathered_points.h"

#include "api/events/progress_events.h"

void gathered_points_add(struct gathered_points *points, const char *name, struct point point)
{
    struct map_entry *entry = map_entry(&points->by_name, &points->arena, name, strlen(name));
    if (!entry->value)
        entry->value = ARENA_NEW(&points->arena, struct points, 1);
    struct points *series = entry->value;
    ARENA_PUSH(&points->arena, series->items, series->count) = point;
    points->count++;
}

void gathered_points_write(struct gathered_points *points, const struct reporter *reporter,
                           struct buffer *events)
{
    SCOPED(batch) batch = {0};
    for (const struct map_entry *entry = points->by_name.first; entry; entry = entry->next) {
        const struct points *series = entry->value;
        batch_add_points(&batch, reporter, entry->key, series->items, series->count);
    }
    progress_events_write(&batch, events);
    gathered_points_release(points);
}

void gathered_points_release(struct gathered_points *points)
{
    arena_release(&points->arena);
    *points = (struct gathered_points){0};
}
