#include "server/feeds/followed_experiment.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "server/ingest/files.h"
#include "store/base/hash.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

/* Its cluster and its job may be on their way by another feed. */
#define WAIT_FOR_CLUSTER (3 * SECOND)
#define WAIT_FOR_POLLED_CLUSTER MINUTE
#define FIRST_RETRY SECOND

enum { REST_PER_WORK = 9, MOST_RETRIES = 6, RETRIES_BEFORE_WARNING = 2 };

static bool send_changes(struct followed_experiment *experiment, struct experiment_look *look,
                         const struct experiment_files *files, struct feed *feed,
                         struct arena *arena, struct error *err)
{
    const int64_t now = time_monotonic();
    struct experiment_reading reading = {
        files, feed->sink, session_in_path(arena_printf(arena, "%s/", files->folder), arena),
        look->sole_session};
    const int64_t waited = feed->feeds->is_stopping ? DURATION_MAX : now - experiment->first_seen;
    reading.may_guess = waited >= WAIT_FOR_CLUSTER;
    if (waited >= (feed->feeds->options->poll.count ? WAIT_FOR_POLLED_CLUSTER : WAIT_FOR_CLUSTER))
        reading.last_resort =
            arena_printf(arena, "tune-%08" PRIx32, (uint32_t)hash_text(0, feed->id));
    const bool ok =
        experiment_send(&experiment->sent, &reading, err) && sink_flush(feed->sink, err);
    feed->sink->source = feed->id;
    feed->sink->sender.cluster = NULL;
    look->has_read = reading.trial_count > 0;

    /* Tune rewrites a snapshot in place, so one that cannot be read may be whole in a moment. */
    if (reading.problem.kind && experiment->retry_count == RETRIES_BEFORE_WARNING)
        log_warning("%s: %s", feed->id, reading.problem.message);
    const bool may_learn_more = reading.lacks_job || reading.problem.kind;
    experiment->retry_time = may_learn_more && experiment->retry_count < MOST_RETRIES
                                 ? now + (FIRST_RETRY << experiment->retry_count++)
                                 : 0;
    if (reading.lacks_cluster)
        experiment->stamp = 0;
    return ok;
}

bool followed_experiment_read(struct followed_experiment *experiment, struct experiment_look *look,
                              struct feed *feed, struct error *err)
{
    const int64_t started = time_monotonic();
    char path[PATH_MAX];
    experiment->is_due = started < experiment->rests_until && !feed->feeds->is_stopping;
    if (experiment->is_due || !realpath(look->folder, path))
        return true;
    SCOPED(arena) arena = {0};
    struct experiment_files files = {path};
    const uint64_t stamp = experiment_files_list(&files, &experiment->changed, &arena);
    const bool has_changed = stamp != experiment->stamp;
    if (!experiment->first_seen)
        experiment->first_seen = started;
    if (has_changed)
        experiment->retry_count = 0;
    experiment->stamp = stamp;
    const bool is_read =
        has_changed || (experiment->retry_time && started >= experiment->retry_time);
    const bool ok = !is_read || send_changes(experiment, look, &files, feed, &arena, err);
    const int64_t now = time_monotonic();
    experiment->rests_until = now + MIN(REST_PER_WORK * (now - started), MINUTE);
    return ok;
}
