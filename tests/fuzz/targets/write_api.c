/* Lines of "METHOD TARGET BODY", a second apart. A write that is refused changes nothing, and those
 * that are taken are counted exactly and survive an export. */
#include "tests/fuzz/fuzz.h"

#include "tests/fuzz/worlds.h"

enum { MAX_REQUESTS = 8 };

static const char *history(struct world *world)
{
    return get(world, "/api/v1/export?history=true")->body.data;
}

static void write_all(struct world *world, struct bytes input)
{
    char *rest = arena_string(&world->arena, input.data);
    bool has_written = false;
    for (int i = 0; i < MAX_REQUESTS && rest; i++) {
        char *line = strsep(&rest, "\n");
        const char *method = strsep(&line, " "), *path = strsep(&line, " ");
        if (!line || (strcmp(method, "POST") != 0 && strcmp(method, "PATCH") != 0))
            continue;
        pass_seconds(world, 1);
        const char *before = history(world);
        const int status =
            request(world, method, text_of(world, "/api/v1/%s", path), bytes_of(line))->status;
        assert_in_range(status, 200, 499);
        if (status >= 400)
            assert_string_equal(history(world), before);
        has_written |= status < 400;
    }
    if (has_written) {
        assert_counters_are_exact(world);
        assert_same_state(world, copy_by_export(world));
    }
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    in_empty_world(write_all, bytes_of(arena_copy(arena, data, size)));
}
