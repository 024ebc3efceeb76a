#include "server/ingest/s3_archive.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/client/s3.h"
#include "server/ingest/files.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

enum { OPEN_FOLDERS = 16 };

struct archive_reading {
    struct s3 s3;
    enum log_scope logs;
    struct archive_visitor visitor;
    char *folder;          /* NULL between sessions */
    struct buffer session; /* how the keys in that folder start */
    size_t session_count, skipped_count;
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static void remove_folder(struct archive_reading *reading)
{
    if (reading->folder)
        nftw(reading->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(reading->folder);
    reading->folder = NULL;
}

static void archive_reading_release(struct archive_reading *reading)
{
    remove_folder(reading);
    buffer_release(&reading->session);
    s3_release(&reading->s3);
}

static void finish_session(struct archive_reading *reading)
{
    SCOPED(arena) arena = {0};
    if (reading->folder)
        reading->visitor.visit(reading->visitor.context,
                               arena_printf(&arena, "%s/%s", reading->folder, reading->s3.prefix));
    remove_folder(reading);
}

static bool cannot_write(const char *path, struct error *err)
{
    return error_set(err, ERROR_SYSTEM, "cannot write %s: %s; see TMPDIR", path, strerror(errno));
}

static bool start_session(struct archive_reading *reading, const char *start, size_t size,
                          struct error *err)
{
    const char *parent = getenv("TMPDIR");
    SCOPED(buffer) folder = {0};
    buffer_printf(&folder, "%s/runledger-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp((char *)buffer_text(&folder)))
        return cannot_write(folder.data, err);
    reading->folder = heap_check(strdup(folder.data));
    reading->session.size = 0;
    buffer_append(&reading->session, start, size);
    reading->session_count++;
    return true;
}

/* A log's lines that state no time take that of its file. */
static bool set_time(const char *path, int64_t time)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time / SECOND, time % SECOND}};
    return utimensat(AT_FDCWD, path, times, 0) == 0;
}

static bool download(struct archive_reading *reading, struct s3_object object, struct arena *arena,
                     struct error *err)
{
    char *path = arena_printf(arena, "%s/%s", reading->folder, object.key);
    for (char *slash = path + strlen(reading->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    if (!file && (errno == ENAMETOOLONG || errno == ENOTDIR || errno == EISDIR)) {
        log_error("s3://%s/%.600s: %s", reading->s3.bucket, object.key, strerror(errno));
        reading->skipped_count++;
        return true;
    }
    if (!file)
        return cannot_write(path, err);
    const bool ok = s3_download(&reading->s3, object.key, file, err);
    return fclose(file) == 0 && set_time(path, object.modified) ? ok : cannot_write(path, err);
}

/* A key may be any text, and must not lead out of the folder. */
static bool is_wanted(const struct archive_reading *reading, const char *path, struct arena *arena)
{
    const struct archive_place place = kuberay_place(path, SIZE_MAX, arena);
    if (strstr(path, "/../") || path[strlen(path) - 1] == '/')
        return false;
    if (place.role != ARCHIVE_LOG)
        return true;
    const char *logs = arena_printf(arena, "/%s/logs/", place.node_id),
               *inside = strstr(path, logs);
    return !inside || is_export_file(file_name_of(path)) ||
           log_name_parse(inside + strlen(logs), reading->logs, &(struct log_name){0}, arena);
}

static bool take_object(struct archive_reading *reading, struct s3_object object, struct error *err)
{
    SCOPED(arena) arena = {0};
    const char *path = arena_printf(&arena, "/%s", object.key),
               *session = session_in_path(path, &arena);
    if (!session || !is_wanted(reading, path, &arena))
        return true;
    const char *end = strstr(path, arena_printf(&arena, "/%s/", session)) + strlen(session) + 2;
    if (!text_starts_with(path, buffer_text(&reading->session)))
        finish_session(reading);
    return (reading->folder || start_session(reading, path, (size_t)(end - path), err)) &&
           download(reading, object, &arena, err);
}

bool s3_archive_read(const char *url, const struct options *options, struct archive_visitor visitor,
                     struct error *err)
{
    SCOPED(archive_reading) reading = {.logs = options->logs, visitor};
    SCOPED(buffer) next = {0};
    if (!s3_open(&reading.s3, url, options->s3_endpoint, err))
        return false;
    do {
        SCOPED(arena) arena = {0};
        struct s3_page page;
        if (!s3_list(&reading.s3, next.size ? buffer_text(&next) : NULL, &page, &arena, err))
            return false;
        for (size_t i = 0; i < page.count; i++)
            if (!take_object(&reading, page.objects[i], err))
                return false;
        next.size = 0;
        buffer_puts(&next, page.next ? page.next : "");
    } while (next.size);
    finish_session(&reading);
    if (reading.skipped_count)
        return error_set(err, ERROR_SYSTEM,
                         "%s: left out %zu key%s that no file can be named after", url,
                         reading.skipped_count, reading.skipped_count == 1 ? "" : "s");
    return reading.session_count ||
           error_set(err, ERROR_NOT_FOUND, "%s: no key under it is in a session_* folder", url);
}
