#include "api/logs/line_output.h"

#include <inttypes.h>

#include "api/logs/line_token.h"
#include "store/base/text.h"

void line_write_json(struct jw *out, const struct line *line, const struct line_request *request)
{
    const struct line_query *query = &request->query;
    const struct line_log *log = line->log;
    jw_begin_object(out);
    jw_string(jw_key(out, "log_id"), log->id);
    jw_string(jw_key(out, "cluster"), log->cluster);
    jw_int(jw_key(out, "line"), line->place.line + 1);
    jw_int(jw_key(out, "part"), line->place.part);
    jw_time(jw_key(out, "time"), line->place.time);
    jw_string(jw_key(out, "level"), level_name(line->level));
    jw_text(jw_key(out, "text"), line->text.text, line->text.size);
    jw_string(jw_key(out, "run_id"), log->run_id);
    jw_string(jw_key(out, "attempt_id"), log->attempt_id);
    if (value_is_set(log->world_rank))
        jw_int(jw_key(out, "world_rank"), log->world_rank.integer);
    else
        jw_null(jw_key(out, "world_rank"));
    if (request->gives_places) {
        SCOPED(arena) arena = {0};
        jw_string(jw_key(out, "place"),
                  line_token_write(&(struct line_cursor){line->place}, &arena));
    }
    if (query->context)
        jw_bool(jw_key(out, "match"), !line->is_context);
    if (query->collapses) {
        jw_begin_array(jw_key(out, "ranks"));
        for (size_t i = 0; i < line->ranks.count; i++)
            jw_int(out, line->ranks.items[i]);
        jw_end_array(out);
    }
    jw_end_object(out);
}

/* "[rank3]: ", as PyTorch has it, or "[rank0-2,5]: ". */
static void put_ranks(struct buffer *out, struct ranks ranks)
{
    for (size_t first = 0, last; first < ranks.count; first = last + 1) {
        for (last = first;
             last + 1 < ranks.count && ranks.items[last + 1] - 1 == ranks.items[last];)
            last++;
        buffer_puts(out, first ? "," : "[rank");
        buffer_put_int(out, ranks.items[first]);
        if (last > first)
            buffer_printf(out, "-%" PRId64, ranks.items[last]);
    }
    buffer_puts(out, "]: ");
}

void line_write_text(struct buffer *out, const struct line *line, bool names_ranks)
{
    const struct value *rank = &line->log->world_rank;
    if (names_ranks && value_is_set(*rank))
        put_ranks(out, line->ranks.count ? line->ranks : (struct ranks){&rank->integer, 1});
    for (const char *at = line->text.text;; at++) {
        const size_t size = strcspn(at, "\t");
        text_put_printable(out, at, size);
        at += size;
        buffer_put(out, *at ? '\t' : '\n');
        if (!*at)
            break;
    }
}
