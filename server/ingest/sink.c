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

struct jw event_begin(struct buffer *events, const char *type, const char *cluster, int64_t time)
{
    struct jw event = {events};
    jw_begin_object(&event);
    jw_string(jw_key(&event, "source_type"), type);
    if (cluster)
        jw_string(jw_key(&event, "cluster"), cluster);
    jw_int(jw_key(&event, "timestamp_ns"), time);
    return event;
}

void event_end(struct jw *event)
{
    jw_end_object(event);
    buffer_put(event->out, '\n');
}

const char *filter_value(const char *text, struct arena *arena)
{
    SCOPED(buffer) value = {0};
    for (const char *c = text; c && *c; c++) {
        if (*c == ',' || *c == '\\')
            buffer_put(&value, '\\');
        buffer_put(&value, *c);
    }
    return text ? arena_string(arena, buffer_text(&value)) : NULL;
}

bool sink_select(struct sink *sink, const char *path, const struct pair *filters, size_t count,
                 json_t **records, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct pair *parameters = ARENA_NEW(&arena, struct pair, count + 2);
    for (size_t i = 0; i < count; i++)
        parameters[i] = (struct pair){filters[i].name, filter_value(filters[i].value, &arena)};
    parameters[count] = (struct pair){"limit", "1000"};

    json_auto_t *page = NULL;
    *records = json_array();
    do {
        parameters[count + 1] =
            (struct pair){"after", json_string_value(json_member(page, "next"))};
        SCOPED(buffer) body = {0};
        if (!sink->type->get(sink, path, parameters, count + 2, &body, err))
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
