/* These bodies are scanned, not built into trees: for a batch of points, a tree would cost several
 * times as much as all the rest of the write. */
#include "api/train/progress_body.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "api/events/stream.h"
#include "api/json/json.h"
#include "store/base/json_scan.h"
#include "store/base/map.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/age.h"

enum { MAX_BODY_SIZE = 256 << 20, MAX_NESTING = 16 };

/* One number under its whole name, which is at this place in the reader's `names`. */
struct metric {
    size_t name_at, name_size;
    double value;
};

/* One object of the body. */
struct body_item {
    int64_t step, time; /* NO_STEP and 0 if it has none */
    bool has_metrics;
};

struct body_reader {
    struct input input;
    const char *start;
    struct scanner in;
    int64_t now;
    bool is_checkpoint;

    /* Of the item that is being read. */
    struct body_item item;
    struct buffer attempt_id, path, names, metrics;

    struct buffer key; /* the name so far, while nested metrics are read */
    struct buffer text;
    struct arena arena;
};

static void body_reader_release(struct body_reader *reader)
{
    struct buffer *buffers[] = {&reader->attempt_id, &reader->path, &reader->names,
                                &reader->metrics,    &reader->key,  &reader->text};
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffer_release(buffers[i]);
    input_release(&reader->input);
    arena_release(&reader->arena);
}

static bool body_reader_open(struct body_reader *reader, const char *text, size_t size,
                             struct error *err)
{
    input_open_memory(&reader->input, text, size);
    struct stream *plain = reader->input.plain;
    if (stream_fill(plain, MAX_BODY_SIZE + 1))
        return error_set(err, ERROR_TOO_LARGE, "the body is larger than the limit of 256 MiB");
    if (plain->error.kind)
        return error_set(err, plain->error.kind, "%s", plain->error.message);
    reader->start = plain->available ? plain->next : "";
    reader->in = (struct scanner){reader->start, reader->start + plain->available};
    json_scan_peek(&reader->in);
    return reader->in.next < reader->in.end ||
           error_invalid(err, "the body is empty; send JSON, such as %s",
                         reader->is_checkpoint ? "{\"path\": \"s3://runs/10\", \"step\": 10}"
                                               : "{\"step\": 10, \"metrics\": {\"loss\": 0.3}}");
}

/* Quotes none of the text, which may hold anything. */
static bool is_malformed(const struct body_reader *reader, const char *expected, struct error *err)
{
    size_t line = 1;
    const char *line_start = reader->start;
    for (const char *at = reader->start; at < reader->in.next; at++) {
        line += *at == '\n';
        line_start = *at == '\n' ? at + 1 : line_start;
    }
    return error_invalid(err, ": invalid JSON at line %zu, column %td: expected %s", line,
                         reader->in.next - line_start + 1, expected);
}

static bool is_mismatch(struct body_reader *reader, struct token found, const char *expected,
                        struct error *err)
{
    struct error ignored;
    json_auto_t *json = json_parse(found.text, found.size, JSON_PYTHON_NUMBERS, &ignored);
    return json ? json_mismatch(json, expected, err) : is_malformed(reader, "a value", err);
}

/* Appends what a string means. Only one with escapes or stray bytes needs a real parser. */
static bool unquote(struct body_reader *reader, struct token string, struct buffer *out,
                    struct error *err)
{
    if (string.size < 2 || *string.text != '"')
        return is_mismatch(reader, string, "a string", err);
    bool is_plain = true;
    for (size_t i = 1; i + 1 < string.size; i++)
        is_plain &= string.text[i] != '\\' && (signed char)string.text[i] >= ' ';
    if (is_plain) {
        buffer_append(out, string.text + 1, string.size - 2);
        return true;
    }
    struct error ignored;
    json_auto_t *json = json_parse(string.text, string.size, JSON_STRICT_NUMBERS, &ignored);
    buffer_append(out, json_string_value(json), json_string_length(json));
    return json || is_malformed(reader, "a string with valid escapes before this", err);
}

