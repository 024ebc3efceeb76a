#include "tests/fuzz/worlds.h"

#include <glob.h>
#include <stdlib.h>

void in_empty_world(void (*visit)(struct world *world, struct bytes input), struct bytes input)
{
    void *world;
    world_setup(&world);
    visit(world, input);
    assert_int_equal(world_teardown(&world), 0);
}

static void *recorded;

static void end_recorded(void)
{
    world_teardown(&recorded);
}

static void load(struct world *world, const char *pattern, const char *target)
{
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_status(request(world, "POST", target, read_file(world, files.gl_pathv[i])), 200);
    globfree(&files);
}

void in_recorded_world(void (*visit)(struct world *world, struct bytes input), struct bytes input)
{
    if (!recorded) {
        world_setup(&recorded);
        atexit(end_recorded);
        load(recorded, SOURCE_DIR "/tests/fixtures/failures/*/*", "/api/v1/events?cluster=train");
        load(recorded, SOURCE_DIR "/tests/fuzz/seeds/events/*", "/api/v1/events?cluster=mixed");
    }
    /* With memory of its own, so that replies do not pile up. */
    struct world view = {.api = ((struct world *)recorded)->api, .trees = json_array()};
    visit(&view, input);
    json_decref(view.trees);
    arena_release(&view.arena);
}

struct world *copy_by_export(struct world *world)
{
    assert_status(get(world, "/api/v1/export?format=protobuf"), 200);
    const struct reply *history = get(world, "/api/v1/export?history=true");
    assert_status(history, 200);
    struct world *copy = another_world(world);
    assert_field(request(copy, "POST", "/api/v1/events", history->body), "errors", "[]");
    return copy;
}
