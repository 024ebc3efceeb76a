#include "store/model/logs/line_walk.h"

#include "store/base/timestamp.h"

static size_t size_of_line(const struct log_text *text, size_t at)
{
    const char *newline = memchr(text->bytes + at, '\n', text->size - at);
    return newline ? (size_t)(newline - text->bytes) - at : text->size - at;
}

/* A line that is found whole hours after its time, to a few seconds, has just been written in a
 * zone west of UTC. */
static bool is_in_another_zone(struct line_stamp stamp, int64_t found)
{
    const int64_t age = found - stamp.time;
    return stamp.is_local && age >= HOUR && age < 13 * HOUR && age % HOUR < 5 * SECOND;
}

struct log_text log_text_date(const struct log_text *text, struct arena *arena)
{
    struct log_text dated = *text;
    dated.marks = ARENA_NEW(arena, struct log_mark, text->mark_count);
    for (size_t i = 0, at = 0; i < text->mark_count; i++) {
        struct log_mark mark = text->marks[i];
        const size_t end = i + 1 < text->mark_count ? (size_t)text->marks[i + 1].at : text->size;
        for (size_t size; !mark.written && at < end; at += size + 1) {
            size = size_of_line(text, at);
            if (at < (size_t)mark.at)
                continue;
            const struct line_stamp stamp = stamp_read(text->bytes + at, size, mark.time);
            mark.written =
                is_in_another_zone(stamp, mark.time) ? mark.time : MIN(stamp.time, mark.time);
        }
        mark.written = mark.written ? mark.written : mark.time;
        dated.marks[i] = mark;
    }
    return dated;
}

bool line_walk_next(struct line_walk *walk)
{
    const struct log_text *text = walk->text;
    if (walk->next >= text->size)
        return false;
    walk->at = walk->next;
    walk->size = size_of_line(text, walk->at);
    walk->next += walk->size + 1;
    while (walk->mark + 1 < text->mark_count && text->marks[walk->mark + 1].at <= (int64_t)walk->at)
        walk->mark++;
    const struct log_mark *mark = &text->marks[walk->mark];
    const struct line_stamp stamp = stamp_read(text->bytes + walk->at, walk->size, mark->time);
    const int64_t own = MAX(stamp.time, mark->written ? mark->written : mark->time);
    walk->time = MAX(walk->time, own);
    walk->stamp = stamp;
    return true;
}