/* Calls `read` with each member's key appended to `reader->key`. */
static bool read_members(struct body_reader *reader, int depth,
                         bool (*read)(struct body_reader *, int depth, struct error *),
                         struct error *err)
{
    struct scanner *in = &reader->in;
    const size_t prefix = reader->key.size;
    if (!json_scan_take(in, '{'))
        return is_mismatch(reader, json_scan_value(in), "an object", err);
    if (json_scan_take(in, '}'))
        return true;
    do {
        const struct token key = json_scan_string(in);
        if (!key.size || !json_scan_take(in, ':'))
            return is_malformed(reader, key.size ? "':'" : "a key in double quotes", err);
        reader->key.size = prefix;
        if (!unquote(reader, key, &reader->key, err))
            return false;
        if (!read(reader, depth, err)) {
            reader->key.size = 0;
            struct error ignored;
            unquote(reader, key, &reader->key, &ignored);
            return error_in_member(err, buffer_text(&reader->key));
        }
    } while (json_scan_take(in, ','));
    return json_scan_take(in, '}') || is_malformed(reader, "',' or '}'", err);
}

/* As protobuf, Python's json and Python's str() spell them, in quotes or not. */
static bool read_non_finite(struct token word, double *value)
{
    static const struct {
        const char *name;
        double value;
    } words[] = {{"NaN", NAN},
                 {"Infinity", INFINITY},
                 {"-Infinity", -INFINITY},
                 {"inf", INFINITY},
                 {"-inf", -INFINITY}};
    if (word.size >= 2 && *word.text == '"')
        word = (struct token){word.text + 1, word.size - 2};
    for (size_t i = 0; i < COUNT(words); i++) {
        *value = words[i].value;
        if (word.size == strlen(words[i].name) &&
            strncasecmp(word.text, words[i].name, word.size) == 0)
            return true;
    }
    return false;
}

static bool read_metric(struct body_reader *reader, int depth, struct error *err)
{
    const struct buffer *name = &reader->key;
    if (!name->size || name->size > MAX_NAME_SIZE)
        return error_invalid(err, ": expected a name of 1 to %d bytes", MAX_NAME_SIZE);
    if (json_scan_peek(&reader->in) == '{') {
        buffer_put(&reader->key, '/');
        return depth < MAX_NESTING
                   ? read_members(reader, depth + 1, read_metric, err)
                   : error_invalid(err, ": nests deeper than the limit of %d", MAX_NESTING);
    }
    const struct token word = json_scan_value(&reader->in);
    struct metric metric = {reader->names.size, name->size};
    if (token_is(word, "null"))
        return true;
    if (token_is(word, "true") || token_is(word, "false"))
        metric.value = *word.text == 't';
    else if (!token_to_real(word, &metric.value) && !read_non_finite(word, &metric.value))
        return is_mismatch(reader, word, "a number, \"NaN\", \"Infinity\" or \"-Infinity\"", err);
    if (reader->metrics.size / sizeof metric == MAX_SERIES_NAMES)
        return error_invalid(err, ": past the limit of %d names", MAX_SERIES_NAMES);
    buffer_append(&reader->names, name->data, name->size);
    buffer_append(&reader->metrics, &metric, sizeof metric);
    return true;
}

static bool read_step(struct body_reader *reader, struct token word, struct error *err)
{
    enum { DIGITS_THAT_FIT = 18 };
    int64_t step = 0;
    size_t digits = 0;
    for (; digits < MIN(word.size, DIGITS_THAT_FIT) && word.text[digits] >= '0' &&
           word.text[digits] <= '9';
         digits++)
        step = step * 10 + (word.text[digits] - '0');
    double real;
    if (!digits || digits < word.size) {
        const bool is_whole = token_to_real(word, &real) && real >= 0 && real < 0x1p53 &&
                              real == (double)(int64_t)real;
        step = is_whole ? (int64_t)real : NO_STEP;
    }
    reader->item.step = step;
    return (step >= 0 && step <= MAX_STEP) ||
           is_mismatch(reader, word, "a whole number from 0 to 2^53", err);
}

