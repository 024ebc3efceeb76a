#include "server/ingest/log_bookmark.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

void log_edges_add(struct log_edges *edges, const char *bytes, size_t size)
{
    const size_t had = log_edge_size(edges->size), added = MIN(size, LOG_EDGE_SIZE);
    const size_t kept = MIN(had, LOG_EDGE_SIZE - added);
    memcpy(edges->head + had, bytes, MIN(size, LOG_EDGE_SIZE - had));
    memmove(edges->tail, edges->tail + had - kept, kept);
    memcpy(edges->tail + kept, bytes + size - added, added);
    edges->size += (int64_t)size;
}

static uint64_t hash_edge(const char *edge, int64_t size)
{
    return size ? hash_bytes(0, edge, log_edge_size(size)) : 0;
}

bool log_bookmark_fits_head(const struct log_bookmark *bookmark, const char *head)
{
    return hash_edge(head, bookmark->size) == bookmark->head_hash;
}

bool log_bookmark_fits_tail(const struct log_bookmark *bookmark, const char *tail)
{
    return hash_edge(tail, bookmark->size) == bookmark->tail_hash;
}

bool log_bookmark_fits(const struct log_bookmark *bookmark, const struct log_edges *edges)
{
    return edges->size == bookmark->size && log_bookmark_fits_head(bookmark, edges->head) &&
           log_bookmark_fits_tail(bookmark, edges->tail);
}

static const char *format(const struct log_bookmark *bookmark, struct arena *arena)
{
    return arena_printf(
        arena, "%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64,
        bookmark->start, bookmark->size, bookmark->unread, bookmark->head_hash, bookmark->tail_hash,
        bookmark->inode, bookmark->modified);
}

static bool parse(const char *text, struct log_bookmark *bookmark)
{
    enum { SIZE_COUNT = 3 };
    uint64_t numbers[7];
    for (size_t i = 0; i < COUNT(numbers); i++) {
        char *end;
        numbers[i] = strtoull(text, &end, 16);
        if (end == text || *end != (i + 1 < COUNT(numbers) ? '-' : '\0') ||
            (i < SIZE_COUNT && numbers[i] > INT64_MAX / 8))
            return false;
        text = end + 1;
    }
    *bookmark = (struct log_bookmark){(int64_t)numbers[0], (int64_t)numbers[1], (int64_t)numbers[2],
                                      numbers[3],          numbers[4],          numbers[5],
                                      (int64_t)numbers[6]};
    return true;
}

size_t log_block_size(const char *text, size_t size)
{
    const size_t most = MIN(size, LOG_CHUNK_SIZE);
    const char *newline = most ? memrchr(text, '\n', most) : NULL;
    return newline ? (size_t)(newline + 1 - text) : most;
}

/* It has no `byte_offset`, which would say that so much text was stored. */
static bool send_bookmark_alone(struct sink *sink, const struct report *log, const char *bookmark,
                                struct error *err)
{
    SCOPED(buffer) text = {0};
    struct jw event =
        event_begin(&text, "RUNLEDGER_BOOKMARK", log->values[FIELD_CLUSTER].text, time_now());
    jw_begin_object(jw_key(&event, "event_data"));
    jw_string(jw_key(&event, "id"), log->values[FIELD_ID].text);
    jw_string(jw_key(&event, "status"), "READ");
    jw_string(jw_key(&event, "file"), log->values[LOG_FILE].text);
    jw_string(jw_key(&event, "bookmark"), bookmark);
    jw_end_object(&event);
    event_end(&event);
    return sink_add_lines(sink, &text, err);
}

bool log_block_send(struct sink *sink, struct report *log, struct log_bookmark *bookmark,
                    struct log_edges *edges, struct train_reports *reports, const char *block,
                    size_t size, struct error *err)
{
    SCOPED(arena) arena = {0};
    const int64_t offset = bookmark->start + edges->size;
    log_edges_add(edges, block, size);
    if (bookmark->size < LOG_EDGE_SIZE)
        bookmark->head_hash = hash_edge(edges->head, edges->size);
    bookmark->size = edges->size;
    bookmark->tail_hash = hash_edge(edges->tail, edges->size);

    if (log_holds_reports(log) && !train_reports_send(reports, sink, log, block, size, err))
        return false;
    if (sink->drops_log_text)
        return send_bookmark_alone(sink, log, format(bookmark, &arena), err);
    const struct log_text text = log_text_of(block, size, log->time, &arena);
    log->values[LOG_BOOKMARK] = value_text(format(bookmark, &arena));
    const bool ok = sink_add_log_text(sink, log, offset, &text, err);
    log->values[LOG_BOOKMARK] = value_null();
    return ok;
}

struct log_bookmark *log_bookmark_of(struct log_bookmarks *bookmarks, const char *log_id)
{
    struct map_entry *entry =
        map_entry(&bookmarks->by_id, &bookmarks->arena, log_id, strlen(log_id));
    if (!entry->value)
        entry->value = ARENA_NEW(&bookmarks->arena, struct log_bookmark, 1);
    return entry->value;
}

static bool load(struct log_bookmarks *bookmarks, struct sink *sink, const char *path,
                 const char *size_key, bool takes_bookmark, const char *cluster, struct error *err)
{
    json_auto_t *records = NULL;
    if (!sink_list(sink, path, "cluster", cluster, &records, err))
        return false;
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        const char *id = json_string_value(json_member(record, "id"));
        const char *text = json_string_value(json_member(record, "bookmark"));
        struct log_bookmark *bookmark = log_bookmark_of(bookmarks, id ? id : "");
        struct log_bookmark read;
        if (!takes_bookmark || !text || !parse(text, &read))
            read =
                (struct log_bookmark){.stored = json_integer_value(json_member(record, size_key))};
        if (!sink->drops_log_text || read.start + read.size >= bookmark->start + bookmark->size)
            *bookmark = read;
    }
    return true;
}

/* Retention leaves a record of the kind `bookmarks` in place of a log, and so does a feed that
 * keeps no text. Another feed has yet to send what that one has passed. */
bool log_bookmarks_load(struct log_bookmarks *bookmarks, struct sink *sink, const char *cluster,
                        struct error *err)
{
    return load(bookmarks, sink, "/api/v1/bookmarks", "byte_offset", sink->drops_log_text, cluster,
                err) &&
           load(bookmarks, sink, "/api/v1/logs", "size", true, cluster, err);
}

void log_bookmarks_release(struct log_bookmarks *bookmarks)
{
    arena_release(&bookmarks->arena);
    *bookmarks = (struct log_bookmarks){0};
}
