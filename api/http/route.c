#include "api/http/route.h"

#include "store/base/text.h"

bool path_matches(const char *pattern, const char *path, const char **id, size_t *id_size)
{
    while (*pattern) {
        if (*pattern == '{') {
            *id = path;
            *id_size = text_starts_with(pattern, "{path}") ? strlen(path) : strcspn(path, "/");
            if (!*id_size)
                return false;
            path += *id_size;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path || text_equal(path, "/");
}

bool route_takes(const struct route *route, const char *name)
{
    return route->parameters && text_lists(route->parameters, name);
}
