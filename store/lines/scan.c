#include "store/lines/scan.h"

#include "store/lines/matcher.h"

struct chunk_scan {
    struct line_reader *reader;
    const struct line_source *source;
    struct line_test test;
    struct nearest *nearest;
    const struct unpacked *unpacked;
    const bool *suspects; /* by index; NULL: all */
};

void line_reader_release(struct line_reader *reader)
{
    shown_line_release(&reader->shown);
    for (size_t i = 0; i < COUNT(reader->recent); i++)
        unpacked_release(&reader->recent[i]);
}

static bool unpack(struct line_reader *reader, struct chunk_owner log, int64_t line,
                   struct error *err)
{
    struct unpacked *recent = reader->recent;
    size_t i = 0;
    while (i + 1 < COUNT(reader->recent) && !unpacked_holds(&recent[i], log, line))
        i++;
    const struct unpacked chosen = recent[i];
    memmove(recent + 1, recent, i * sizeof *recent);
    recent[0] = chosen;
    return unpacked_holds(recent, log, line) || unpacked_read(reader->db, recent, log, line, err);
}

static bool has_level(struct line_test test, enum level level)
{
    return !test.levels || test.levels >> level & 1;
}

bool line_test_apply(struct line_test test, const struct line *line, bool *passes,
                     struct error *err)
{
    *passes = has_level(test, line->level);
    return !*passes || !test.matcher ||
           matcher_test(test.matcher, line->text.text, line->text.size, passes, err);
}

/* A newline at the end of a message starts no part. */
static bool offer_parts(const struct chunk_scan *scan, struct line line, struct error *err)
{
    const struct buffer *text = &scan->reader->shown.text;
    const char *at = text->data, *end = at + text->size;
    line.place.part = 0;
    do {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        line.text = value_bytes(at, (size_t)((newline ? newline : end) - at));
        bool passes =
            (line.place.line > scan->source->from || line.place.part >= scan->source->from_part) &&
            !nearest_starts_after(scan->nearest, &line.place) &&
            !nearest_ends_before(scan->nearest, &line.place);
        if (passes && !line_test_apply(scan->test, &line, &passes, err))
            return false;
        if (passes)
            nearest_offer(scan->nearest, &line);
        line.place.part++;
        at += line.text.size + 1;
    } while (at < end);
    return true;
}

/* That of the line's part which is reached first, or last. */
static struct line_place place_of(const struct chunk_scan *scan, const struct own_run *run,
                                  size_t index, bool is_last)
{
    const struct unpacked *unpacked = scan->unpacked;
    return (struct line_place){own_run_time(run, unpacked->lines[index].time), scan->source->tie,
                               scan->source->hash, unpacked->chunk.position + (int64_t)index,
                               is_last == (scan->nearest->sign > 0) ? INT32_MAX : 0};
}

/* Of the lines with an index from `from` to before `to`. */
static bool scan_run(const struct chunk_scan *scan, const struct own_run *run, size_t from,
                     size_t to, struct error *err)
{
    const bool forwards = scan->nearest->sign > 0;
    size_t step = 0;
    for (size_t high = to - from; step < high;) {
        const size_t middle = step + (high - step) / 2;
        const struct line_place place =
            place_of(scan, run, forwards ? from + middle : to - 1 - middle, true);
        if (nearest_starts_after(scan->nearest, &place))
            step = middle + 1;
        else
            high = middle;
    }
    for (; step < to - from; step++) {
        const size_t index = forwards ? from + step : to - 1 - step;
        const struct raw_line *raw = &scan->unpacked->lines[index];
        if ((scan->suspects && !scan->suspects[index]) || !has_level(scan->test, raw->level))
            continue;
        const struct line line = {&scan->source->log, place_of(scan, run, index, false),
                                  raw->level};
        if (nearest_ends_before(scan->nearest, &line.place))
            break;
        if (line_show(&scan->reader->shown, scan->unpacked->text.bytes + raw->at, raw->size) &&
            !offer_parts(scan, line, err))
            return false;
    }
    return true;
}

bool scan_stretch(struct line_reader *reader, const struct line_stretch *stretch,
                  struct line_test test, struct nearest *nearest, struct error *err)
{
    if (!unpack(reader, source_owner(stretch->source), stretch->from, err))
        return false;
    struct unpacked *unpacked = &reader->recent[0];
    struct chunk_scan scan = {reader, stretch->source, test, nearest, unpacked};
    SCOPED(arena) scratch = {0};
    struct offsets places = {0};
    const bool knows_suspects =
        test.matcher && matcher_find_suspects(test.matcher, unpacked->text.bytes,
                                              unpacked->text.size, &places, &scratch);
    if (knows_suspects && !places.count)
        return true;
    unpacked_index(unpacked);
    if (knows_suspects) {
        bool *suspects = ARENA_NEW(&scratch, bool, unpacked->count);
        for (size_t i = 0; i < places.count; i++)
            suspects[unpacked_line_at(unpacked, places.items[i])] = true;
        scan.suspects = suspects;
    }
    if (test.matcher)
        matcher_start_clock(test.matcher);

    const struct own_runs *runs = &stretch->runs;
    const int64_t position = unpacked->chunk.position;
    const int64_t end = MIN(stretch->to, position + (int64_t)unpacked->count);
    if (unpacked->chunk.type == CHUNK_GAP)
        return stretch->from > position || scan_run(&scan, &runs->items[0], 0, 1, err);
    for (size_t i = 0; i < runs->count; i++) {
        const struct own_run *run = &runs->items[nearest->sign > 0 ? i : runs->count - 1 - i];
        const int64_t from = MAX(run->from, stretch->from), to = MIN(run->to, end);
        if (from < to &&
            !scan_run(&scan, run, (size_t)(from - position), (size_t)(to - position), err))
            return false;
    }
    return true;
}
