#include "server/ingest/sink.h"

#include <inttypes.h>

#include "api/json/json.h"
#include "store/base/log.h"

void sink_close(struct sink *sink)
{
    if (!sink)
        return;
    arena_release(&sink->arena);
    sink->type->close(sink);
}

bool sink_add_lines(struct sink *sink, const struct buffer *events, struct error *err)
{
    struct frame frame = {FORMAT_JSON};
    for (size_t at = 0; at < events->size; at += frame.size + 1) {
        frame.bytes = events->data + at;
        frame.size =
            (size_t)((const char *)memchr(frame.bytes, '\n', events->size - at) - frame.bytes);
        frame.line++;
        if (!sink_add(sink, &frame, err))
            return false;
    }
    return true;
}

bool sink_list(struct sink *sink, const char *path, const char *field, const char *value,
               json_t **records, struct error *err)
{
    SCOPED(buffer) literal = {0};
    for (; *value; buffer_put(&literal, *value++))
        if (*value == ',' || *value == '\\')
            buffer_put(&literal, '\\');

    json_auto_t *page = NULL;
    *records = json_array();
    do {
        const struct pair parameters[] = {{field, buffer_text(&literal)},
                                          {"limit", "1000"},
                                          {"after", json_string_value(json_member(page, "next"))}};
        SCOPED(buffer) body = {0};
        if (!sink->type->get(sink, path, SLICE(parameters), &body, err))
            return false;
        json_decref(page);
        page = json_parse(body.data, body.size, JSON_STRICT_NUMBERS, err);
        if (json_array_extend(*records, json_member(page, "items")) != 0)
            return error_set(err, ERROR_SYSTEM, "%s did not answer with a page of records", path);
    } while (json_is_string(json_member(page, "next")));
    return true;
}

void sink_note_rejection(struct sink *sink, const char *source, int64_t line, const char *why)
{
    enum { LOGGED_IN_FULL = 100, THEN_ONE_IN = 1000 };
    sink->rejected++;
    if (sink->rejected <= LOGGED_IN_FULL || sink->rejected % THEN_ONE_IN == 0)
        log_warning("%s: line %" PRId64 ": %s", source, line, why);
    if (sink->rejected == LOGGED_IN_FULL)
        log_warning("only one in %d further rejections is logged; /api/v1/unparsed lists them",
                    THEN_ONE_IN);
}

void sink_note_cluster(struct sink *sink, const char *cluster)
{
    map_entry(&sink->clusters, &sink->arena, cluster, strlen(cluster));
}

bool sink_lacks_cluster(struct error *err)
{
    return error_invalid(err, "its events name no cluster, and it is in no session_* folder: say "
                              "which cluster with --cluster ID");
}
