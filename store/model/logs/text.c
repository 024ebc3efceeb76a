#include "store/model/logs/text.h"

#include "store/base/encoding.h"
#include "store/base/timestamp.h"

struct log_text log_text_of(const char *bytes, size_t size, int64_t time, struct arena *arena)
{
    struct log_text text = {bytes, size, (int64_t)size};
    ARENA_PUSH(arena, text.marks, text.mark_count) = (struct log_mark){.time = time};
    return text;
}

const struct log_mark *log_text_mark(const struct log_text *text, size_t at)
{
    size_t low = 0, high = text->mark_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(text->marks[middle].at <= (int64_t)at ? &low : &high) = middle;
    }
    return &text->marks[low];
}

static struct log_mark mark_after(const struct log_text *text, const struct log_mark *mark)
{
    const struct log_mark end = {(int64_t)text->size, text->source_size};
    return mark + 1 < text->marks + text->mark_count ? mark[1] : end;
}

int64_t log_text_source_at(const struct log_text *text, size_t at)
{
    if (at >= text->size)
        return text->source_size;
    const struct log_mark *mark = log_text_mark(text, at);
    return MIN(mark->source_at + (int64_t)at - mark->at, mark_after(text, mark).source_at);
}

size_t log_text_seek(const struct log_text *text, int64_t source_at)
{
    if (source_at <= 0 || source_at >= text->source_size)
        return source_at <= 0 ? 0 : text->size;
    const struct log_mark *mark = text->marks;
    while (mark_after(text, mark).source_at <= source_at)
        mark++;
    /* Inside a line that was shortened, its end must still be ahead. */
    const int64_t last = MAX(mark->at, mark_after(text, mark).at - 1);
    return (size_t)MIN(mark->at + source_at - mark->source_at, last);
}

size_t log_text_line_start(const struct log_text *text, size_t at)
{
    const char *newline = at ? memrchr(text->bytes, '\n', at) : NULL;
    return newline ? (size_t)(newline + 1 - text->bytes) : 0;
}

size_t log_text_skip_lines(const struct log_text *text, int64_t count)
{
    size_t at = 0;
    for (; count > 0 && at < text->size; count--) {
        const char *newline = memchr(text->bytes + at, '\n', text->size - at);
        at = newline ? (size_t)(newline + 1 - text->bytes) : text->size;
    }
    return at;
}

struct log_text log_text_slice(const struct log_text *text, size_t from, size_t to,
                               struct arena *arena)
{
    const struct log_mark *mark = log_text_mark(text, from), *end = text->marks + text->mark_count;
    const int64_t source_from = from ? log_text_source_at(text, from) : 0;
    struct log_text part = log_text_of(text->bytes + from, to - from, mark->time, arena);
    part.marks[0].written = mark->written;
    part.source_size = log_text_source_at(text, to) - source_from;
    for (mark++; mark < end && mark->at < (int64_t)to; mark++)
        ARENA_PUSH(arena, part.marks, part.mark_count) = (struct log_mark){
            mark->at - (int64_t)from, mark->source_at - source_from, mark->time, mark->written};
    return part;
}

struct log_text log_text_join(const struct log_text *parts, size_t count, struct arena *arena)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    char *bytes = arena_alloc(arena, size + 1);
    struct log_text whole = {bytes};
    for (const struct log_text *part = parts; part < parts + count; part++) {
        for (const struct log_mark *mark = part->marks; mark < part->marks + part->mark_count;
             mark++)
            ARENA_PUSH(arena, whole.marks, whole.mark_count) =
                (struct log_mark){(int64_t)whole.size + mark->at,
                                  whole.source_size + mark->source_at, mark->time, mark->written};
        memcpy(bytes + whole.size, part->bytes, part->size);
        whole.size += part->size;
        whole.source_size += part->source_size;
    }
    return whole;
}

/* Each mark is three varints, of its differences from the one before, of which the last is zigzag.
 * A fourth is 0 for no `written`, or else one more than its distance from `time`. */
struct value log_marks_pack(const struct log_text *text, struct arena *arena)
{
    SCOPED(buffer) packed = {0};
    struct log_mark previous = {0};
    for (size_t i = 0; i < text->mark_count; previous = text->marks[i++]) {
        varint_put(&packed, (uint64_t)(text->marks[i].at - previous.at));
        varint_put(&packed, (uint64_t)(text->marks[i].source_at - previous.source_at));
        zigzag_put(&packed, text->marks[i].time - previous.time);
        const int64_t written = text->marks[i].written;
        varint_put(&packed, written ? (uint64_t)(text->marks[i].time - written) + 1 : 0);
    }
    return value_bytes(arena_copy(arena, packed.data, packed.size), packed.size);
}

bool log_marks_unpack(struct log_text *text, struct value packed, struct arena *arena)
{
    struct scanner in = {packed.text, packed.text + packed.size};
    text->marks = NULL;
    text->mark_count = 0;
    for (struct log_mark mark = {0}; in.next < in.end;) {
        const uint64_t further = varint_scan(&in), further_in_source = varint_scan(&in);
        if (further > text->size - (size_t)mark.at || (further > 0) != (text->mark_count > 0) ||
            further_in_source > (uint64_t)(text->source_size - mark.source_at) ||
            __builtin_add_overflow(mark.time, zigzag_scan(&in), &mark.time) || in.failed ||
            mark.time < 0 || mark.time > TIME_MAX)
            return false;
        const uint64_t age = varint_scan(&in);
        if (in.failed || age > (uint64_t)mark.time)
            return false;
        mark.written = age ? mark.time - (int64_t)(age - 1) : 0;
        mark.at += (int64_t)further;
        mark.source_at += (int64_t)further_in_source;
        ARENA_PUSH(arena, text->marks, text->mark_count) = mark;
    }
    return text->mark_count && !text->marks[0].source_at;
}
