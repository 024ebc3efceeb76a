#include "server/ingest/experiment_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include "api/events/tune.h"
#include "server/ingest/files.h"
#include "server/ingest/log_files.h"
#include "server/ingest/trial_folder.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

uint64_t experiment_files_list(struct experiment_files *files, int64_t *changed,
                               struct arena *arena)
{
    DIR *listing = opendir(files->folder);
    uint64_t stamp = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *path = arena_printf(arena, "%s/%s", files->folder, entry->d_name);
        struct stat file;
        if (tune_is_state_file(entry->d_name) && stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
            ARENA_PUSH(arena, files->snapshots, files->snapshot_count) = path;
            stamp += hash_text((uint64_t)(log_file_time(&file) + file.st_size), path);
            *changed = MAX(*changed, log_file_time(&file));
        } else if (entry->d_type != DT_REG && *entry->d_name != '.' && is_trial_folder(path)) {
            ARENA_PUSH(arena, files->trial_folders, files->trial_folder_count) = path;
            stamp += hash_text(trial_folder_stamp(path, changed), path);
        }
    }
    if (listing)
        closedir(listing);
    return stamp;
}

const char *experiment_name(const char *folder, struct arena *arena)
{
    const char *name = file_name_of(folder);
    if (name > folder && text_equal(name, STAGING_FOLDER))
        name = file_name_of(arena_copy(arena, folder, (size_t)(name - 1 - folder)));
    return text_fit_to_store(name, strlen(name), arena);
}
