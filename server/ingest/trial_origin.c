#include "server/ingest/trial_origin.h"

#include <inttypes.h>

#include "api/events/tune.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

static bool ask(struct sink *sink, const char *path, const struct pair *filters, size_t count,
                json_t **records, struct error *err)
{
    return sink_select(sink, path, filters, count, records, err) || err->kind == ERROR_INVALID ||
           err->kind == ERROR_NOT_FOUND;
}

static const char *spell_time(int64_t time, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    time_put(&text, time);
    return arena_string(arena, buffer_text(&text));
}

static void take_sole_cluster(const json_t *records, struct trial_origin *origin,
                              struct arena *arena)
{
    const char *cluster = json_member_text(json_array_get(records, 0), "cluster");
    for (size_t i = 1; i < json_array_size(records); i++)
        if (!text_equal(cluster, json_member_text(json_array_get(records, i), "cluster")))
            return;
    if (*cluster)
        origin->cluster = arena_string(arena, cluster);
}

/* Pids repeat from one machine to the next. */
static void keep_those_at(json_t *actors, const char *ip)
{
    for (size_t i = json_array_size(actors); *ip && i-- > 0;) {
        const char *own = json_member_text(json_array_get(actors, i), "ip_address");
        if (*own && !text_equal(own, ip))
            json_array_remove(actors, i);
    }
}

bool origin_by_actor(struct sink *sink, const struct report *trial,
                     const struct trial_folder *folder, struct trial_origin *origin,
                     struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    const struct value saved = trial->values[TRIAL_LAST_RESULT];
    json_auto_t *actors = NULL;
    json_auto_t *result =
        saved.size ? json_parse(saved.text, saved.size, JSON_STRICT_NUMBERS, err) : NULL;
    const json_t *telling = json_member(result, "pid") ? result : folder->first_result;
    const int64_t pid = json_integer_value(json_member(telling, "pid"));
    const int64_t time = tune_read_seconds(telling, "timestamp").integer;
    const struct pair by_id[] = {{"cluster", origin->cluster}, {"id", folder->error.actor_id}};
    const struct pair by_pid[] = {{"cluster", origin->cluster},
                                  {"pid", arena_printf(&scratch, "%" PRId64, pid)},
                                  {"since", spell_time(time, &scratch)},
                                  {"until", spell_time(time + SECOND, &scratch)}};
    if (pid && time
            ? !ask(sink, "/api/v1/actors", SLICE(by_pid), &actors, err)
            : folder->error.actor_id && !ask(sink, "/api/v1/actors", SLICE(by_id), &actors, err))
        return false;
    keep_those_at(actors, json_member_text(telling, "node_ip"));
    const char *job = json_member_text(json_array_get(actors, 0), "job_id");
    if (json_array_size(actors) == 1 && *job) {
        take_sole_cluster(actors, origin, arena);
        origin->job = arena_string(arena, job);
    }
    return true;
}

bool origin_by_record(struct sink *sink, const struct report *trial, int64_t started,
                      struct trial_origin *origin, struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    json_auto_t *trials = NULL;
    const struct pair filters[] = {{"id", trial->values[FIELD_ID].text},
                                   {"experiment", trial->values[TRIAL_EXPERIMENT].text},
                                   {"since", spell_time(started, &scratch)}};
    if (!ask(sink, "/api/v1/trials", SLICE(filters), &trials, err))
        return false;
    take_sole_cluster(trials, origin, arena);
    return true;
}

bool origin_by_time(struct sink *sink, int64_t time, struct trial_origin *origin,
                    struct arena *arena, struct error *err)
{
    SCOPED(arena) scratch = {0};
    json_auto_t *jobs = NULL;
    const struct pair filters[] = {{"since", spell_time(time, &scratch)},
                                   {"until", spell_time(time, &scratch)}};
    if (!ask(sink, "/api/v1/jobs", SLICE(filters), &jobs, err))
        return false;
    take_sole_cluster(jobs, origin, arena);
    return true;
}
