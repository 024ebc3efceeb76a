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

/* One number under its whole name, which is at this place in the parser's `names`. */
struct metric {
    size_t name_at, name_size;
    double value;
};

/* One object of the body. */
struct entry {
    int64_t step, time; /* NO_STEP and 0 if it has none */
    bool has_metrics;
};

struct parser {
    struct input input;
    const char *start;
    struct scanner in;
    int64_t now;
    bool is_checkpoint;

    /* Of the entry that is being read. */
    struct entry entry;
    struct buffer attempt_id, path, names, metrics;

    struct buffer key; /* the name so far, while nested metrics are read */
    struct buffer text;
    struct arena arena;
};

static void parser_release(struct parser *parser)
{
    struct buffer *buffers[] = {&parser->attempt_id, &parser->path, &parser->names,
                                &parser->metrics,    &parser->key,  &parser->text};
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffer_release(buffers[i]);
    input_release(&parser->input);
    arena_release(&parser->arena);
}

static bool parser_open(struct parser *parser, const char *text, size_t size, struct error *err)
{
    input_open_memory(&parser->input, text, size);
    struct stream *plain = parser->input.plain;
    if (stream_fill(plain, MAX_BODY_SIZE + 1))
        return error_set(err, ERROR_TOO_LARGE, "the body is larger than the limit of 256 MiB");
    if (plain->error.kind)
        return error_set(err, plain->error.kind, "%s", plain->error.message);
    parser->start = plain->available ? plain->next : "";
    parser->in = (struct scanner){parser->start, parser->start + plain->available};
    json_scan_peek(&parser->in);
    return parser->in.next < parser->in.end ||
           error_invalid(err, "the body is empty; send JSON, such as %s",
                         parser->is_checkpoint ? "{\"path\": \"s3://runs/10\", \"step\": 10}"
                                               : "{\"step\": 10, \"metrics\": {\"loss\": 0.3}}");
}

/* Quotes none of the text, which may hold anything. */
static bool is_malformed(const struct parser *parser, const char *expected, struct error *err)
{
    size_t line = 1;
    const char *line_start = parser->start;
    for (const char *at = parser->start; at < parser->in.next; at++) {
        line += *at == '\n';
        line_start = *at == '\n' ? at + 1 : line_start;
    }
    return error_invalid(err, ": invalid JSON at line %zu, column %td: expected %s", line,
                         parser->in.next - line_start + 1, expected);
}

static bool is_mismatch(struct parser *parser, struct token found, const char *expected,
                        struct error *err)
{
    struct error ignored;
    json_auto_t *json = json_parse(found.text, found.size, JSON_PYTHON_NUMBERS, &ignored);
    return json ? json_mismatch(json, expected, err) : is_malformed(parser, "a value", err);
}

/* Appends what a string means. Only one with escapes or stray bytes needs a real parser. */
static bool unquote(struct parser *parser, struct token string, struct buffer *out,
                    struct error *err)
{
    if (string.size < 2 || *string.text != '"')
        return is_mismatch(parser, string, "a string", err);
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
    return json || is_malformed(parser, "a string with valid escapes before this", err);
}

