#include "api/events/neighbours.h"

#include <stdio.h>

#include "store/base/text.h"

/* The first is the most that Ray sends at once. */
enum { MAX_EVENTS_AHEAD = 10000, MAX_BYTES_AHEAD = 64 << 20 };

bool cluster_id_check(const char *what, const char *text, struct error *err)
{
    const size_t size = strlen(text);
    return (size && size <= MAX_CLUSTER_ID_SIZE && text_is_clean(text, size)) ||
           error_invalid(err, "%s: expected 1 to %d bytes of UTF-8", what, MAX_CLUSTER_ID_SIZE);
}

bool event_is_pushed(const json_t *event)
{
    /* In snake case it has a source_type too, and it may leave out an unspecified event_type. */
    return json_object_get(event, "eventType") || json_object_get(event, "event_type") ||
           (json_object_get(event, "session_name") && !json_object_get(event, "event_data"));
}

const char *event_cluster(const json_t *event)
{
    static const char *const keys[] = {"cluster", "sessionName", "session_name"};
    struct error ignored;
    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *named = json_string_value(json_object_get(event, keys[i]));
        if (named && *named && (cluster_id_check("", named, &ignored) || !event_is_pushed(event)))
            return named;
    }
    return NULL;
}

void neighbours_note(struct neighbours *neighbours, const char *cluster)
{
    snprintf(neighbours->cluster, sizeof neighbours->cluster, "%s", cluster);
}

/* False if only more bytes can tell. */
static bool search(const struct stream *stream, struct neighbours *neighbours)
{
    struct stream ready = {stream->next, stream->available};
    struct framer framer = framer_start(&ready);
    struct error ignored;
    struct frame frame;
    for (size_t i = 0; i < MAX_EVENTS_AHEAD; i++) {
        if (!framer_next(&framer, &frame))
            return false;
        json_auto_t *event =
            frame.problem ? NULL
                          : json_parse(frame.bytes, frame.size, JSON_STRICT_NUMBERS, &ignored);
        const char *named = event_cluster(event);
        if (named && cluster_id_check("", named, &ignored)) {
            neighbours_note(neighbours, named);
            break;
        }
    }
    return true;
}

struct neighbours neighbours_look_ahead(const struct framer *framer)
{
    struct neighbours neighbours = {""};
    struct stream *stream = framer->stream;
    if (framer->format != FORMAT_JSON)
        return neighbours;
    for (size_t wanted = KIB(4); wanted <= MAX_BYTES_AHEAD; wanted = 4 * stream->available) {
        const bool may_have_more = stream_fill(stream, wanted);
        if (search(stream, &neighbours) || !may_have_more)
            break;
    }
    return neighbours;
}
