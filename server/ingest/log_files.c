#include "server/ingest/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/timestamp.h"

/* O_NONBLOCK is for a file that is swapped for a FIFO just as it is opened. */
enum { OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY };

int log_folder_open(const char *path)
{
    return open(path, OPEN_FLAGS | O_DIRECTORY);
}

int64_t log_file_time(const struct stat *file)
{
    return MAX(1, MIN(file->st_mtim.tv_sec, TIME_MAX / SECOND - 1)) * SECOND +
           file->st_mtim.tv_nsec;
}

/* O_NOFOLLOW guards only a path's last name, so it goes one name at a time. */
static int open_inside(int folder, char *path, struct stat *status)
{
    char *slash = strchr(path, '/');
    if (!slash) {
        errno = ENOENT;
        return fstatat(folder, path, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode)
                   ? openat(folder, path, OPEN_FLAGS)
                   : -1;
    }
    *slash = '\0';
    const int inner = openat(folder, path, OPEN_FLAGS | O_DIRECTORY);
    if (inner < 0)
        return -1;
    const int file = open_inside(inner, slash + 1, status), cause = errno;
    close(inner);
    errno = cause;
    return file;
}

static void note_problem(struct log_files *files, const char *why)
{
    snprintf(files->problem, sizeof files->problem, "%.200s", why);
}

static bool has_inode(const struct log_files *files, uint64_t inode)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].inode == inode)
            return true;
    return false;
}

bool log_files_add_older(struct log_files *files, int folder, const char *path, bool is_gzipped)
{
    struct stat status;
    const int descriptor = open_inside(folder, arena_string(&files->arena, path), &status);
    if (descriptor < 0) {
        if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != ENAMETOOLONG)
            note_problem(files, strerror(errno));
        return false;
    }
    const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (!is_regular || has_inode(files, status.st_ino)) {
        close(descriptor);
        return is_regular;
    }
    const struct log_file file = {descriptor,
                                  is_gzipped ? ARENA_NEW(&files->arena, struct input, 1) : NULL,
                                  0,
                                  status.st_ino,
                                  status.st_size,
                                  log_file_time(&status)};
    ARENA_PUSH(&files->arena, files->items, files->count) = file;
    memmove(files->items + 1, files->items, (files->count - 1) * sizeof file);
    files->items[0] = file;
    return true;
}

static bool add_in_any_form(struct log_files *files, int folder, const char *path)
{
    return log_files_add_older(files, folder, path, false) ||
           log_files_add_older(files, folder, arena_printf(&files->arena, "%s.gz", path), true) ||
           log_files_add_older(files, folder, arena_printf(&files->arena, "old/%s", path), false);
}

static uint64_t inode_at(int folder, const char *path)
{
    struct stat status;
    return fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_ino : 0;
}

bool log_files_find(struct log_files *files, int folder, const char *log_file)
{
    /* In the midst of a rotation, one number is free. */
    enum { MOST_MISSES = 2 };
    const uint64_t newest = inode_at(folder, log_file);
    add_in_any_form(files, folder, log_file);
    for (int number = 1, misses = 0; misses < MOST_MISSES; number++)
        misses = add_in_any_form(files, folder, log_name_rotated(log_file, number, &files->arena))
                     ? 0
                     : misses + 1;
    return inode_at(folder, log_file) == newest;
}

static size_t read_gzipped(struct log_files *files, struct log_file *file, int64_t offset,
                           char *bytes, size_t size)
{
    if (!file->unzipped->plain || offset < file->position) {
        input_release(file->unzipped);
        lseek(file->descriptor, 0, SEEK_SET);
        input_open_file(file->unzipped, file->descriptor);
        file->position = 0;
    }
    struct stream *stream = file->unzipped->plain;
    size_t done = 0;
    while (done < size && stream_fill(stream, 1)) {
        const size_t to_skip = (size_t)MAX(0, offset - file->position);
        const size_t taken = MIN(stream->available, to_skip ? to_skip : size - done);
        if (!to_skip) {
            memcpy(bytes + done, stream->next, taken);
            done += taken;
        }
        stream_skip(stream, taken);
        file->position += (int64_t)taken;
    }
    if (done < size && stream->error.kind)
        note_problem(files, stream->error.message);
    return done;
}

size_t log_files_read(struct log_files *files, struct log_file *file, int64_t offset, char *bytes,
                      size_t size)
{
    if (file->unzipped)
        return read_gzipped(files, file, offset, bytes, size);
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < size; done += (size_t)MAX(got, 0)) {
        got = pread(file->descriptor, bytes + done, size - done, offset + (int64_t)done);
        if (got < 0)
            note_problem(files, strerror(errno));
    }
    return done;
}

void log_files_release(struct log_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].unzipped)
            input_release(files->items[i].unzipped);
        close(files->items[i].descriptor);
    }
    arena_release(&files->arena);
}

static const char *find_node_in(int folder, const char *path, struct arena *arena)
{
    static const char label[] = "Node ID: ";
    enum { SEARCHED = 32 << 10, NODE_DIGITS = 56 };
    SCOPED(log_files) files = {0};
    if (!add_in_any_form(&files, folder, path))
        return NULL;
    char *start = arena_alloc(&files.arena, SEARCHED + 1);
    log_files_read(&files, files.items, 0, start, SEARCHED);
    const char *found = strstr(start, label);
    return found && strspn(found + strlen(label), "0123456789abcdef") == NODE_DIGITS
               ? arena_copy(arena, found + strlen(label), NODE_DIGITS)
               : NULL;
}

void log_folder_find_node(int folder, struct log_origin *origin, struct arena *arena)
{
    static const char *const paths[] = {"raylet.out", "debug_state.txt"};
    for (size_t i = 0; i < COUNT(paths) && !origin->node_id; i++)
        origin->node_id = find_node_in(folder, paths[i], arena);
    origin->has_more_nodes = inode_at(folder, "raylet.1.out") != 0;
}
