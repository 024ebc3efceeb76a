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
#include "api/trainers/checkpoint_snapshot.h"
#include "server/ingest/trial_folder.h"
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

/* The first "/logs/" that is a session's, or in an archive a node's. */
static const char *find_logs_folder(const struct file *file, struct arena *arena)
{
    const char *path = file->real_path;
    for (const char *at = path; (at = strstr(at, "/logs/")); at++) {
        const char *above = file_name_of(arena_copy(arena, path, (size_t)(at - path)));
        if (file->place.role == ARCHIVE_LOG
                ? text_equal(above, file->place.node_id)
                : text_starts_with(above, "session_") && !strstr(at, "/session_"))
            return at + strlen("/logs");
    }
    return NULL;
}

static bool add_log(struct file_list *list, const struct file *file)
{
    struct arena *arena = &list->arena;
    const char *end = find_logs_folder(file, arena);
    struct found_log found = {.size = file->size, .place = file->place};
    if (!end || !log_name_parse(end + 1, list->log_scope, &found.name, arena))
        return false;
    found.folder = arena_copy(arena, file->real_path, (size_t)(end - file->real_path));
    found.path = end + 1;
    if (!found.place.role)
        found.place.session = session_in_path(file->real_path, arena);
    ARENA_PUSH(arena, list->logs, list->log_count) = found;
    return true;
}

/* How far a walk down the folders has got. */
struct descent {
    size_t depth;        /* the folders above, up to the one that the user gave */
    const char *session; /* the real path of the innermost session's folder, with its slash */
};

/* A link that leads out of a session's folder leads to no log. */
static bool is_inside(struct descent walk, const char *real_path)
{
    return !walk.session || text_starts_with(real_path, walk.session);
}

static struct descent descend(struct descent walk, const char *folder, struct arena *arena)
{
    char resolved[PATH_MAX];
    const char *real_path = arena_printf(arena, "%s/", realpath(folder, resolved) ? resolved : "");
    if (is_inside(walk, real_path))
        for (const char *at = real_path; (at = strstr(at, "/session_")); at++)
            walk.session =
                arena_copy(arena, real_path, (size_t)(strchr(at + 1, '/') + 1 - real_path));
    walk.depth++;
    return walk;
}

static const char *folder_of(const char *path, struct arena *arena)
{
    return arena_copy(arena, path, (size_t)(MAX(file_name_of(path) - 1, path) - path));
}

/* The one that has this file or folder in its own. */
static struct experiment_files *find_experiment(struct file_list *list, const char *real_path)
{
    const char *folder = folder_of(real_path, &list->arena);
    struct map_entry *entry = map_entry(&list->experiments, &list->arena, folder, strlen(folder));
    if (!entry->value)
        entry->value = ARENA_NEW(&list->arena, struct experiment_files, 1);
    struct experiment_files *files = entry->value;
    files->folder = folder;
    return files;
}

static void add_tune_snapshot(struct file_list *list, const struct file *file)
{
    struct experiment_files *files = find_experiment(list, file->real_path);
    ARENA_PUSH(&list->arena, files->snapshots, files->snapshot_count) = file->path;
}

static void add_if_trial_folder(struct file_list *list, const char *path)
{
    char resolved[PATH_MAX];
    if (!is_trial_folder(path) || !realpath(path, resolved))
        return;
    struct experiment_files *files = find_experiment(list, resolved);
    ARENA_PUSH(&list->arena, files->trial_folders, files->trial_folder_count) =
        arena_string(&list->arena, resolved);
}

static void add_file(struct file_list *list, const char *path, const struct stat *status,
                     struct descent walk)
{
    char *resolved = realpath(path, NULL); /* fails for a pipe */
    const char *real_path = arena_string(&list->arena, resolved ? resolved : path);
    free(resolved);
    const struct file file = {path, real_path, (uint64_t)status->st_size,
                              kuberay_place(real_path, walk.depth, &list->arena)};
    const bool is_regular = S_ISREG(status->st_mode);
    const bool is_log = is_regular && is_inside(walk, real_path) && add_log(list, &file);
    const bool was_given = !walk.depth && !is_log && file.place.role != ARCHIVE_FETCHED;
    if (is_regular && text_equal(file_name_of(real_path), CHECKPOINT_SNAPSHOT_FILE)) {
        if (is_first_visit(list, status))
            ARENA_PUSH(&list->arena, list->snapshots, list->snapshot_count) = real_path;
    } else if (tune_is_state_file(file_name_of(path))) {
        if (is_first_visit(list, status))
            add_tune_snapshot(list, &file);
    } else if (was_given || (is_regular && is_wanted(&file))) {
        if (is_first_visit(list, status))
            ARENA_PUSH(&list->arena, list->files, list->count) = file;
    } else if (!is_log && !text_lists(TRIAL_FILES, file_name_of(path))) {
        log_debug("%s: skipped, since it does not look like events", path);
        list->skipped++;
    }
}

static void add_folder(struct file_list *list, const char *folder, struct descent walk);

static void add_path(struct file_list *list, const char *path, struct descent walk)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        /* Ray leaves dangling links behind. */
        if (errno != ENOENT || !walk.depth || is_known_by_name(file_name_of(path)))
            fail(list, path);
    } else if (!S_ISDIR(status.st_mode)) {
        add_file(list, path, &status, walk);
    } else if (is_first_visit(list, &status)) {
        add_if_trial_folder(list, path);
        add_folder(list, path, descend(walk, path, &list->arena));
    }
}

static void add_folder(struct file_list *list, const char *folder, struct descent walk)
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
            add_path(list, arena_printf(&list->arena, "%s%s%s", folder, separator, name), walk);
        free(entries[i]);
    }
    free(entries);
}

void file_list_add(struct file_list *list, const char *path)
{
    if (text_equal(path, "-"))
        ARENA_PUSH(&list->arena, list->files, list->count) = (struct file){path, path};
    else
        add_path(list, path, (struct descent){0});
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

static int compare_logs(const void *left, const void *right)
{
    const struct found_log *a = left, *b = right;
    const int by_folder = strcmp(a->folder, b->folder), by_log = strcmp(a->name.file, b->name.file);
    const int by_age = (a->name.age > b->name.age) - (a->name.age < b->name.age);
    return by_folder ? by_folder : by_log ? by_log : by_age ? by_age : strcmp(a->path, b->path);
}

void file_list_sort(struct file_list *list)
{
    if (list->log_count)
        qsort(list->logs, list->log_count, sizeof *list->logs, compare_logs);
    if (list->count)
        qsort(list->files, list->count, sizeof *list->files, compare_files);
}

void file_list_release(struct file_list *list)
{
    arena_release(&list->arena);
}
