/* A node's logs folder, as /api/v0/logs lists it. */
#include <fnmatch.h>

#include "api/ray/log_search.h"
#include "store/base/text.h"

enum { MAX_GLOB_SIZE = 512 };

/* The first that fits holds. */
static const struct pair groups[] = {
    {"worker_out", "*worker*.out"},
    {"worker_err", "*worker*.err"},
    {"core_worker", "*core-worker*.log"},
    {"driver", "*core-driver*.log"},
    {"raylet", "*raylet.*"},
    {"gcs_server", "*gcs_server.*"},
    {"internal", "*log_monitor*"},
    {"autoscaler", "*monitor*"},
    {"agent", "*agent.*"},
    {"dashboard", "*dashboard.*"},
    {"internal", "*"},
};

struct name_list {
    struct arena *arena;
    const char *glob;
    bool is_at_any_depth;
    struct map names; /* of the name of each one's group */
};

static void add_if_it_fits(struct name_list *listing, const char *path, const char *ending,
                           struct arena *scratch)
{
    bool fits = fnmatch(listing->glob, path, FNM_PATHNAME | FNM_NOESCAPE) == 0;
    for (const char *at = path; listing->is_at_any_depth && !fits && (at = strchr(at, '/'));)
        fits = fnmatch(listing->glob, ++at, FNM_PATHNAME | FNM_NOESCAPE) == 0;
    if (!fits)
        return;
    const char *name = arena_printf(scratch, "%s%s", path, ending);
    const struct pair *group = groups;
    while (fnmatch(group->value, name, 0) != 0)
        group++;
    map_entry(&listing->names, listing->arena, name, strlen(name))->value = (void *)group->name;
}

static void add_log(void *listing, const struct record *log, struct arena *scratch)
{
    const char *file = record_text(log, LOG_FILE);
    if (!file || value_equal(log->values[LOG_SOURCE], value_text("posted")))
        return;
    for (const char *slash = file; (slash = strchr(slash, '/')); slash++)
        add_if_it_fits(listing, arena_copy(scratch, file, (size_t)(slash - file)), "/", scratch);
    add_if_it_fits(listing, file, "", scratch);
}

static void write_groups(struct jw *out, const struct map *names, struct arena *arena)
{
    struct map used = {0};
    for (const struct map_entry *name = names->first; name; name = name->next)
        map_entry(&used, arena, name->value, strlen(name->value));
    jw_begin_object(out);
    for (const struct map_entry *group = used.first; group; group = group->next) {
        jw_begin_array(jw_key(out, group->key));
        for (const struct map_entry *name = names->first; name; name = name->next)
            if (text_equal(name->value, group->key))
                jw_string(out, name->key);
        jw_end_array(out);
    }
    jw_end_object(out);
}

bool list_log_files(struct ray *ray, struct error *err)
{
    static const char any_depth[] = "**/";
    const char *glob = call_parameter(ray->call, "glob");
    struct name_list listing = {ray->arena, glob && *glob ? glob : "*"};
    if (strlen(listing.glob) > MAX_GLOB_SIZE)
        return error_invalid(err, "glob: at most %d bytes", MAX_GLOB_SIZE);
    listing.is_at_any_depth = text_starts_with(listing.glob, any_depth);
    listing.glob += listing.is_at_any_depth ? strlen(any_depth) : 0;

    struct query query = {&log_kind, ray->cluster, .order = {FIELD_START_TIME}};
    struct filter nodes;
    if (!filter_by_node(ray, &nodes, err))
        return false;
    query_add(&query, nodes, ray->arena);
    if (!select_each(ray->db, query, add_log, &listing, err))
        return false;
    envelope_begin(ray->out, true, "");
    write_groups(jw_key(ray->out, "result"), &listing.names, ray->arena);
    envelope_end(ray->out);
    return true;
}