/* Calls `read` with each member's key appended to `parser->key`. */
static bool read_members(struct parser *parser, int depth,
                         bool (*read)(struct parser *, int depth, struct error *),
                         struct error *err)
{
    struct scanner *in = &parser->in;
    const size_t prefix = parser->key.size;
    if (!json_scan_take(in, '{'))
        return is_mismatch(parser, json_scan_value(in), "an object", err);
    if (json_scan_take(in, '}'))
        return true;
    do {
        const struct token key = json_scan_string(in);
        if (!key.size || !json_scan_take(in, ':'))
            return is_malformed(parser, key.size ? "':'" : "a key in double quotes", err);
        parser->key.size = prefix;
        if (!unquote(parser, key, &parser->key, err))
            return false;
        if (!read(parser, depth, err)) {
            parser->key.size = 0;
            struct error ignored;
            unquote(parser, key, &parser->key, &ignored);
            return error_in_member(err, buffer_text(&parser->key));
        }
    } while (json_scan_take(in, ','));
    return json_scan_take(in, '}') || is_malformed(parser, "',' or '}'", err);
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

static bool read_metric(struct parser *parser, int depth, struct error *err)
{
    const struct buffer *name = &parser->key;
    if (!name->size || name->size > MAX_NAME_SIZE)
        return error_invalid(err, ": expected a name of 1 to %d bytes", MAX_NAME_SIZE);
    if (json_scan_peek(&parser->in) == '{') {
        buffer_put(&parser->key, '/');
        return depth < MAX_NESTING
                   ? read_members(parser, depth + 1, read_metric, err)
                   : error_invalid(err, ": nests deeper than the limit of %d", MAX_NESTING);
    }
    const struct token word = json_scan_value(&parser->in);
    struct metric metric = {parser->names.size, name->size};
    if (token_is(word, "null"))
        return true;
    if (token_is(word, "true") || token_is(word, "false"))
        metric.value = *word.text == 't';
    else if (!token_to_real(word, &metric.value) && !read_non_finite(word, &metric.value))
        return is_mismatch(parser, word, "a number, \"NaN\", \"Infinity\" or \"-Infinity\"", err);
    if (parser->metrics.size / sizeof metric == MAX_SERIES_NAMES)
        return error_invalid(err, ": past the limit of %d names", MAX_SERIES_NAMES);
    buffer_append(&parser->names, name->data, name->size);
    buffer_append(&parser->metrics, &metric, sizeof metric);
    return true;
}

static bool read_step(struct parser *parser, struct token word, struct error *err)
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
    parser->entry.step = step;
    return (step >= 0 && step <= MAX_STEP) ||
           is_mismatch(parser, word, "a whole number from 0 to 2^53", err);
}

/* Seconds in a double are good to a microsecond, and digits past that would only cost space. */
static bool read_time(struct parser *parser, struct token word, struct error *err)
{
    int64_t *time = &parser->entry.time;
    double seconds;
    parser->text.size = 0;
    *time = 0;
    if (token_to_real(word, &seconds)) {
        if (seconds > 0 && seconds < (double)(TIME_MAX / SECOND))
            *time = (int64_t)(seconds * 1e6 + 0.5) * 1000;
    } else if (!unquote(parser, word, &parser->text, err) ||
               !time_parse(buffer_text(&parser->text), time)) {
        *time = 0;
    }
    if (*time <= 0 || *time >= TIME_MAX)
        return is_mismatch(parser, word, "an RFC 3339 time, or seconds since 1970", err);
    return *time <= latest_credible_time(parser->now) ||
           error_invalid(err, ": it is more than a day ahead of the server's clock");
}

static bool read_text(struct parser *parser, struct token word, size_t limit, struct buffer *out,
                      struct error *err)
{
    out->size = 0;
    return unquote(parser, word, out, err) &&
           ((out->size && out->size <= limit) ||
            error_invalid(err, ": expected a string of 1 to %zu bytes", limit));
}

static bool read_field(struct parser *parser, int depth, struct error *err)
{
    const struct token key = {parser->key.data, parser->key.size};
    if (token_is(key, "metrics") && json_scan_peek(&parser->in) != 'n') {
        parser->entry.has_metrics = true;
        parser->key.size = 0;
        return read_members(parser, 1, read_metric, err);
    }
    const struct token word = json_scan_value(&parser->in);
    const bool is_null = token_is(word, "null");
    if (token_is(key, "step"))
        return is_null || read_step(parser, word, err);
    if (token_is(key, "time"))
        return is_null || read_time(parser, word, err);
    if (token_is(key, "attempt_id"))
        return is_null || read_text(parser, word, MAX_ID_SIZE, &parser->attempt_id, err);
    if (token_is(key, "path") && parser->is_checkpoint)
        return is_null || read_text(parser, word, MAX_PATH_SIZE, &parser->path, err);
    if (token_is(key, "metrics"))
        return is_null || is_malformed(parser, "a value", err);
    return error_invalid(err,
                         ": unknown field; the fields here are %sstep, metrics, time, attempt_id",
                         parser->is_checkpoint ? "path, " : "");
}

static bool read_entry(struct parser *parser, struct error *err)
{
    parser->entry = (struct entry){NO_STEP};
    parser->attempt_id.size = parser->names.size = parser->metrics.size = parser->key.size = 0;
    return read_members(parser, 0, read_field, err);
}

static struct metric metric_at(const struct parser *parser, size_t i)
{
    struct metric metric;
    memcpy(&metric, parser->metrics.data + i * sizeof metric, sizeof metric);
    return metric;
}

static size_t metric_count(const struct parser *parser)
{
    return parser->metrics.size / sizeof(struct metric);
}

