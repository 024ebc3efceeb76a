#include "server/feeds/tail.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/json/json.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"

enum { READ_SIZE = 256 << 10, FIRST_READ_SIZE = 4 << 10, TAIL_SIZE = 256 };

struct bookmark {
    int64_t offset, line_count;
    uint64_t tail_hash; /* of the bytes just before the offset */
};

static struct bookmark *bookmark_of(struct bookmarks *bookmarks, uint64_t first_line)
{
    struct map_entry *entry =
        map_entry(&bookmarks->by_first_line, &bookmarks->arena, &first_line, sizeof first_line);
    if (!entry->value)
        entry->value = ARENA_NEW(&bookmarks->arena, struct bookmark, 1);
    return entry->value;
}

static uint64_t read_hash(const json_t *record, const char *key)
{
    const char *hex = json_string_value(json_member(record, key));
    return hex ? strtoull(hex, NULL, 16) : 0;
}

bool bookmarks_load(struct bookmarks *bookmarks, struct sink *sink, const char *cluster,
                    struct error *err)
{
    json_auto_t *records = NULL;
    if (!sink_list(sink, "/api/v1/bookmarks", "cluster", cluster, &records, err))
        return false;
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        *bookmark_of(bookmarks, read_hash(record, "id")) = (struct bookmark){
            json_integer_value(json_member(record, "byte_offset")),
            json_integer_value(json_member(record, "line_count")), read_hash(record, "tail_hash")};
    return true;
}

void bookmarks_release(struct bookmarks *bookmarks)
{
    arena_release(&bookmarks->arena);
    bookmarks->by_first_line = (struct map){0};
}

/* Appends up to `size` bytes, and says whether there were any. */
static bool read_at(struct tail *tail, int64_t offset, size_t size, struct buffer *out)
{
    const ssize_t got = pread(tail->file, buffer_reserve(out, size), size, offset);
    if (got < 0)
        tail->read_error = errno;
    out->size += (size_t)MAX(got, 0);
    return got > 0;
}

static uint64_t hash_first_line(struct tail *tail)
{
    SCOPED(buffer) start = {0};
    const char *end = NULL;
    for (size_t size = FIRST_READ_SIZE; !end && start.size < READ_SIZE;
         size = READ_SIZE - start.size) {
        if (!read_at(tail, (int64_t)start.size, size, &start))
            break;
        end = memchr(start.data, '\n', start.size);
    }
    return hash_bytes(0, start.data, end ? (size_t)(end - start.data) : start.size);
}

static uint64_t hash_tail(struct tail *tail, int64_t offset)
{
    SCOPED(buffer) end = {0};
    const int64_t size = MIN(offset, TAIL_SIZE);
    if (size > 0)
        read_at(tail, offset - size, (size_t)size, &end);
    return hash_bytes(0, end.data, end.size);
}

/* A writer that died before its last newline has still written a whole event. */
static bool is_whole_event(const char *bytes, size_t size)
{
    struct stream stream = {bytes, size};
    struct framer framer = {&stream, FORMAT_JSON};
    struct frame frame;
    return *bytes == '{' && framer_next(&framer, &frame) && !frame.problem && frame.size == size;
}

/* Reads whole lines from the offset, and gives their length in the file. Of one that is too long
 * to be an event, only as much is kept as shows that. */
static int64_t read_lines(struct tail *tail, int64_t offset, struct buffer *lines)
{
    int64_t dropped = 0;
    for (size_t searched = 0; read_at(tail, offset + dropped + (int64_t)searched, READ_SIZE, lines);
         searched = lines->size) {
        const char *last = memrchr(lines->data + searched, '\n', lines->size - searched);
        if (last) {
            lines->size = (size_t)(last + 1 - lines->data);
            return (int64_t)lines->size + dropped;
        }
        if (searched > MAX_EVENT_SIZE) {
            dropped += (int64_t)(lines->size - searched);
            lines->size = searched;
        }
    }
    return lines->size && is_whole_event(lines->data, lines->size) ? (int64_t)lines->size : 0;
}

static bool add_lines(struct sink *sink, const struct buffer *lines, int64_t *line_count,
                      struct error *err)
{
    struct stream stream = {lines->data, lines->size};
    struct framer framer = {&stream, FORMAT_JSON, *line_count + 1};
    for (struct frame frame; framer_next(&framer, &frame);)
        if (!sink_add(sink, &frame, err))
            return false;
    *line_count = framer.line - 1;
    return true;
}

static bool add_bookmark(const struct tail *tail, uint64_t first_line,
                         const struct bookmark *bookmark, struct error *err)
{
    SCOPED(buffer) text = {0};
    struct jw event =
        event_begin(&text, "RUNLEDGER_BOOKMARK", tail->sink->sender.cluster, time_now());
    jw_begin_object(jw_key(&event, "event_data"));
    buffer_printf(jw_raw(jw_key(&event, "id")), "\"%016" PRIx64 "\"", first_line);
    jw_string(jw_key(&event, "status"), "READ");
    jw_string(jw_key(&event, "file"), tail->name);
    jw_int(jw_key(&event, "byte_offset"), bookmark->offset);
    jw_int(jw_key(&event, "line_count"), bookmark->line_count);
    buffer_printf(jw_raw(jw_key(&event, "tail_hash")), "\"%016" PRIx64 "\"", bookmark->tail_hash);
    jw_end_object(&event);
    event_end(&event);
    return sink_add_lines(tail->sink, &text, err);
}

bool tail_read(struct tail *tail, struct error *err)
{
    const uint64_t first_line = hash_first_line(tail);
    struct bookmark *bookmark = bookmark_of(tail->bookmarks, first_line);
    const bool is_same_file =
        bookmark->offset >= 0 && hash_tail(tail, bookmark->offset) == bookmark->tail_hash;
    if (tail->read_error)
        return true;
    if (!is_same_file)
        *bookmark = (struct bookmark){0};

    SCOPED(buffer) lines = {0};
    for (int64_t length; (length = read_lines(tail, bookmark->offset, &lines)); lines.size = 0) {
        if (*tail->give_up)
            return error_set(err, ERROR_BUSY, "stopped in the middle of %s", tail->name);
        const uint64_t tail_hash = hash_tail(tail, bookmark->offset + length);
        if (tail->read_error)
            break;
        bookmark->offset += length;
        bookmark->tail_hash = tail_hash;
        if (!add_lines(tail->sink, &lines, &bookmark->line_count, err) ||
            !add_bookmark(tail, first_line, bookmark, err))
            return false;
    }
    return true;
}
