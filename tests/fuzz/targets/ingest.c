/* Any body of events is taken or refused, and leaves a sound world that Ray's routes can show. */
#include "tests/fuzz/fuzz.h"

#include "tests/fuzz/worlds.h"

static void ingest(struct world *world, struct bytes body)
{
    static const char *const views[] = {"/api/v0/actors?detail=1",
                                        "/api/v0/jobs?detail=1",
                                        "/api/v0/nodes?detail=1",
                                        "/api/v0/tasks?detail=1",
                                        "/api/v0/tasks/summarize?summary_by=lineage",
                                        "/api/train/v2/runs/v1",
                                        "/api/train/v2/runs",
                                        "/logical/actors",
                                        "/nodes?view=summary",
                                        "/api/v1/insights/usage",
                                        "/api/v1/insights/failures",
                                        "/metrics"};
    const struct reply *reply = request(world, "POST", "/api/v1/events?cluster=c1", body);
    assert_in_range(reply->status, 200, 499);
    assert_world_is_sound(world);
    pass_seconds(world, GRACE + 1);
    for (size_t i = 0; i < COUNT(views); i++)
        assert_in_range(get(world, views[i])->status, 200, 404);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    in_empty_world(ingest, (struct bytes){arena_copy(arena, data, size), size});
}
