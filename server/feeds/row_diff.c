#include "server/feeds/row_diff.h"

#include <stdlib.h>

#include "api/events/polled.h"
#include "server/feeds/feed.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"

/* Ray's order of keys differs from one reply to the next. */
static void put_sorted(const json_t *row, struct buffer *out)
{
    char *text = json_dumps(row, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    buffer_puts(out, text ? text : "null");
    free(text);
}

static void put_event(const struct poll_result *result, const char *reader, size_t reader_size,
                      int64_t window, const struct buffer *row, struct buffer *events)
{
    struct jw event = event_begin(events, POLLED_TYPE, result->cluster, result->time);
    jw_text(jw_key(&event, "list"), reader, reader_size);
    if (window >= 0)
        jw_int(jw_key(&event, "window_s"), window);
    buffer_append(jw_raw(jw_key(&event, "event_data")), row->data, row->size);
    event_end(&event);
}

/* With no id, it releases every row. */
static void put_release(const struct poll_result *result, const char *id, struct buffer *events)
{
    SCOPED(buffer) row = {0};
    struct jw out = {&row};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "id"), id);
    jw_end_object(&out);
    put_event(result, result->release_reader, strlen(result->release_reader), -1, &row, events);
}

static void put_releases(const struct seen_rows *seen, const struct poll_result *result,
                         struct buffer *events)
{
    if (!seen->time)
        put_release(result, NULL, events);
    for (const struct map_entry *entry = seen->hashes.first; entry; entry = entry->next)
        if (!json_object_get(result->rows, entry->key))
            put_release(result, strchr(entry->key, ' ') + 1, events);
}

void row_diff_put(struct seen_rows *seen, const struct poll_result *result, struct buffer *events)
{
    if (result->release_reader)
        put_releases(seen, result, events);

    struct seen_rows now = {.time = result->time, .is_whole = result->is_whole};
    const int64_t window = (MAX(result->time - seen->time, 0) + SECOND - 1) / SECOND;
    SCOPED(buffer) text = {0};
    const char *key;
    json_t *row;
    json_object_foreach ((json_t *)result->rows, key, row) {
        text.size = 0;
        put_sorted(row, &text);
        uint64_t *hash = ARENA_NEW(&now.arena, uint64_t, 1);
        *hash = hash_bytes(0, text.data, text.size);
        map_entry(&now.hashes, &now.arena, key, strlen(key))->value = hash;
        const uint64_t *before = map_entry(&seen->hashes, &seen->arena, key, strlen(key))->value;
        if (!before || *before != *hash)
            put_event(result, key, strcspn(key, " "), before || seen->is_whole ? window : -1, &text,
                      events);
    }
    seen_rows_release(seen);
    *seen = now;
}

void seen_rows_release(struct seen_rows *seen)
{
    arena_release(&seen->arena);
    *seen = (struct seen_rows){0};
}
