#include "store/lines/pairing.h"

#include <stdlib.h>

#include "store/base/hash.h"
#include "store/base/timestamp.h"
#include "store/lines/unpacked.h"
#include "store/model/logs/line.h"

/* How far we look for an echo that is late, or past messages that have none. */
enum { WINDOW = 1024, TALLIES = 16 * WINDOW };

/* A line that a feed found within this of the next message was written about then. */
#define FEED_DELAY (5 * SECOND)

struct said {
    uint64_t hash;
    int64_t line, part, time, stated_time;
    size_t size;
    uint64_t message_hash; /* without a logger's prefix, which ends in " -- " or the like */
};

/* The next lines of one log. */
struct window {
    struct db *db;
    struct chunk_owner log;
    int64_t line, to;   /* still to be read */
    int64_t skip_parts; /* of `line` */
    struct unpacked unpacked;
    struct shown_line shown;
    size_t part_at; /* in the shown text, if `part` */
    int64_t part;

    struct said *ring;
    size_t first, count;
    uint16_t *tallies; /* of the hashes in the ring, to spare most searches of it */
};

static void window_release(struct window *window)
{
    unpacked_release(&window->unpacked);
    shown_line_release(&window->shown);
    free(window->ring);
    free(window->tallies);
}

static struct window window_of(struct db *db, const struct line_source *source, int64_t from,
                               int64_t to)
{
    return (struct window){db,
                           source_owner(source),
                           from,
                           to,
                           .ring = heap_resize(NULL, WINDOW * sizeof(struct said)),
                           .tallies = heap_alloc(TALLIES * sizeof(uint16_t))};
}

static struct said *ahead(const struct window *window, size_t index)
{
    return &window->ring[(window->first + index) % WINDOW];
}

static void drop(struct window *window, size_t count)
{
    for (; count--; window->count--, window->first++)
        window->tallies[ahead(window, 0)->hash % TALLIES]--;
}

static uint64_t hash_message(const char *text, size_t size)
{
    static const char dashes[] = " -- ";
    const char *end = memmem(text, size, dashes, strlen(dashes));
    return end ? hash_bytes(0, end + strlen(dashes), size - (size_t)(end - text) - strlen(dashes))
               : 0;
}

static void take_part(struct window *window, const struct raw_line *raw)
{
    const char *text = window->shown.text.data + window->part_at;
    const size_t rest = window->shown.text.size - window->part_at;
    const char *newline = memchr(text, '\n', rest);
    const size_t size = newline ? (size_t)(newline - text) : rest;
    if (window->part >= window->skip_parts) {
        const struct said said = {hash_bytes(0, text, size),
                                  window->line,
                                  window->part,
                                  raw->time,
                                  raw->stated_time,
                                  size,
                                  raw->level ? hash_message(text, size) : 0};
        *ahead(window, window->count++) = said;
        window->tallies[said.hash % TALLIES]++;
    }
    window->part = newline ? window->part + 1 : 0;
    window->part_at = newline ? window->part_at + size + 1 : 0;
}

static bool fill(struct window *window, struct error *err)
{
    struct unpacked *unpacked = &window->unpacked;
    while (window->count < WINDOW && window->line < window->to) {
        if (!unpacked_holds(unpacked, window->log, window->line) &&
            !unpacked_read(window->db, unpacked, window->log, window->line, err))
            return false;
        unpacked_index(unpacked);
        const size_t index = (size_t)(window->line - unpacked->chunk.position);
        if (index >= unpacked->count) {
            window->line = unpacked->chunk.position + unpacked->chunk.count;
            continue;
        }
        const struct raw_line *raw = &unpacked->lines[index];
        if (window->part || line_show(&window->shown, unpacked->text.bytes + raw->at, raw->size))
            take_part(window, raw);
        if (!window->part) {
            window->line++;
            window->skip_parts = 0;
        }
    }
    return true;
}

static bool is_echo(const struct window *bare, size_t i, const struct window *json, size_t j)
{
    if (i >= bare->count || j >= json->count)
        return false;
    const uint64_t message = ahead(json, j)->hash;
    return ahead(bare, i)->hash == message || ahead(bare, i)->message_hash == message;
}

static bool is_echoed_soon(const struct window *bare, const struct window *json)
{
    const bool may_be = bare->tallies[ahead(json, 0)->hash % TALLIES];
    for (size_t i = 1; may_be && i < bare->count; i++)
        if (is_echo(bare, i, json, 0))
            return true;
    return false;
}

/* How many messages have no echo, if the next line of stderr echoes a later one; else 0. Unless
 * that is very near, the line after it must agree. */
