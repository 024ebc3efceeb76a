#include "server/feeds/log_listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/ingest/log_files.h"
#include "store/base/hash.h"

enum { MAX_FOLDER_DEPTH = 3 };

static void add_file(struct log_listing *listing, const struct log_name *name,
                     const struct stat *file)
{
    const struct listed_log found = {*name, file->st_ino, file->st_size, log_file_time(file)};
    const int64_t facts[] = {(int64_t)found.inode, found.size, found.modified};
    const uint64_t stamp = hash_bytes(0, facts, sizeof facts);
    struct map_entry *entry =
        map_entry(&listing->logs, &listing->arena, name->file, strlen(name->file));
    if (!entry->value)
        entry->value = ARENA_NEW(&listing->arena, struct listed_log, 1);
    struct listed_log *log = entry->value;
    const uint64_t of_others = log->stamp;
    if (!log->name.file || name->age < log->name.age)
        *log = found;
    log->stamp = of_others + stamp;
    listing->stamp += stamp;
}

static bool is_folder(int parent, const struct dirent *entry)
{
    struct stat status;
    return entry->d_type == DT_DIR ||
           (entry->d_type == DT_UNKNOWN &&
            fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(status.st_mode));
}

static void list(struct log_listing *listing, int parent, const char *folder_name,
                 const char *prefix, int depth, enum log_scope scope)
{
    const int folder = openat(parent, folder_name, O_RDONLY | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW);
    DIR *entries = folder < 0 ? NULL : fdopendir(folder);
    if (!entries) {
        listing->failure = errno == ENOENT ? listing->failure : errno;
        if (folder >= 0)
            close(folder);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *path = arena_printf(&listing->arena, "%s%s", prefix, entry->d_name);
        struct log_name name;
        struct stat file;
        if (is_folder(folder, entry)) {
            if (entry->d_name[0] != '.' && depth < MAX_FOLDER_DEPTH &&
                log_name_may_be_folder(path, scope))
                list(listing, folder, entry->d_name, arena_printf(&listing->arena, "%s/", path),
                     depth + 1, scope);
        } else if (log_name_parse(path, scope, &name, &listing->arena) &&
                   fstatat(folder, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISREG(file.st_mode) && file.st_size) {
            add_file(listing, &name, &file);
        }
    }
    closedir(entries);
}

void log_listing_read(struct log_listing *listing, int folder, enum log_scope scope)
{
    list(listing, folder, ".", "", 0, scope);
}

void log_listing_release(struct log_listing *listing)
{
    arena_release(&listing->arena);
}
