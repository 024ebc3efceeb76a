#include "store/model/logs/line_walk.h"

#include "store/base/timestamp.h"

static size_t size_of_line(const struct log_text *text, size_t at)
{
    const char *newline = memchr(text->bytes + at, '\n', text->size - at);
    return newline ? (size_t)(newline - text->bytes) - at : text->size - at;
}

/* The next that is stated by a line that starts before `end`. */
static struct line_stamp next_stamp(const struct log_text *text, size_t *at, size_t end,
                                    int64_t found)
{
    struct line_stamp stamp = {0};
    for (size_t size; !stamp.time && *at < end; *at += size + 1) {
        size = size_of_line(text, *at);
        stamp = stamp_read(text->bytes + *at, size, found);
    }
    return stamp;
}

/* Lines that are all found whole hours after their times, to a few seconds, have just been written
 * in a zone west of UTC. */
static int64_t time_written(const struct log_text *text, size_t *at, size_t end, int64_t found)
{
    const struct line_stamp first = next_stamp(text, at, end, found);
    const int64_t age = found - first.time, shifted = found - age / HOUR * HOUR;
    if (!first.time || age < 0)
        return found;
    if (!first.is_local || age < HOUR || age >= 13 * HOUR || age % HOUR >= 5 * SECOND)
        return first.time;
    while (*at < end)
        if (next_stamp(text, at, end, found).time > shifted)
            return first.time;
    return found;
}

struct log_text log_text_date(const struct log_text *text, struct arena *arena)
{
    struct log_text dated = *text;
    dated.marks = ARENA_NEW(arena, struct log_mark, text->mark_count);
    for (size_t i = 0; i < text->mark_count; i++) {
        struct log_mark *mark = &dated.marks[i];
        *mark = text->marks[i];
        if (mark->written)
            continue;
        const size_t end = i + 1 < text->mark_count ? (size_t)text->marks[i + 1].at : text->size;
        size_t at = (size_t)mark->at;
        while (at && at < end && text->bytes[at - 1] != '\n')
            at++;
        mark->written = time_written(text, &at, end, mark->time);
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
