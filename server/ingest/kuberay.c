#include "server/ingest/kuberay.h"

#include <fnmatch.h>

#include "store/base/encoding.h"
#include "store/base/macros.h"
#include "store/base/text.h"

enum { NODE_ID_DIGITS = 56 };

struct parts {
    const char **names;
    size_t count;
};

static struct parts split(const char *path, struct arena *arena)
{
    struct parts parts = {0};
    char *rest;
    for (char *name = strtok_r(arena_string(arena, path), "/", &rest); name;
         name = strtok_r(NULL, "/", &rest))
        ARENA_PUSH(arena, parts.names, parts.count) = name;
    return parts;
}

static bool is_in_history(struct parts path, size_t session)
{
    static const struct {
        const char *kind;
        size_t distance;
    } kinds[] = {{"raycluster", 3}, {"rayjob", 4}, {"rayservice", 4}};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (session >= kinds[i].distance &&
            text_equal(path.names[session - kinds[i].distance], kinds[i].kind))
            return true;
    return false;
}

/* Of a path below its session's folder. */
static enum archive_role role_of(const char *const *names, size_t count)
{
    const char *file = names[count - 1];
    if (count == 2 && text_equal(names[0], "fetched_endpoints"))
        return ARCHIVE_FETCHED;
    if (count < 3)
        return ARCHIVE_NONE;
    if (text_equal(names[1], "node_events") || text_equal(names[1], "job_events"))
        return fnmatch("[!.]*.jsonl*", file, 0) == 0 ? ARCHIVE_EVENTS : ARCHIVE_NONE;
    const bool is_node =
        strlen(names[0]) == NODE_ID_DIGITS && hex_is_valid(names[0], NODE_ID_DIGITS);
    return is_node && text_equal(names[1], "logs") ? ARCHIVE_LOG : ARCHIVE_NONE;
}

static bool is_kubernetes_name(const char *name)
{
    enum { MAX_SIZE = 253 };
    const size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.");
    return !name[size] && size <= MAX_SIZE;
}

struct archive_place kuberay_place(const char *path, size_t depth, struct arena *arena)
{
    if (!strstr(path, "session_"))
        return (struct archive_place){ARCHIVE_NONE};
    const struct parts parts = split(path, arena);
    for (size_t session = 0; session + 1 < parts.count; session++) {
        const size_t below = parts.count - session - 1;
        const char *id = parts.names[session];
        const enum archive_role role = role_of(&parts.names[session + 1], below);
        if (!role || !text_starts_with(id, "session_") || text_equal(id, "session_latest"))
            continue;
        const char *above = session ? parts.names[session - 1] : NULL;
        const bool is_named =
            above && is_kubernetes_name(above) && (is_in_history(parts, session) || below < depth);
        return (struct archive_place){role, id, is_named ? above : NULL,
                                      role == ARCHIVE_LOG ? parts.names[session + 1] : NULL};
    }
    return (struct archive_place){ARCHIVE_NONE};
}
