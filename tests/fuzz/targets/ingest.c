/* Any body of events is taken or refused, and its records are counted exactly, survive an export,
 * and can be shown by Ray's routes. */
#include "tests/fuzz/fuzz.h"

#include "tests/fuzz/worlds.h"

/* Only the course of each record: an import tidies fields that Ray would not have sent so. */
static void assert_same_lives(struct world *world, struct world *copy)
{
    static const char *const kinds[] = {"runs", "attempts", "jobs", "actors", "tasks", "nodes"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *list =
            text_of(world, "/api/v1/%s?sort=id&fields=id,status,start_time,end_time", kinds[i]);
        const struct reply *mine = get(world, list);
        assert_status(mine, 200);
        assert_string_equal(reply_field(get(copy, list), "items"), reply_field(mine, "items"));
    }
}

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
    /* As an import, since a push would also make a feed, and feeds are not exported. */
    const struct reply *reply =
        request(world, "POST", "/api/v1/events?cluster=c1", body, {"User-Agent", "runledger/0"});
    assert_in_range(reply->status, 200, 499);
    assert_counters_are_exact(world);
    assert_same_lives(world, copy_by_export(world));
    pass_seconds(world, GRACE + 1);
    for (size_t i = 0; i < COUNT(views); i++)
        assert_in_range(get(world, views[i])->status, 200, 404);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    in_empty_world(ingest, (struct bytes){arena_copy(arena, data, size), size});
}
