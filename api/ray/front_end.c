/* The files of Ray's web front end, from the folder that --ray-ui names. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/ray/dialect.h"
#include "store/base/text.h"

enum { MAX_FILE_SIZE = 64 << 20 };

static bool read_file(const char *path, struct buffer *out)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat status;
    const bool ok =
        fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_SIZE &&
        read(file, buffer_reserve(out, (size_t)status.st_size), (size_t)status.st_size) ==
            status.st_size;
    out->size = ok ? (size_t)status.st_size : 0;
    close(file);
    return ok;
}

bool get_front_end_file(struct call *call, const char *path, struct error *err)
{
    const char *folder = call->api->ray_ui, *name;
    if (!folder)
        return error_set(
            err, ERROR_NOT_FOUND,
            "no such route of Ray's here; for its web pages, start runledger with --ray-ui DIR");
    if (!*path) {
        call_redirect_to_folder(call);
        return true;
    }
    if (!url_decode(path, strlen(path), &name, &call->arena, err))
        return false;

    /* Judged by where it really is, so that neither ".." nor a link can lead out of the folder. */
    char resolved[PATH_MAX];
    const char *wanted =
        arena_printf(&call->arena, "%s%s", folder, text_equal(name, "/") ? "/index.html" : name);
    const bool is_inside = realpath(wanted, resolved) && text_starts_with(resolved, folder) &&
                           resolved[strlen(folder)] == '/';
    if (!is_inside || !read_file(resolved, &call->response.body))
        return error_set(err, ERROR_NOT_FOUND, "Ray's front end has no file %.200s", name);
    call->response.content_type = content_type_of(resolved);
    return true;
}
