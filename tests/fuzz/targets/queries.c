/* Any path and query string gets an answer or a refusal, never a failure of the server. A reply in
 * JSON is strict JSON, and a page's `next` leads on. */
#include "tests/fuzz/fuzz.h"

#include "tests/fuzz/worlds.h"

static void ask(struct world *world, struct bytes target)
{
    const struct reply *reply = get(world, target.data);
    if (reply->status == 500 && strstr(target.data, "_health"))
        return; /* how Ray's front end is told that there is no Grafana or Prometheus */
    assert_in_range(reply->status, 200, 499);

    const char *next = json_string_value(json_object_get(reply->json, "next"));
    if (next && !strstr(target.data, "after") && !strchr(target.data, '%') && target.size < 500)
        assert_status(get(world, text_of(world, "%s%cafter=%s", target.data,
                                         strchr(target.data, '?') ? '&' : '?', next)),
                      200);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    char *target = arena_copy(arena, data, size);
    target[strcspn(target, "\n")] = '\0';
    /* These wait for a change. */
    if (!strstr(target, "/changes") && !strstr(target, "/wait") && !strstr(target, "follow"))
        in_recorded_world(ask, bytes_of(target));
}
