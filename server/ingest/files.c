#include "server/ingest/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/events/framer.h"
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

static long rotation_number(const char *name)
{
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

static bool contains(const struct stream *stream, const char *text)
{
    return memmem(stream->next, stream->available, text, strlen(text));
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
    struct stream *start = input.plain;
    bool found = framer_start(start).format == FORMAT_PROTOBUF && start->available > 4 &&
                 memchr(start->next, '\n', 4);
    size_t blank = 0;
    while (blank < start->available && isspace((unsigned char)start->next[blank]))
        blank++;
    if (blank < start->available && (start->next[blank] == '{' || start->next[blank] == '['))
        found |= contains(start, "\"event_data\"") || contains(start, "\"sessionName\"") ||
                 (contains(start, "\"event_type\"") && contains(start, "\"session_name\""));
    close(file);
    return found;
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

static void add_file(struct file_list *list, const char *path, const struct stat *status)
{
    char *real_path = realpath(path, NULL); /* fails for a pipe */
    ARENA_PUSH(&list->arena, list->files, list->count) = (struct file){
        path, arena_string(&list->arena, real_path ? real_path : path), (uint64_t)status->st_size};
    free(real_path);
}

static void add_folder(struct file_list *list, const char *folder);

static void add_entry(struct file_list *list, const char *folder, const char *name)
{
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *path = arena_printf(&list->arena, "%s%s%s", folder, separator, name);
    const bool is_named = is_export_file(name) || tune_is_state_file(name);
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT || is_named) /* Ray leaves dangling links behind */
            fail(list, path);
    } else if (!is_first_visit(list, &status)) {
        return;
    } else if (S_ISDIR(status.st_mode)) {
        add_folder(list, path);
    } else if (S_ISREG(status.st_mode) && (is_named || looks_like_events(path))) {
        add_file(list, path, &status);
    } else {
        log_debug("%s: skipped, since it does not look like events", path);
        list->skipped++;
    }
}

static void add_folder(struct file_list *list, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        fail(list, folder);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            add_entry(list, folder, name);
        free(entries[i]);
    }
    free(entries);
}

void file_list_add(struct file_list *list, const char *path)
{
    struct stat status;
    if (text_equal(path, "-"))
        ARENA_PUSH(&list->arena, list->files, list->count) = (struct file){path, path};
    else if (stat(path, &status) != 0)
        fail(list, path);
    else if (!is_first_visit(list, &status))
        return;
    else if (S_ISDIR(status.st_mode))
        add_folder(list, path);
    else
        add_file(list, path, &status);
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