static size_t count_unechoed(const struct window *bare, const struct window *json)
{
    enum { NEAR = 3 };
    const struct said *line = ahead(bare, 0);
    if (!line->size || !json->tallies[line->hash % TALLIES] || is_echoed_soon(bare, json))
        return 0;
    for (size_t j = 1; j < json->count; j++)
        if (is_echo(bare, 0, json, j) && (j <= NEAR || is_echo(bare, 1, json, j + 1)))
            return j;
    return 0;
}

/* Takes what is echoed next from both, if anything is. Two threads may log in one order and write
 * to stderr in the other. */
static bool take_echoes(struct window *bare, struct window *json, struct pair_place *place)
{
    size_t echoes = 1, messages = 1;
    if (!is_echo(bare, 0, json, 0)) {
        if (is_echo(bare, 0, json, 1) && is_echo(bare, 1, json, 0))
            echoes = messages = 2;
        else if (!json->count || (messages += count_unechoed(bare, json)) == 1)
            return false;
    }
    const struct said *message = ahead(json, messages - 1);
    *place = (struct pair_place){ahead(bare, echoes - 1)->line + 1, message->line,
                                 message->part + 1, message->time};
    drop(bare, echoes);
    drop(json, messages);
    return true;
}

/* An imported stderr has the file's time from its first part that states none. That says nothing,
 * so what a later line states still counts, if it fits among the messages. */
static bool states_better_time(const struct said *line, int64_t least)
{
    return line->stated_time && line->stated_time < line->time &&
           line->stated_time > least - SECOND;
}

/* Of the next message; or after the last, the next that stderr states. */
static int64_t next_known_time(const struct window *bare, const struct window *json, int64_t least)
{
    if (json->count)
        return ahead(json, 0)->time;
    for (size_t i = 1; i < bare->count; i++)
        if (states_better_time(ahead(bare, i), least))
            return ahead(bare, i)->stated_time;
    return INT64_MAX;
}

static struct own_run start_run(const struct window *bare, const struct window *json, int64_t least)
{
    const struct said *line = ahead(bare, 0);
    const int64_t next = next_known_time(bare, json, least);
    struct own_run run = {line->line, line->line + 1, least, MAX(next - 1, least)};
    if (states_better_time(line, least))
        run.floor = run.ceiling = own_run_time(&run, line->stated_time);
    else if (least && line->time - next > FEED_DELAY)
        run.ceiling = least;
    return run;
}

/* The lines of stderr's own since the last echo. */
struct own_lines {
    size_t count;
    int64_t found_time, time; /* of the last: in its log, and among the messages */
};

static void take_own_line(struct window *bare, const struct window *json, struct own_lines *own,
                          struct own_runs *runs, struct arena *arena)
{
    const struct said *line = ahead(bare, 0);
    const struct own_run *last = own->count ? &runs->items[runs->count - 1] : NULL;
    if (!last || states_better_time(line, own->time) ||
        (last->floor == last->ceiling && !json->count && line->time > own->found_time)) {
        const struct own_run run = start_run(bare, json, own->time);
        ARENA_PUSH(arena, runs->items, runs->count) = run;
    }
    struct own_run *run = &runs->items[runs->count - 1];
    run->to = line->line + 1;
    *own = (struct own_lines){own->count + 1, line->time, own_run_time(run, line->time)};
    drop(bare, 1);
}

bool pair_lines(struct db *db, const struct line_source *source, struct pair_place start,
                int64_t to, int64_t enough, struct pairing *pairing, struct arena *arena,
                struct error *err)
{
    SCOPED(window) bare = window_of(db, source, start.line, to);
    SCOPED(window) json = window_of(db, source->counterpart, start.counterpart_line,
                                    source->counterpart->whole_lines);
    json.skip_parts = start.counterpart_part;
    *pairing = (struct pairing){start, .end = start};
    struct own_runs *runs = &pairing->runs;
    struct own_lines own = {.time = start.time};
    while (!pairing->is_done && (!enough || pairing->end.line - start.line < enough)) {
        if (!fill(&bare, err) || !fill(&json, err))
            return false;
        /* With no message left, all the rest is its own, and much of it need not be read. */
        if (!bare.count || (!json.count && own.count >= WINDOW)) {
            if (bare.count)
                ARENA_PUSH(arena, runs->items, runs->count) =
                    (struct own_run){ahead(&bare, 0)->line, to, own.time, INT64_MAX};
            pairing->is_done = true;
        } else if (take_echoes(&bare, &json, &pairing->end)) {
            own = (struct own_lines){.time = pairing->end.time};
        } else {
            take_own_line(&bare, &json, &own, runs, arena);
        }
    }
    return true;
}
