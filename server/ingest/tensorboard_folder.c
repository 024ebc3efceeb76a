#include "server/ingest/tensorboard_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/trainers/metrics.h"
#include "api/trainers/tensorboard.h"
#include "server/ingest/log_files.h"
#include "store/base/hash.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

enum { MAX_DEPTH = 8, READ_SIZE = 256 << 10, BYTES_AT_ONCE = 16 << 20, POINTS_AT_ONCE = 50000 };
enum { MAX_LOGGED_FAULTS = 100 };

/* These bytes hold the time at which a file was started, and so tell it from others. */
enum { HEAD_SIZE = 24 };

struct tensorboard_file {
    const char *path;
    const char *prefix; /* of its names */
    uint64_t inode, head;
    int64_t size, modified; /* as last listed */
    bool has_changed, is_passed_over, is_unreadable;
    struct tensorboard_place place;
};

struct scalar_reading {
    struct tensorboard_folder *folder;
    struct tensorboard_file *file;
    struct gathered_points *points;
    struct map names; /* by tag */
    struct arena arena;
};

static void scalar_reading_release(struct scalar_reading *reading)
{
    arena_release(&reading->arena);
}

static void warn(const struct tensorboard_folder *folder, const char *path, const char *what)
{
    log_warning("%s%s: %s", folder->speaker ? folder->speaker : "", path, what);
}

static void note_fault(struct tensorboard_folder *folder, const char *path, const char *what)
{
    if (folder->fault_count++ < MAX_LOGGED_FAULTS)
        warn(folder, path, what);
}

static struct tensorboard_file *file_at(struct tensorboard_folder *folder, const FTSENT *found)
{
    struct arena *arena = &folder->arena;
    struct map_entry *entry = map_entry(&folder->files, arena, found->fts_path, found->fts_pathlen);
    if (!entry->value) {
        struct tensorboard_file *file = entry->value = ARENA_NEW(arena, struct tensorboard_file, 1);
        *file = (struct tensorboard_file){entry->key, ""};
        for (const FTSENT *above = found->fts_parent; above->fts_level > 0;
             above = above->fts_parent)
            file->prefix = arena_printf(arena, "%s/%s", above->fts_name, file->prefix);
    }
    return entry->value;
}

static void note_unreadable(struct tensorboard_folder *folder, struct tensorboard_file *file,
                            int cause)
{
    if (cause == ENOENT || file->is_unreadable)
        return;
    note_fault(folder, file->path, strerror(cause));
    file->is_unreadable = true;
}

