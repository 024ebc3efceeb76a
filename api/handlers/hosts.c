/* GET /api/v1/insights/hosts */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/query/failure_conditions.h"
#include "api/query/parameters.h"
#include "api/render/word_counts.h"
#include "store/model/host_share.h"

struct host {
    const char *name;
    struct hosting record;
    double expected_failures, gpu_hours;
    bool is_suspect;
    int64_t last_failure_time;
    struct map categories;
};

struct fleet {
    struct map hosts; /* those that failed */
    struct hosting record;
    int64_t host_count;
    struct arena *arena;
};

static void add_failure(void *context, const struct failure_row *row)
{
    struct fleet *fleet = context;
    const struct value name = row->traits[TRAIT_HOST];
    struct map_entry *entry = map_entry(&fleet->hosts, fleet->arena, name.text, name.size);
    struct host *host = entry->value;
    if (!host) {
        host = entry->value = ARENA_NEW(fleet->arena, struct host, 1);
        *host = (struct host){entry->key, .last_failure_time = row->time};
    }
    host->record.failures++;
    fleet->record.failures++;
    host->gpu_hours += row->gpu_hours.real;
    word_counts_add(&host->categories, row->traits[TRAIT_CATEGORY], fleet->arena);
}

static void add_hosted(void *context, struct value name, int64_t attempts)
{
    struct fleet *fleet = context;
    if (!name.size)
        return;
    const struct map_entry *entry = map_find(&fleet->hosts, name.text, name.size);
    if (entry)
        ((struct host *)entry->value)->record.attempts = attempts;
    fleet->record.attempts += attempts;
    fleet->host_count++;
}

static double excess(const struct host *host)
{
    return (double)host->record.failures - host->expected_failures;
}

static int worst_first(const void *left, const void *right)
{
    const struct host *a = left, *b = right;
    if (a->is_suspect != b->is_suspect)
        return a->is_suspect ? -1 : 1;
    if (excess(a) != excess(b))
        return excess(a) > excess(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static size_t list_hosts(const struct fleet *fleet, bool lists_all, struct host **hosts)
{
    size_t count = 0;
    *hosts = ARENA_NEW(fleet->arena, struct host, fleet->hosts.count);
    for (const struct map_entry *entry = fleet->hosts.first; entry; entry = entry->next) {
        struct host host = *(struct host *)entry->value;
        host.expected_failures = host_expected_failures(host.record, fleet->record);
        host.is_suspect = host_is_suspect(host.record, fleet->record, fleet->host_count);
        if (lists_all || host.is_suspect || (host.record.failures > 1 && excess(&host) > 0))
            (*hosts)[count++] = host;
    }
    qsort(*hosts, count, sizeof **hosts, worst_first);
    return count;
}

static void write_host(struct jw *out, const struct host *host)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "host"), host->name);
    jw_int(jw_key(out, "attempts"), host->record.attempts);
    jw_int(jw_key(out, "failures"), host->record.failures);
    jw_real(jw_key(out, "expected_failures"), host->expected_failures);
    jw_bool(jw_key(out, "is_suspect"), host->is_suspect);
    word_counts_render(jw_key(out, "categories"), &host->categories);
    jw_real(jw_key(out, "gpu_hours"), host->gpu_hours);
    jw_time(jw_key(out, "last_failure_time"), host->last_failure_time);
    jw_end_object(out);
}

bool rank_hosts(struct call *call, struct error *err)
{
    struct fleet fleet = {.arena = &call->arena};
    struct failure_query faults;
    bool lists_all = false;
    if (!parse_flag(call, "all", &lists_all, err) || !parse_failure_conditions(call, &faults, err))
        return false;
    faults.only_host_faults = true;
    if (!select_failures(call->db, &faults, add_failure, &fleet, err) ||
        !select_attempts_hosted(call->db, &faults, add_hosted, &fleet, err))
        return false;
    struct host *hosts;
    const size_t count = list_hosts(&fleet, lists_all, &hosts);
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_int(jw_key(&out, "hosts"), fleet.host_count);
    jw_int(jw_key(&out, "failures"), fleet.record.failures);
    jw_begin_array(jw_key(&out, "items"));
    for (size_t i = 0; i < count; i++)
        write_host(&out, &hosts[i]);
    jw_end_array(&out);
    jw_end_object(&out);
    return true;
}
