#include "store/model/progress/reporter.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/model/secrets/line.h"

/* With its NUL, so that no two lists of parts read alike. */
static uint64_t hash_part(uint64_t hash, const char *part)
{
    return part ? hash_bytes(hash, part, strlen(part) + 1) : hash_bytes(hash, "", 1);
}

static uint64_t hash_reporter(const struct reporter *reporter)
{
    const uint64_t hash = hash_part(hash_part(0, reporter->cluster), reporter->actor_id);
    if (reporter->trial.id)
        return hash_part(hash_part(hash, NULL), reporter->trial.id);
    return reporter->actor_id ? hash
                              : hash_part(hash_part(hash, reporter->run_id), reporter->attempt_id);
}

static struct report report_of(const struct kind *kind, const struct reporter *reporter,
                               uint64_t id, int64_t time, struct arena *arena)
{
    struct report report =
        report_new(kind, reporter->cluster, arena_printf(arena, "%016" PRIx64, id), time, arena);
    const char *attempt_id = reporter->attempt_id;
    report.values[FIELD_START_TIME] = value_int(time);
    report.values[PROGRESS_RUN_ID] = value_text(reporter->run_id);
    report.values[PROGRESS_ATTEMPT_ID] = value_text(attempt_id && *attempt_id ? attempt_id : NULL);
    report.values[PROGRESS_ACTOR_ID] = value_text(reporter->actor_id);
    return report;
}

struct report reporter_report(const struct reporter *reporter, int64_t time, struct arena *arena)
{
    struct report report =
        report_of(&reporter_kind, reporter, hash_reporter(reporter), time, arena);
    report.values[REPORTER_FEED] = value_text(reporter->feed);
    return report;
}

struct report series_report(const struct reporter *reporter, const char *name, int64_t time,
                            struct arena *arena)
{
    struct report report =
        report_of(&series_kind, reporter, hash_part(hash_reporter(reporter), name), time, arena);
    report.values[SERIES_NAME] = value_text(name);
    report.values[SERIES_TRIAL_ID] = value_text(reporter->trial.id);
    report.values[SERIES_EXPERIMENT] = value_text(reporter->trial.experiment);
    report.values[SERIES_TRIAL_FOLDER] = value_text(reporter->trial.folder);
    return report;
}

static const char *copy_clean(const char *text, struct arena *arena)
{
    if (!text)
        return NULL;
    SCOPED(buffer) clean = {0};
    text_put_clean(&clean, text, strlen(text));
    return arena_string(arena, buffer_text(&clean));
}

static struct reporter copy_reporter(const struct reporter *reporter, struct arena *arena)
{
    return (struct reporter){copy_clean(reporter->cluster, arena),
                             copy_clean(reporter->run_id, arena),
                             copy_clean(reporter->attempt_id, arena),
                             copy_clean(reporter->actor_id, arena),
                             copy_clean(reporter->feed, arena),
                             {copy_clean(reporter->trial.id, arena),
                              copy_clean(reporter->trial.experiment, arena),
                              copy_clean(reporter->trial.folder, arena)}};
}

void batch_add_points(struct batch *batch, const struct reporter *reporter, const char *name,
                      const struct point *points, size_t count)
{
    struct arena *arena = &batch->arena;
    struct point_piece piece = {copy_reporter(reporter, arena),
                                copy_clean(name, arena),
                                {ARENA_NEW(arena, struct point, count)}};
    for (size_t i = 0; i < count; i++)
        if (point_is_valid(&points[i]))
            piece.points.items[piece.points.count++] = points[i];
    points_normalise(&piece.points);
    if (piece.points.count && *piece.name && strlen(piece.name) <= MAX_NAME_SIZE)
        ARENA_PUSH(arena, batch->point_pieces, batch->point_piece_count) = piece;
}

/* A run resumes from its path, so one that only looks like a secret, as `token=5.pt` may, stays. */
struct value checkpoint_path(const char *path, struct arena *arena)
{
    if (!strstr(path, "://") || !strpbrk(path, "@?"))
        return value_text(path);
    SCOPED(buffer) masked = {0};
    line_put_masked(&masked, path, strlen(path), false);
    return value_text_copy(arena, masked.data, masked.size);
}

/* The name that Ray gives by default is unique by itself, and holds in a copy of the folder too. */
static const char *identifying_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    const bool is_stamped = slash && fnmatch("/checkpoint_2*-*-*_*-*-*.??????", slash, 0) == 0;
    return is_stamped ? slash : path;
}

struct report checkpoint_report(const struct reporter *reporter,
                                const struct checkpoint *checkpoint, struct arena *arena)
{
    const struct reporter own = copy_reporter(reporter, arena);
    const char *path = checkpoint_path(copy_clean(checkpoint->path, arena), arena).text;
    const bool is_posted = checkpoint->source == CHECKPOINT_POSTED;
    const uint64_t id =
        is_posted ? hash_part(hash_reporter(&own),
                              arena_printf(arena, "%" PRId64 " %s", checkpoint->step, path))
                  : hash_part(hash_part(0, own.cluster), identifying_part(path));
    struct report report = report_of(&checkpoint_kind, &own, id, checkpoint->time, arena);
    report.state = kind_state(&checkpoint_kind, "SAVED");
    report.values[FIELD_END_TIME] = value_int(checkpoint->time);
    report.values[CHECKPOINT_PATH] = value_text(path);
    if (checkpoint->step >= 0 && checkpoint->step <= MAX_STEP)
        report.values[CHECKPOINT_STEP] = value_int(checkpoint->step);
    report.values[CHECKPOINT_METRICS] = value_text(copy_clean(checkpoint->metrics, arena));
    report.values[CHECKPOINT_SOURCE] = value_int(checkpoint->source);
    return report;
}

void batch_add_checkpoint(struct batch *batch, const struct reporter *reporter,
                          const struct checkpoint *checkpoint)
{
    if (*checkpoint->path && strlen(checkpoint->path) <= MAX_PATH_SIZE &&
        point_is_valid(&(struct point){.time = checkpoint->time}))
        batch_add(batch, checkpoint_report(reporter, checkpoint, &batch->arena));
}