static void note_file(struct tensorboard_folder *folder, const FTSENT *found)
{
    struct stat status;
    if (stat(found->fts_path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct tensorboard_file *file = file_at(folder, found);
    const int64_t modified = log_file_time(&status);
    file->has_changed |= file->size != status.st_size || file->modified != modified;
    file->inode = status.st_ino;
    file->size = status.st_size;
    file->modified = modified;
}

/* Links to folders are not followed, since one such as "latest" would double its series. */
void tensorboard_folder_list(struct tensorboard_folder *folder)
{
    char *const roots[] = {(char *)folder->path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *found; walk && (found = fts_read(walk));) {
        if (found->fts_info == FTS_DNR)
            note_unreadable(folder, file_at(folder, found), found->fts_errno);
        else if (found->fts_info == FTS_D && found->fts_level > MAX_DEPTH)
            fts_set(walk, found, FTS_SKIP);
        else if (!found->fts_level || tensorboard_is_event_file(found->fts_name))
            note_file(folder, found);
    }
    if (walk)
        fts_close(walk);
    folder->next = folder->files.first;
}

static int open_file(const struct tensorboard_file *file)
{
    return open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* 0 if the file is shorter. */
static uint64_t hash_head(int descriptor)
{
    char head[HEAD_SIZE];
    return pread(descriptor, head, sizeof head, 0) == sizeof head ? hash_bytes(0, head, sizeof head)
                                                                  : 0;
}

/* An old file may be moved, and some file systems keep no inodes, so it has a mark for each. */
enum { MARK_COUNT = 2 };
static uint64_t mark_of(const struct tensorboard_file *file, int which)
{
    return which ? hash_text(file->head, file->path)
                 : hash_bytes(file->head, &file->inode, sizeof file->inode);
}

void tensorboard_folder_pass_over(struct tensorboard_folder *folder)
{
    tensorboard_folder_list(folder);
    for (; folder->next; folder->next = folder->next->next) {
        struct tensorboard_file *file = folder->next->value;
        const int descriptor = open_file(file);
        if (descriptor < 0)
            continue;
        file->head = hash_head(descriptor);
        file->is_passed_over = file->head;
        close(descriptor);
        for (int i = 0; i < MARK_COUNT && file->head; i++)
            map_entry(&folder->passed_over, &folder->arena, &(uint64_t){mark_of(file, i)},
                      sizeof(uint64_t));
    }
}

static void start_over_if_replaced(const struct tensorboard_folder *folder,
                                   struct tensorboard_file *file, int descriptor)
{
    const uint64_t head = hash_head(descriptor);
    if (head == file->head)
        return;
    file->head = head;
    file->place = (struct tensorboard_place){0};
    file->is_passed_over = false;
    for (int i = 0; i < MARK_COUNT; i++)
        if (map_find(&folder->passed_over, &(uint64_t){mark_of(file, i)}, sizeof(uint64_t)))
            file->is_passed_over = true;
}

static const char *name_of(struct scalar_reading *reading, const char *tag)
{
    struct arena *arena = &reading->arena;
    struct map_entry *entry = map_entry(&reading->names, arena, tag, strlen(tag));
    if (!entry->value) {
        const char *whole = arena_printf(arena, "%s%s", reading->file->prefix, tag);
        entry->value = (void *)metric_name(whole, strlen(whole), arena);
    }
    return entry->value;
}

static void take_scalar(void *context, const struct tensorboard_scalar *scalar)
{
    struct scalar_reading *reading = context;
    struct tensorboard_folder *folder = reading->folder;
    const char *name = name_of(reading, scalar->tag);
    const struct point point = {scalar->step, scalar->time ? scalar->time : reading->file->modified,
                                scalar->value};
    if (name && point_is_valid(&point)) {
        gathered_points_add(reading->points, name, point);
    } else if (!folder->has_left_out_scalars) {
        folder->has_left_out_scalars = true;
        warn(folder, reading->file->path,
             arena_printf(&reading->arena,
                          "scalars are left out unless their names have 1 to %d bytes, and their "
                          "steps are from 0 to 2^53",
                          MAX_NAME_SIZE));
    }
}

static void note_damage(void *context, int64_t offset)
{
    struct scalar_reading *reading = context;
    note_fault(reading->folder, reading->file->path,
               arena_printf(&reading->arena,
                            "the record at byte %" PRId64 " is damaged, and was skipped", offset));
}

/* Gives the number of bytes that it read. */
static size_t read_part(struct tensorboard_folder *folder, struct tensorboard_file *file,
                        int descriptor, struct gathered_points *points)
{
    struct tensorboard_place *place = &file->place;
    const int64_t offset = place->offset, left = file->size - offset;
    file->has_changed = false;
    if (file->is_passed_over || left <= 0 || (size_t)left < place->wanted)
        return 0;
    SCOPED(buffer) bytes = {0};
    const size_t wanted = MIN((size_t)left, MAX(place->wanted, READ_SIZE));
    const ssize_t size = pread(descriptor, buffer_reserve(&bytes, wanted), wanted, offset);
    if (size < 0) {
        note_unreadable(folder, file, errno);
        return 0;
    }
    SCOPED(scalar_reading) reading = {folder, file, points};
    tensorboard_read(place, bytes.data, (size_t)size,
                     &(struct tensorboard_listener){take_scalar, note_damage, &reading});
    file->has_changed = place->offset > offset || (size_t)size == wanted;
    return (size_t)size;
}

void tensorboard_folder_read(struct tensorboard_folder *folder, struct gathered_points *points)
{
    for (size_t done = 0; folder->next && done < BYTES_AT_ONCE && points->count < POINTS_AT_ONCE;) {
        struct tensorboard_file *file = folder->next->value;
        const int descriptor = file->has_changed ? open_file(file) : -1;
        if (descriptor < 0) {
            if (file->has_changed)
                note_unreadable(folder, file, errno);
            folder->next = folder->next->next;
            continue;
        }
        start_over_if_replaced(folder, file, descriptor);
        done += read_part(folder, file, descriptor, points);
        close(descriptor);
    }
}

void tensorboard_folder_warn_of_cuts(const struct tensorboard_folder *folder)
{
    for (const struct map_entry *entry = folder->files.first; entry; entry = entry->next) {
        const struct tensorboard_file *file = entry->value;
        if (file->place.offset != file->size && !file->is_passed_over && !file->is_unreadable &&
            !file->place.is_in_damage)
            warn(folder, file->path, "its last record is cut off");
    }
}

void tensorboard_folder_release(struct tensorboard_folder *folder)
{
    arena_release(&folder->arena);
}
