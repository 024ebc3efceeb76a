#include "server/ingest/replies.h"

#include "api/events/document.h"
#include "api/events/fetched.h"
#include "store/base/timestamp.h"

struct reply_events {
    const char *path;
    json_t *events;
};

bool replies_read(struct replies *replies, const struct file *file, struct stream *contents,
                  struct error *err)
{
    json_t *events = json_array();
    ARENA_PUSH(&replies->arena, replies->files, replies->count) =
        (struct reply_events){file->path, events};
    replies->session = file->place.session;
    return fetched_read(file_name_of(file->path), contents, events, &replies->latest, err);
}

/* As in session_2026-01-31_09-30-00_000000_7, in its machine's time zone: in a pod, UTC. */
static int64_t start_of(const char *session)
{
    return MAX(time_in_file_name(session + strlen("session_")), SECOND);
}

static bool find_last_moment(const struct replies *replies, struct sink *sink, int64_t *time,
                             struct error *err)
{
    json_auto_t *clusters = NULL;
    if (!sink_flush(sink, err) ||
        !sink_list(sink, "/api/v1/clusters", "id", replies->session, &clusters, err))
        return false;
    const char *heard =
        json_string_value(json_member(json_array_get(clusters, 0), "last_event_time"));
    int64_t last_event;
    *time = heard && time_parse(heard, &last_event) ? MAX(replies->latest, last_event)
                                                    : replies->latest;
    *time = *time ? *time : start_of(replies->session);
    return true;
}

bool replies_send(struct replies *replies, struct sink *sink, struct error *err)
{
    SCOPED(replies) sent = *replies;
    *replies = (struct replies){0};
    int64_t time = 0;
    if (sent.count && !find_last_moment(&sent, sink, &time, err))
        return false;
    for (size_t i = 0; i < sent.count; i++) {
        SCOPED(buffer) lines = {0};
        fetched_put(sent.files[i].events, sent.session, time, &lines);
        sink->source = sent.files[i].path;
        if (!sink_add_lines(sink, &lines, err))
            return false;
    }
    return true;
}

void replies_release(struct replies *replies)
{
    for (size_t i = 0; i < replies->count; i++)
        json_decref(replies->files[i].events);
    arena_release(&replies->arena);
}
