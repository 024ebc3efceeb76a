#include "server/commands/history.h"

#include "api/json/json.h"
#include "server/client/local.h"
#include "server/commands/command.h"
#include "store/base/text.h"

#define MAX_LISTED "4"

bool history_source_open(struct history_source *source, const struct options *options,
                         struct error *err)
{
    return options->server ? client_open_server(&source->client, options, err)
                           : command_read_store(options, &source->store, err);
}

void history_source_release(struct history_source *source)
{
    client_release(&source->client);
    if (source->store)
        store_close(source->store);
}

bool history_source_get(struct history_source *source, const struct client_request *request,
                        struct client_reply *reply, struct error *err)
{
    return source->store ? local_send(source->store, request, reply, err)
                         : client_send(&source->client, request, reply, err);
}

static bool is_ambiguous(const char *name, const char *kind, const json_t *page, struct error *err)
{
    SCOPED(buffer) list = {0};
    size_t index;
    const json_t *record;
    json_array_foreach (json_member(page, "items"), index, record)
        buffer_printf(&list, "%s%.64s in %.64s (%.20s, %.19s)", index ? "; " : "",
                      json_member_text(record, "id"), json_member_text(record, "cluster"),
                      json_member_text(record, "status"), json_member_text(record, "start_time"));
    return error_set(err, ERROR_CONFLICT,
                     "several %s are '%.100s', so give an id or --cluster. The newest: %s", kind,
                     name, buffer_text(&list));
}

/* A filter that may find it. */
struct name_lookup {
    const char *kind, *filter, *field;
};

static const struct name_lookup run_by_id = {"runs", "id", "run_id"},
                                run_by_name = {"runs", "name", "run_id"},
                                job_by_id = {"jobs", "job_id", "job_id"};

/* Tries them in order. If none finds it, the subject has no id. */
static bool look_up(struct history_source *source, const struct name_lookup *lookups, size_t count,
                    const char *name, const char *cluster, struct subject *subject,
                    struct arena *arena, struct error *err)
{
    *subject = (struct subject){0};
    for (const struct name_lookup *by = lookups; by < lookups + count && !subject->id; by++) {
        const struct pair parameters[] = {{by->filter, filter_value(name, arena)},
                                          {"cluster", filter_value(cluster, arena)},
                                          {"limit", MAX_LISTED}};
        const struct client_request request = {arena_printf(arena, "/api/v1/%s", by->kind),
                                               SLICE(parameters)};
        SCOPED(client_reply) reply = {0};
        if (!history_source_get(source, &request, &reply, err))
            return false;
        json_auto_t *page = json_parse(reply.body.data, reply.body.size, JSON_STRICT_NUMBERS, err);
        const json_t *items = json_member(page, "items"), *record = json_array_get(items, 0);
        if (!json_is_array(items))
            return error_set(err, ERROR_SYSTEM, "the server's reply is no list of %s", by->kind);
        if (json_array_size(items) > 1)
            return is_ambiguous(name, by->kind, page, err);
        if (record)
            *subject = (struct subject){
                by->field, arena_string(arena, json_member_text(record, "id")),
                arena_string(arena, json_member_text(record, "cluster")),
                *json_member_text(record, "end_time"), *json_member_text(record, "failure_cause")};
    }
    return true;
}

bool history_source_find(struct history_source *source, const char *name, const char *cluster,
                         struct subject *subject, struct arena *arena, struct error *err)
{
    const struct name_lookup lookups[] = {run_by_id, job_by_id, run_by_name};
    return look_up(source, SLICE(lookups), name, cluster, subject, arena, err) &&
           (subject->id ||
            error_set(err, ERROR_NOT_FOUND,
                      "no run has the id or name '%.100s', and no job that id", name));
}

bool history_source_find_run(struct history_source *source, const char *name, const char *cluster,
                             struct subject *run, struct arena *arena, struct error *err)
{
    const struct name_lookup lookups[] = {run_by_id, run_by_name};
    return look_up(source, SLICE(lookups), name, cluster, run, arena, err) &&
           (run->id || error_set(err, ERROR_NOT_FOUND, "no run has the id or name '%.100s'", name));
}
