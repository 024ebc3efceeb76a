#include "server/ingest/trial_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/events/document.h"
#include "server/ingest/gathered_points.h"
#include "server/ingest/log_files.h"
#include "store/base/hash.h"

enum { ERROR_TAIL_SIZE = 32 << 10, POINTS_AT_ONCE = 100000 };

static bool find_file(const char *folder, const char *name, struct stat *file)
{
    SCOPED(arena) arena = {0};
    return stat(arena_printf(&arena, "%s/%s", folder, name), file) == 0 && S_ISREG(file->st_mode);
}

bool is_trial_folder(const char *path)
{
    struct stat file;
    return find_file(path, TRIAL_RESULTS_FILE, &file) || find_file(path, TRIAL_ERROR_FILE, &file);
}

uint64_t trial_folder_stamp(const char *path, int64_t *changed)
{
    static const char *const names[] = {TRIAL_CONFIG_FILE, TRIAL_RESULTS_FILE, TRIAL_ERROR_FILE};
    int64_t facts[COUNT(names)][2] = {0};
    struct stat file;
    for (size_t i = 0; i < COUNT(names); i++) {
        if (!find_file(path, names[i], &file))
            continue;
        facts[i][0] = file.st_size;
        facts[i][1] = log_file_time(&file);
        *changed = MAX(*changed, log_file_time(&file));
    }
    return hash_bytes(0, facts, sizeof facts);
}

/* It must not move once it is open. */
struct trial_file {
    int descriptor;
    struct input input;
};

static bool open_file(struct trial_file *file, struct trial_folder *folder, const char *name,
                      int64_t tail_size)
{
    struct stat status;
    if (!find_file(folder->path, name, &status))
        return false;
    file->descriptor =
        open(arena_printf(&folder->arena, "%s/%s", folder->path, name), O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return false;
    lseek(file->descriptor, MAX(status.st_size - tail_size, 0), SEEK_SET);
    input_open_file(&file->input, file->descriptor);
    return true;
}

static void trial_file_release(struct trial_file *file)
{
    if (!file->input.plain)
        return;
    input_release(&file->input);
    close(file->descriptor);
}

static json_t *parse_result(const struct frame *frame, const struct kept_env *kept,
                            struct trial_result *result, struct arena *arena, struct error *err)
{
    json_t *json =
        frame->problem ? NULL : json_parse(frame->bytes, frame->size, JSON_PYTHON_NUMBERS, err);
    secrets_redact(json, kept);
    if (trial_result_read(json, result, arena))
        return json;
    if (json || frame->problem)
        error_format(err, ERROR_INVALID, "%s",
                     json ? "training_iteration: missing, so this is no result of a trial"
                          : frame->problem);
    json_decref(json);
    return NULL;
}

void trial_folder_open(struct trial_folder *folder, const struct kept_env *kept)
{
    SCOPED(trial_file) config = {0}, results = {0}, error = {0};
    struct error ignored;
    if (open_file(&config, folder, TRIAL_CONFIG_FILE, INT64_MAX))
        folder->config = document_parse(config.input.plain, &ignored);
    secrets_redact(folder->config, kept);

    if (open_file(&results, folder, TRIAL_RESULTS_FILE, INT64_MAX)) {
        struct framer framer = framer_start(results.input.plain);
        struct frame frame;
        if (framer_next(&framer, &frame))
            folder->first_result =
                parse_result(&frame, kept, &(struct trial_result){0}, &folder->arena, &ignored);
    }
    if (open_file(&error, folder, TRIAL_ERROR_FILE, ERROR_TAIL_SIZE)) {
        struct stream *text = error.input.plain;
        stream_fill(text, ERROR_TAIL_SIZE);
        if (text->available)
            folder->error = trial_error_parse(text->next, text->available, &folder->arena);
    }
}

static bool send_points(struct gathered_points *points, const struct reporter *reporter,
                        struct sink *sink, struct error *err)
{
    SCOPED(buffer) events = {0};
    gathered_points_write(points, reporter, &events);
    return sink_add_lines(sink, &events, err);
}

bool trial_folder_send_results(struct trial_folder *folder, const struct reporter *reporter,
                               int64_t *sent_count, struct sink *sink, struct error *err)
{
    SCOPED(trial_file) file = {0};
    SCOPED(gathered_points) points = {0};
    SCOPED(arena) scratch = {0};
    if (!open_file(&file, folder, TRIAL_RESULTS_FILE, INT64_MAX))
        return true;
    const char *path = arena_printf(&folder->arena, "%s/" TRIAL_RESULTS_FILE, folder->path);
    struct framer framer = framer_start(file.input.plain);
    struct frame frame;
    struct error problem = {0};
    int64_t problem_line = 0;
    /* The last that was sent is read again, since it may be the last still. */
    for (int64_t count = 1; framer_next(&framer, &frame); count++, arena_reset(&scratch)) {
        struct trial_result result;
        if (count < *sent_count)
            continue;
        /* A line that nothing follows is being written, or was cut short by a kill. */
        if (problem_line)
            sink_note_rejection(sink, path, problem_line, problem.message);
        json_t *json = parse_result(&frame, &sink->sender.kept_env, &result, &scratch, &problem);
        problem_line = json ? 0 : frame.line;
        if (!json)
            continue;
        json_decref(folder->last_result);
        folder->last_result = json;
        for (size_t i = 0; i < result.metrics.count && count > *sent_count; i++)
            gathered_points_add(
                &points, result.metrics.items[i].name,
                (struct point){result.step, result.time, result.metrics.items[i].value});
        *sent_count = count;
        if (points.count >= POINTS_AT_ONCE && !send_points(&points, reporter, sink, err))
            return false;
    }
    return send_points(&points, reporter, sink, err);
}

void trial_folder_release(struct trial_folder *folder)
{
    json_decref(folder->config);
    json_decref(folder->first_result);
    json_decref(folder->last_result);
    arena_release(&folder->arena);
}