/* Seconds in a double are good to a microsecond, and digits past that would only cost space. */
static bool read_time(struct body_reader *reader, struct token word, struct error *err)
{
    int64_t *time = &reader->item.time;
    double seconds;
    reader->text.size = 0;
    *time = 0;
    if (token_to_real(word, &seconds)) {
        if (seconds > 0 && seconds < seconds_between(0, TIME_MAX))
            *time = (int64_t)(seconds * 1e6 + 0.5) * 1000;
    } else if (!unquote(reader, word, &reader->text, err) ||
               !time_parse(buffer_text(&reader->text), time)) {
        *time = 0;
    }
    if (*time <= 0 || *time >= TIME_MAX)
        return is_mismatch(reader, word, "an RFC 3339 time, or seconds since 1970", err);
    return *time <= latest_credible_time(reader->now) ||
           error_invalid(err, ": it is more than a day ahead of the server's clock");
}

static bool read_text(struct body_reader *reader, struct token word, size_t limit,
                      struct buffer *out, struct error *err)
{
    out->size = 0;
    return unquote(reader, word, out, err) &&
           ((out->size && out->size <= limit) ||
            error_invalid(err, ": expected a string of 1 to %zu bytes", limit));
}

static bool read_field(struct body_reader *reader, int depth, struct error *err)
{
    const struct token key = {reader->key.data, reader->key.size};
    if (token_is(key, "metrics") && json_scan_peek(&reader->in) != 'n') {
        reader->item.has_metrics = true;
        reader->key.size = 0;
        return read_members(reader, 1, read_metric, err);
    }
    const struct token word = json_scan_value(&reader->in);
    const bool is_null = token_is(word, "null");
    if (token_is(key, "step"))
        return is_null || read_step(reader, word, err);
    if (token_is(key, "time"))
        return is_null || read_time(reader, word, err);
    if (token_is(key, "attempt_id"))
        return is_null || read_text(reader, word, MAX_ID_SIZE, &reader->attempt_id, err);
    if (token_is(key, "path") && reader->is_checkpoint)
        return is_null || read_text(reader, word, MAX_PATH_SIZE, &reader->path, err);
    if (token_is(key, "metrics"))
        return is_null || is_malformed(reader, "a value", err);
    return error_invalid(err,
                         ": unknown field; the fields here are %sstep, metrics, time, attempt_id",
                         reader->is_checkpoint ? "path, " : "");
}

static bool read_item(struct body_reader *reader, struct error *err)
{
    reader->item = (struct body_item){NO_STEP};
    reader->attempt_id.size = reader->names.size = reader->metrics.size = reader->key.size = 0;
    return read_members(reader, 0, read_field, err);
}

static struct metric metric_at(const struct body_reader *reader, size_t i)
{
    struct metric metric;
    memcpy(&metric, reader->metrics.data + i * sizeof metric, sizeof metric);
    return metric;
}

static size_t metric_count(const struct body_reader *reader)
{
    return reader->metrics.size / sizeof(struct metric);
}

/* The pieces so far, by whether they are timed, their attempt and their name. */
struct gathered_pieces {
    struct map pieces;
    size_t point_count;
};

static struct point_piece *piece_for(struct body_reader *reader, struct gathered_pieces *gathered,
                                     struct metric metric)
{
    struct buffer *key = &reader->text;
    const struct buffer *attempt_id = &reader->attempt_id;
    key->size = 0;
    buffer_put(key, (char)!reader->item.time);
    buffer_append(key, attempt_id->data, attempt_id->size);
    buffer_put(key, '\0');
    buffer_append(key, reader->names.data + metric.name_at, metric.name_size);
    struct map_entry *slot = map_entry(&gathered->pieces, &reader->arena, key->data, key->size);
    if (!slot->value) {
        struct point_piece *piece = slot->value = ARENA_NEW(&reader->arena, struct point_piece, 1);
        piece->reporter.attempt_id = attempt_id->size ? slot->key + 1 : NULL;
        piece->name = slot->key + attempt_id->size + 2;
        piece->is_untimed = !reader->item.time;
    }
    return slot->value;
}