/* The pieces so far, by whether they are timed, their attempt and their name. */
struct gathered {
    struct map pieces;
    size_t point_count;
};

static struct point_piece *piece_for(struct parser *parser, struct gathered *gathered,
                                     struct metric metric)
{
    struct buffer *key = &parser->text;
    const struct buffer *attempt_id = &parser->attempt_id;
    key->size = 0;
    buffer_put(key, (char)!parser->entry.time);
    buffer_append(key, attempt_id->data, attempt_id->size);
    buffer_put(key, '\0');
    buffer_append(key, parser->names.data + metric.name_at, metric.name_size);
    struct map_entry *slot = map_entry(&gathered->pieces, &parser->arena, key->data, key->size);
    if (!slot->value) {
        struct point_piece *piece = slot->value = ARENA_NEW(&parser->arena, struct point_piece, 1);
        piece->reporter.attempt_id = attempt_id->size ? slot->key + 1 : NULL;
        piece->name = slot->key + attempt_id->size + 2;
        piece->is_untimed = !parser->entry.time;
    }
    return slot->value;
}

static bool gather_entry(struct parser *parser, struct gathered *gathered, struct error *err)
{
    const struct entry *entry = &parser->entry;
    if (!read_entry(parser, err))
        return false;
    if (entry->step == NO_STEP || !entry->has_metrics)
        return error_invalid(err, "%s: missing", entry->has_metrics ? "step" : "metrics");
    for (size_t i = 0; i < metric_count(parser); i++) {
        const struct metric metric = metric_at(parser, i);
        struct points *points = &piece_for(parser, gathered, metric)->points;
        ARENA_PUSH(&parser->arena, points->items, points->count) =
            (struct point){entry->step, entry->time ? entry->time : parser->now, metric.value};
    }
    gathered->point_count += metric_count(parser);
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
static bool gather_all(struct parser *parser, struct gathered *gathered, struct error *err)
{
    struct scanner *in = &parser->in;
    for (size_t index = 0; json_scan_peek(in) || in->next < in->end;) {
        const bool is_list = json_scan_take(in, '[');
        if (is_list && json_scan_take(in, ']'))
            continue;
        do {
            if (!gather_entry(parser, gathered, err))
                return is_list || index ? error_in_item(err, index) : false;
            index++;
        } while (is_list && json_scan_take(in, ','));
        if (is_list && !json_scan_take(in, ']'))
            return is_malformed(parser, "',' or ']'", err);
    }
    return true;
}

bool metrics_body_parse(const char *text, size_t size, int64_t now, struct batch *batch,
                        struct error *err)
{
    SCOPED(parser) parser = {.now = now};
    struct gathered gathered = {0};
    if (!parser_open(&parser, text, size, err) || !gather_all(&parser, &gathered, err))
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
static const char *metrics_as_json(struct parser *parser, struct arena *arena)
{
    struct map values = {0};
    for (size_t i = 0; i < metric_count(parser); i++) {
        const struct metric metric = metric_at(parser, i);
        double *value = ARENA_NEW(&parser->arena, double, 1);
        *value = metric.value;
        map_entry(&values, &parser->arena, parser->names.data + metric.name_at, metric.name_size)
            ->value = value;
    }
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    for (const struct map_entry *entry = values.first; entry; entry = entry->next)
        jw_real(jw_key(&out, entry->key), *(double *)entry->value);
    jw_end_object(&out);
    return arena_copy(arena, text.data, text.size);
}

bool checkpoint_body_parse(const char *text, size_t size, int64_t now,
                           struct posted_checkpoint *posted, struct arena *arena, struct error *err)
{
    SCOPED(parser) parser = {.now = now, .is_checkpoint = true};
    if (!parser_open(&parser, text, size, err) || !read_entry(&parser, err))
        return finish_message(err);
    if (json_scan_peek(&parser.in) || parser.in.next < parser.in.end)
        return error_invalid(err, "the body must be one JSON object");
    if (!parser.path.size)
        return error_invalid(err, "path: missing");
    const struct entry *entry = &parser.entry;
    *posted = (struct posted_checkpoint){
        {arena_string(arena, buffer_text(&parser.path)), entry->step,
         entry->time ? entry->time : now,
         entry->has_metrics ? metrics_as_json(&parser, arena) : NULL, CHECKPOINT_POSTED},
        parser.attempt_id.size ? arena_string(arena, buffer_text(&parser.attempt_id)) : NULL,
        .is_untimed = !entry->time};
    return true;
}
