#include "api/events/fetched.h"

#include <ctype.h>

#include "api/events/document.h"
#include "api/events/polled.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define FILE_PREFIX "restful__"

struct rows {
    json_t *events;
    int64_t latest;
};

static void note_times(struct rows *rows, const json_t *row)
{
    static const struct {
        const char *key;
        int64_t unit;
    } times[] = {
        {"start_time", MILLISECOND},
        {"end_time", MILLISECOND},
        {"startTime", MILLISECOND},
        {"endTime", MILLISECOND},
        {"start_time_ms", MILLISECOND},
        {"end_time_ms", MILLISECOND},
        {"creation_time_ms", MILLISECOND},
        {"start_time_ns", 1},
        {"end_time_ns", 1},
        {"creation_request_received_ns", 1},
    };
    for (size_t i = 0; i < COUNT(times); i++) {
        int64_t count, time;
        if (json_to_int(json_member(row, times[i].key), &count) &&
            time_from_units(count, times[i].unit, &time))
            rows->latest = MAX(rows->latest, time);
    }
}

static void add_row(struct rows *rows, const char *list, json_t *row)
{
    note_times(rows, row);
    note_times(rows, json_member(row, "stats"));
    json_array_append_new(rows->events, json_pack("{sssssO}", "source_type", POLLED_TYPE, "list",
                                                  list, "event_data", row));
}

/* Each of these says whether the reply has Ray's shape. */
typedef bool reply_reader(struct rows *rows, const char *list, json_t *reply);

static bool read_array(struct rows *rows, const char *list, json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_object_del(json_array_get(array, i), "profiling_data"); /* large, and not stored */
        add_row(rows, list, json_array_get(array, i));
    }
    return json_is_array(array);
}

static bool read_state_list(struct rows *rows, const char *list, json_t *reply)
{
    return read_array(rows, list,
                      json_member(json_member(json_member(reply, "data"), "result"), "result"));
}

static bool read_runs(struct rows *rows, const char *list, json_t *reply)
{
    json_t *runs = json_member(reply, "train_runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        read_array(rows, "attempts", json_member(run, "attempts"));
        json_object_del(run, "attempts");
        json_object_del(run, "job_details");
    }
    return read_array(rows, list, runs);
}

static bool read_datasets(struct rows *rows, const char *list, json_t *reply)
{
    return read_array(rows, list, json_member(reply, "datasets"));
}

static bool read_actor_times(struct rows *rows, const char *list, json_t *reply)
{
    json_t *actors = json_member(json_member(reply, "data"), "actors"), *actor;
    const char *id;
    json_object_foreach (actors, id, actor) {
        if (!json_is_object(actor)) /* asked for by an id that Ray does not know */
            continue;
        json_object_set_new(actor, "actorId", json_string(id));
        add_row(rows, list, actor);
    }
    return json_is_object(actors);
}

static bool add_version(struct rows *rows, json_t *version, json_t *commit)
{
    if (json_is_string(version))
        json_array_append_new(rows->events,
                              json_pack("{sss{sssOsO?}}", "source_type", "RUNLEDGER_CLUSTER",
                                        "event_data", "status", "ACTIVE", "ray_version", version,
                                        "ray_commit", commit));
    return json_is_string(version);
}

static bool read_metadata(struct rows *rows, const char *list, json_t *reply)
{
    const json_t *data = json_member(reply, "data");
    return add_version(rows, json_member(data, "rayVersion"), json_member(data, "gitCommit"));
}

static bool read_version(struct rows *rows, const char *list, json_t *reply)
{
    return add_version(rows, json_member(reply, "ray_version"), json_member(reply, "ray_commit"));
}

static const struct endpoint {
    const char *name; /* its path, with __ for each slash */
    reply_reader *read;
    const char *list;
    bool ends_in_an_id;
} endpoints[] = {
    {"api__v0__cluster_metadata", read_metadata},
    {"api__version", read_version},
    {"api__jobs", read_array, "jobs"},
    {"api__v0__nodes", read_state_list, "nodes"},
    {"api__v0__workers", read_state_list, "processes"},
    {"api__v0__actors", read_state_list, "actors"},
    {"api__v0__placement_groups", read_state_list, "placement_groups"},
    {"api__v0__tasks", read_state_list, "tasks"},
    {"logical__actors", read_actor_times, "actor_times"},
    {"api__train__v2__runs__v1", read_runs, "runs"},
    {"api__train__v2__runs", read_runs, "v1_runs"},
    {"api__data__datasets__", read_datasets, "datasets", .ends_in_an_id = true},
};

/* A query may follow the path, and a copy may have respelt its question mark. */
static const struct endpoint *find_endpoint(const char *file_name)
{
    if (!text_starts_with(file_name, FILE_PREFIX))
        return NULL;
    const char *path = file_name + strlen(FILE_PREFIX);
    for (size_t i = 0; i < COUNT(endpoints); i++) {
        if (!text_starts_with(path, endpoints[i].name))
            continue;
        const char *rest = path + strlen(endpoints[i].name);
        if (endpoints[i].ends_in_an_id || !isalnum((unsigned char)rest[strspn(rest, "_")]))
            return &endpoints[i];
    }
    return NULL;
}

bool fetched_is_known(const char *file_name)
{
    return find_endpoint(file_name);
}

bool fetched_read(const char *file_name, struct stream *contents, json_t *events, int64_t *latest,
                  struct error *err)
{
    const struct endpoint *endpoint = find_endpoint(file_name);
    json_auto_t *reply = document_parse(contents, err);
    struct rows rows = {events, *latest};
    if (!reply)
        return false;
    if (!endpoint->read(&rows, endpoint->list, reply))
        return error_invalid(err, "it is not shaped as the dashboard's reply is");
    *latest = rows.latest;
    return true;
}

void fetched_put(const json_t *events, const char *cluster, int64_t time, struct buffer *lines)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        json_object_set_new(event, "cluster", json_string(cluster));
        json_object_set_new(event, "timestamp_ns", json_integer(time));
        jw_tree(&(struct jw){lines}, event);
        buffer_put(lines, '\n');
    }
}