static bool gather_item(struct body_reader *reader, struct gathered_pieces *gathered,
                        struct error *err)
{
    const struct body_item *item = &reader->item;
    if (!read_item(reader, err))
        return false;
    if (item->step == NO_STEP || !item->has_metrics)
        return error_invalid(err, "%s: missing", item->has_metrics ? "step" : "metrics");
    for (size_t i = 0; i < metric_count(reader); i++) {
        const struct metric metric = metric_at(reader, i);
        struct points *points = &piece_for(reader, gathered, metric)->points;
        ARENA_PUSH(&reader->arena, points->items, points->count) =
            (struct point){item->step, item->time ? item->time : reader->now, metric.value};
    }
    gathered->point_count += metric_count(reader);
    if (gathered->point_count > MAX_POSTED_POINTS)
        return error_set(err, ERROR_TOO_LARGE, ": past the limit of 1,000,000 points in a request");
    return gathered->pieces.count <= MAX_SERIES_NAMES ||
           error_invalid(err, ": past the limit of %d names in a request", MAX_SERIES_NAMES);
}

/* Takes the ": " off a message that never got a path. */
static bool finish_message(struct error *err)
{
    if (err->message[0] == ':')
        memmove(err->message, err->message + 2, strlen(err->message + 2) + 1);
    return false;
}

/* Objects, or lists of them, one after another. They are counted through the whole body. */
static bool gather_all(struct body_reader *reader, struct gathered_pieces *gathered,
                       struct error *err)
{
    struct scanner *in = &reader->in;
    for (size_t index = 0; json_scan_peek(in) || in->next < in->end;) {
        const bool is_list = json_scan_take(in, '[');
        if (is_list && json_scan_take(in, ']'))
            continue;
        do {
            if (!gather_item(reader, gathered, err))
                return is_list || index ? error_in_item(err, index) : false;
            index++;
        } while (is_list && json_scan_take(in, ','));
        if (is_list && !json_scan_take(in, ']'))
            return is_malformed(reader, "',' or ']'", err);
    }
    return true;
}

bool metrics_body_parse(const char *text, size_t size, int64_t now, struct batch *batch,
                        struct error *err)
{
    SCOPED(body_reader) reader = {.now = now};
    struct gathered_pieces gathered = {0};
    if (!body_reader_open(&reader, text, size, err) || !gather_all(&reader, &gathered, err))
        return finish_message(err);
    for (const struct map_entry *slot = gathered.pieces.first; slot; slot = slot->next) {
        const struct point_piece *piece = slot->value;
        const size_t place = batch->point_piece_count;
        batch_add_points(batch, &piece->reporter, piece->name, piece->points.items,
                         piece->points.count);
        if (place < batch->point_piece_count) {
            batch->point_pieces[place].is_posted = true;
            batch->point_pieces[place].is_untimed = piece->is_untimed;
        }
    }
    return true;
}

/* Of a name that comes twice, the later value stands. */
static const char *metrics_as_json(struct body_reader *reader, struct arena *arena)
{
    struct map values = {0};
    for (size_t i = 0; i < metric_count(reader); i++) {
        const struct metric metric = metric_at(reader, i);
        double *value = ARENA_NEW(&reader->arena, double, 1);
        *value = metric.value;
        map_entry(&values, &reader->arena, reader->names.data + metric.name_at, metric.name_size)
            ->value = value;
    }
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    for (const struct map_entry *item = values.first; item; item = item->next)
        jw_real(jw_key(&out, item->key), *(double *)item->value);
    jw_end_object(&out);
    return arena_copy(arena, text.data, text.size);
}

bool checkpoint_body_parse(const char *text, size_t size, int64_t now,
                           struct posted_checkpoint *posted, struct arena *arena, struct error *err)
{
    SCOPED(body_reader) reader = {.now = now, .is_checkpoint = true};
    if (!body_reader_open(&reader, text, size, err) || !read_item(&reader, err))
        return finish_message(err);
    if (json_scan_peek(&reader.in) || reader.in.next < reader.in.end)
        return error_invalid(err, "the body must be one JSON object");
    if (!reader.path.size)
        return error_invalid(err, "path: missing");
    const struct body_item *item = &reader.item;
    *posted = (struct posted_checkpoint){
        {arena_string(arena, buffer_text(&reader.path)), item->step, item->time ? item->time : now,
         item->has_metrics ? metrics_as_json(&reader, arena) : NULL, CHECKPOINT_POSTED},
        reader.attempt_id.size ? arena_string(arena, buffer_text(&reader.attempt_id)) : NULL,
        .is_untimed = !item->time};
    return true;
}
