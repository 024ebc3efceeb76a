#include "server/ingest/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/events/fetched.h"
#include "api/events/sniff.h"
#include "api/events/tune.h"
#include "store/base/log.h"
#include "store/base/text.h"

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_export_file(const char *name)
{
    return text_starts_with(name, "event_EXPORT_");
}

/* Higher is older. KubeRay renames a rotated file after the time when it was last written. */
static long rotation_number(const char *name)
{
    const char *renamed = strstr(name, ".rotated.");
    if (renamed)
        return LONG_MAX - MAX(strtol(renamed + strlen(".rotated."), NULL, 10), 0);
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (isdigit((unsigned char)dot[1]))
            return strtol(dot + 1, NULL, 10);
    return 0;
}

int compare_oldest_first(const char *a, const char *b)
{
    const size_t stem = strcspn(a, ".");
    if (is_export_file(a) && strncmp(a, b, stem + 1) == 0 &&
        rotation_number(a) != rotation_number(b))
        return rotation_number(a) > rotation_number(b) ? -1 : 1;
    return strcmp(a, b);
}

const char *session_in_path(const char *real_path, struct arena *arena)
{
    const char *session = NULL;
    for (const char *at = real_path; (at = strstr(at, "/session_")); at++) {
        const size_t size = strcspn(at + 1, "/");
        /* Where the link was copied as a folder, its name tells nothing. */
        if (at[1 + size] == '/' && !text_starts_with(at, "/session_latest/"))
            session = arena_copy(arena, at + 1, size);
    }
    return session;
}

/* A session folder also holds logs, and events of Ray's in other formats. One that cannot be opened
 * is taken, so that it is reported. */
static bool looks_like_events(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    SCOPED(input) input = {0};
    input_open_file(&input, file);
    const char *name = file_name_of(path), *packing = sniff_packing(input.plain);
    const enum sniffed sniffed = packing ? SNIFFED_OTHER : sniff_start(input.plain);
    const bool is_suggestive = strstr(name, "event") || strstr(name, ".jsonl");
    bool found = sniffed == SNIFFED_EVENTS || (is_suggestive && input.plain->error.kind);
    if (sniffed == SNIFFED_TOO_LARGE && lseek(file, 0, SEEK_SET) == 0) {
        SCOPED(input) again = {0};
        input_open_file(&again, file);
        found |= sniff_anywhere(again.plain);
    }
    close(file);
    if (packing && is_suggestive)
        log_warning("%s: skipped, since it is a %s file: unpack it first", path, packing);
    if (!found && sniffed == SNIFFED_STRAY_EVENTS)
        log_warning("%s: skipped, since most of it is not events: give its path to import those "
                    "that are",
                    path);
    return found;
}

static bool is_known_by_name(const char *name)
{
    return is_export_file(name) || tune_is_state_file(name);
}

static bool is_wanted(const struct file *file)
{
    const char *name = file_name_of(file->path);
    if (file->place.role == ARCHIVE_FETCHED)
        return fetched_is_known(name);
    return file->place.role == ARCHIVE_EVENTS || is_known_by_name(name) ||
           (file->place.role != ARCHIVE_LOG && looks_like_events(file->path));
}

static void fail(struct file_list *list, const char *path)
{
    log_error("%s: %s", path, strerror(errno));
    list->failures++;
}

static bool is_first_visit(struct file_list *list, const struct stat *status)
{
    const uint64_t identity[] = {status->st_dev, status->st_ino};
    struct map_entry *entry = map_entry(&list->seen, &list->arena, identity, sizeof identity);
    const bool is_first = !entry->value;
    entry->value = list;
    return is_first;
}

/* `depth` counts the folders above it, up to the one that the user gave. */
static void add_file(struct file_list *list, const char *path, const struct stat *status,
                     size_t depth)
{
    char *resolved = realpath(path, NULL); /* fails for a pipe */
    const char *real_path = arena_string(&list->arena, resolved ? resolved : path);
    free(resolved);
    const struct file file = {path, real_path, (uint64_t)status->st_size,
                              kuberay_place(real_path, depth, &list->arena)};
    const bool was_given = !depth && file.place.role != ARCHIVE_FETCHED;
    if (was_given || (S_ISREG(status->st_mode) && is_wanted(&file))) {
        if (is_first_visit(list, status))
            ARENA_PUSH(&list->arena, list->files, list->count) = file;
    } else {
        log_debug("%s: skipped, since it does not look like events", path);
        list->skipped++;
    }
}

static void add_folder(struct file_list *list, const char *folder, size_t depth);

static void add_path(struct file_list *list, const char *path, size_t depth)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        /* Ray leaves dangling links behind. */
        if (errno != ENOENT || !depth || is_known_by_name(file_name_of(path)))
            fail(list, path);
    } else if (!S_ISDIR(status.st_mode)) {
        add_file(list, path, &status, depth);
    } else if (is_first_visit(list, &status)) {
        add_folder(list, path, depth + 1);
    }
}

static void add_folder(struct file_list *list, const char *folder, size_t depth)
{
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        fail(list, folder);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            add_path(list, arena_printf(&list->arena, "%s%s%s", folder, separator, name), depth);
        free(entries[i]);
    }
    free(entries);
}

void file_list_add(struct file_list *list, const char *path)
{
    if (text_equal(path, "-"))
        ARENA_PUSH(&list->arena, list->files, list->count) = (struct file){path, path};
    else
        add_path(list, path, 0);
}

static int compare_files(const void *left, const void *right)
{
    const char *a = ((const struct file *)left)->real_path,
               *b = ((const struct file *)right)->real_path;
    const size_t folder_a = (size_t)(file_name_of(a) - a), folder_b = (size_t)(file_name_of(b) - b);
    const int by_folder = strncmp(a, b, MIN(folder_a, folder_b));
    if (by_folder || folder_a != folder_b)
        return by_folder ? by_folder : (folder_a > folder_b) - (folder_a < folder_b);
    return compare_oldest_first(a + folder_a, b + folder_b);
}

void file_list_sort(struct file_list *list)
{
    if (list->count)
        qsort(list->files, list->count, sizeof *list->files, compare_files);
}

void file_list_release(struct file_list *list)
{
    arena_release(&list->arena);
}
