#include "store/model/logs/clean.h"

#include <inttypes.h>

#include "store/model/logs/secrets.h"

/* Of an overlong line. The two, with the note between, are then short enough. */
enum { KEPT_AT_EACH_END = MAX_LOG_LINE / 2 - 64 };

struct cleaning {
    const struct log_text *in;
    struct clean_log result;
    struct buffer changed; /* the result up to `copied`; empty for as long as nothing changes */
    size_t copied;
    struct arena *arena;
};

static void cleaning_release(struct cleaning *cleaning)
{
    buffer_release(&cleaning->changed);
}

static void mark_if_needed(struct cleaning *cleaning, size_t at)
{
    struct log_text *out = &cleaning->result.text;
    const struct log_mark *given = log_text_mark(cleaning->in, at);
    const struct log_mark mark = {(int64_t)(cleaning->changed.size + at - cleaning->copied),
                                  log_text_source_at(cleaning->in, at), given->time,
                                  given->written};
    const struct log_mark *last = out->mark_count ? &out->marks[out->mark_count - 1] : NULL;
    if (!last || last->time != mark.time || last->written != mark.written ||
        mark.at - last->at != mark.source_at - last->source_at)
        ARENA_PUSH(cleaning->arena, out->marks, out->mark_count) = mark;
}

static void drop_middle(struct buffer *text, size_t start, int64_t dropped)
{
    SCOPED(buffer) rest = {0};
    buffer_printf(&rest, LOG_NOTE "%" PRId64 " bytes dropped]", dropped);
    buffer_append(&rest, text->data + text->size - KEPT_AT_EACH_END, KEPT_AT_EACH_END);
    text->size = start + KEPT_AT_EACH_END;
    buffer_append(text, rest.data, rest.size);
}

/* It is masked whole, since a cut could part a secret from what shows it to be one. */
static void rewrite_line(struct cleaning *cleaning, size_t from, size_t to, int64_t excess)
{
    const struct log_text *in = cleaning->in;
    struct buffer *out = &cleaning->changed;
    buffer_append(out, in->bytes + cleaning->copied, from - cleaning->copied);
    const size_t start = out->size;
    log_mask_line(out, in->bytes + from, to - from, to == in->size);
    if (out->size - start > (excess ? 2L * KEPT_AT_EACH_END : MAX_LOG_LINE))
        drop_middle(out, start,
                    excess ? excess : (int64_t)(out->size - start) - 2L * KEPT_AT_EACH_END);
    cleaning->copied = to;
}

/* By the source, since the line may have been cut before, or have come in several parts. */
static int64_t excess_of_line(const struct log_text *text, size_t from, size_t to)
{
    const size_t newline = to < text->size;
    const int64_t size =
        log_text_source_at(text, to + newline) - log_text_source_at(text, from) - (int64_t)newline;
    return size > MAX_LOG_LINE ? size - 2L * KEPT_AT_EACH_END : 0;
}

struct clean_log log_clean(const struct log_text *text, struct arena *arena)
{
    SCOPED(cleaning) cleaning = {text, .arena = arena};
    struct clean_log *result = &cleaning.result;
    size_t suspect = log_find_secret(text->bytes, text->size);
    for (size_t from = 0; from < text->size; result->line_count++) {
        const char *newline = memchr(text->bytes + from, '\n', text->size - from);
        const size_t to = newline ? (size_t)(newline - text->bytes) : text->size;
        const size_t next = to + (newline != NULL);
        const int64_t excess = to - from > KEPT_AT_EACH_END ? excess_of_line(text, from, to) : 0;
        mark_if_needed(&cleaning, from);
        if (suspect < next || !newline || excess || to - from > MAX_LOG_LINE)
            rewrite_line(&cleaning, from, to, excess);
        if (suspect < next)
            suspect = next + log_find_secret(text->bytes + next, text->size - next);
        result->dropped_bytes += excess;
        from = next;
    }

    struct log_text *out = &result->text;
    out->source_size = text->source_size;
    out->bytes = text->bytes;
    out->size = text->size;
    if (cleaning.copied) {
        buffer_append(&cleaning.changed, text->bytes + cleaning.copied,
                      text->size - cleaning.copied);
        out->bytes = arena_copy(arena, cleaning.changed.data, cleaning.changed.size);
        out->size = cleaning.changed.size;
    }
    return *result;
}
