/* GET /api/v1/insights/usage */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/json/field_json.h"
#include "api/json/json.h"
#include "api/query/parameters.h"
#include "api/render/grid.h"
#include "api/render/record.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/amounts.h"
#include "store/model/kinds.h"
#include "store/model/live.h"

#define LABEL_PREFIX "label."

static const field_id summed[] = {FIELD_DURATION, RUN_RUNNING,          RUN_GPU_HOURS,
                                  RUN_CPU_HOURS,  RUN_FAILED_GPU_HOURS, RUN_FAILED_CPU_HOURS,
                                  RUN_LOST,       RUN_STALLED_TIME,     RUN_LOST_GPU_HOURS};

struct usage {
    const char *key; /* NULL for the runs that have none */
    struct tally runs;
    int64_t restarts;
    double sums[MAX_FIELDS];
    double seen_s;                  /* the duration of the runs whose transitions we saw */
    double progress_s, effective_s; /* of those whose progress we saw too, and their good part */
    struct amounts hours, failed_hours, wasted_hours;
};

struct usages {
    const char *group_by;
    int64_t now;
    struct usage all;
    struct map by_key;
    struct map teams; /* by cluster, if that is what it groups by */
    struct prices prices;
    struct arena *arena;
};

static const char *key_of(const struct record *run, const struct usages *usages,
                          struct arena *arena)
{
    const char *group_by = usages->group_by;
    if (text_equal(group_by, "team")) {
        const struct value cluster = run->values[FIELD_CLUSTER];
        const struct map_entry *entry = map_find(&usages->teams, cluster.text, cluster.size);
        return entry ? entry->value : NULL;
    }
    if (text_equal(group_by, "cluster") || text_equal(group_by, "name"))
        return record_text(run, text_equal(group_by, "name") ? RUN_NAME : FIELD_CLUSTER);
    if (text_equal(group_by, "day")) {
        SCOPED(buffer) time = {0};
        time_put(&time, run->sort_time);
        return arena_copy(arena, time.data, strlen("2026-01-31"));
    }
    struct error ignored;
    const struct value text = value_or(run->values[RUN_LABELS], value_text("{}"));
    json_auto_t *labels = json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored);
    const char *label = json_string_value(json_member(labels, group_by + strlen(LABEL_PREFIX)));
    return label ? arena_string(arena, label) : NULL;
}

static void add_to(struct usage *usage, const struct record *run, const struct usages *usages,
                   struct arena *scratch)
{
    const struct state *state = kind_state(&run_kind, record_text(run, FIELD_STATUS));
    usage->runs.total++;
    usage->runs.by_state[state ? (size_t)(state - run_kind.states) : run_kind.state_count]++;
    usage->restarts += run->values[RUN_RESTARTS].integer;
    for (size_t i = 0; i < COUNT(summed); i++)
        usage->sums[summed[i]] += record_value(run, summed[i], usages->now, scratch).real;
    if (value_is_set(run->values[RUN_RUNNING]))
        usage->seen_s += record_duration(run, usages->now).real;
    const struct value effective = record_value(run, RUN_EFFECTIVE_GOODPUT, usages->now, scratch);
    if (value_is_set(effective)) {
        usage->progress_s += record_duration(run, usages->now).real;
        usage->effective_s += record_duration(run, usages->now).real * effective.real;
    }
    amounts_add(&usage->hours, record_value(run, RUN_RESOURCE_HOURS, usages->now, scratch), 1,
                usages->arena);
    amounts_add(&usage->failed_hours, run->values[RUN_FAILED_RESOURCE_HOURS], 1, usages->arena);
    /* With no progress seen, nothing is known to have been saved. */
    amounts_add(
        &usage->wasted_hours,
        value_or(run->values[RUN_LOST_RESOURCE_HOURS], run->values[RUN_FAILED_RESOURCE_HOURS]), 1,
        usages->arena);
}

static void add_cluster(void *context, const struct record *cluster, struct arena *scratch)
{
    struct usages *usages = context;
    const struct value id = cluster->values[FIELD_ID], team = cluster->values[CLUSTER_TEAM];
    if (team.size)
        map_entry(&usages->teams, usages->arena, id.text, id.size)->value =
            arena_string(usages->arena, team.text);
}

static void add_run(void *context, const struct record *run, struct arena *scratch)
{
    struct usages *usages = context;
    const char *key = key_of(run, usages, scratch);
    struct map_entry *entry =
        map_entry(&usages->by_key, usages->arena, key ? key : "", key ? strlen(key) : 0);
    if (!entry->value) {
        struct usage *usage = entry->value = ARENA_NEW(usages->arena, struct usage, 1);
        usage->key = entry->key_size ? entry->key : NULL;
    }
    add_to(entry->value, run, usages, scratch);
    add_to(&usages->all, run, usages, scratch);
}

static struct value share(double part, double whole)
{
    return whole > 0 ? value_real(MIN(part / whole, 1)) : value_null();
}

static struct value cost_of(struct amounts hours, const struct usages *usages)
{
    double cost = 0;
    for (size_t i = 0; i < usages->prices.count; i++) {
        const struct price *price = &usages->prices.items[i];
        cost += price->amount * amounts_get(&hours, price->resource, usages->arena);
    }
    return usages->prices.count ? value_real(cost) : value_null();
}

enum { FIGURE_COUNT = 5 + COUNT(summed) };

struct figures {
    struct figure {
        const char *name;
        struct value value;
    } items[FIGURE_COUNT];
};

static struct figures figures_of(const struct usage *usage, const struct usages *usages)
{
    struct figures figures = {{
        {"cost", cost_of(usage->hours, usages)},
        {"wasted_cost", cost_of(usage->wasted_hours, usages)},
        {"restarts", value_int(usage->restarts)},
        {"goodput", share(usage->sums[RUN_RUNNING], usage->seen_s)},
        {"effective_goodput", share(usage->effective_s, usage->progress_s)},
    }};
    for (size_t i = 0; i < COUNT(summed); i++)
        figures.items[FIGURE_COUNT - COUNT(summed) + i] =
            (struct figure){run_kind.fields[summed[i]].name, value_real(usage->sums[summed[i]])};
    return figures;
}

static void write_usage(struct jw *out, const struct usage *usage, const struct usages *usages)
{
    const struct figures figures = figures_of(usage, usages);
    render_tally(out, &run_kind, &usage->runs);
    for (const struct figure *figure = figures.items; figure < figures.items + FIGURE_COUNT;
         figure++)
        field_write(jw_key(out, figure->name), &(struct field){.type = TYPE_REAL}, figure->value);
    buffer_puts(jw_raw(jw_key(out, "resource_hours")),
                amounts_as_json(&usage->hours, usages->arena).text);
    buffer_puts(jw_raw(jw_key(out, "failed_resource_hours")),
                amounts_as_json(&usage->failed_hours, usages->arena).text);
}

static int by_key(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return strcmp(a->key ? a->key : "", b->key ? b->key : "");
}

static int dearest_first(const void *left, const void *right)
{
    const double a = ((const struct usage *)left)->sums[RUN_GPU_HOURS];
    const double b = ((const struct usage *)right)->sums[RUN_GPU_HOURS];
    return a != b ? (a < b) - (a > b) : by_key(left, right);
}

static const struct usage *in_order(const struct usages *usages)
{
    struct usage *sorted = ARENA_NEW(usages->arena, struct usage, usages->by_key.count);
    size_t count = 0;
    for (const struct map_entry *entry = usages->by_key.first; entry; entry = entry->next)
        sorted[count++] = *(struct usage *)entry->value;
    qsort(sorted, count, sizeof *sorted,
          text_equal(usages->group_by, "day") ? by_key : dearest_first);
    return sorted;
}

static void write_usages(struct jw *out, const struct usages *usages)
{
    const struct usage *sorted = in_order(usages);
    jw_begin_object(out);
    write_usage(out, &usages->all, usages);
    jw_begin_object(jw_key(out, "prices"));
    for (size_t i = 0; i < usages->prices.count; i++)
        jw_real(jw_key(out, usages->prices.items[i].resource), usages->prices.items[i].amount);
    jw_end_object(out);
    jw_string(jw_key(out, "group_by"), usages->group_by);
    jw_begin_array(jw_key(out, "groups"));
    for (size_t i = 0; i < usages->by_key.count; i++) {
        jw_begin_object(out);
        jw_string(jw_key(out, "key"), sorted[i].key);
        write_usage(out, &sorted[i], usages);
        jw_end_object(out);
    }
    jw_end_array(out);
    jw_end_object(out);
}

static void write_rows(struct call *call, enum reply_format format, const struct usages *usages)
{
    enum { WIDTH = 2 + FIGURE_COUNT };
    const struct usage *sorted = in_order(usages);
    const struct figures names = figures_of(&usages->all, usages);
    const char *headings[WIDTH] = {usages->group_by, "total"};
    struct value *cells = ARENA_NEW(usages->arena, struct value, WIDTH * usages->by_key.count);
    for (size_t k = 0; k < FIGURE_COUNT; k++)
        headings[2 + k] = names.items[k].name;
    for (size_t i = 0; i < usages->by_key.count; i++) {
        const struct figures figures = figures_of(&sorted[i], usages);
        struct value *row = cells + i * WIDTH;
        row[0] = value_text(sorted[i].key);
        row[1] = value_int(sorted[i].runs.total);
        for (size_t k = 0; k < FIGURE_COUNT; k++)
            row[2 + k] = figures.items[k].value;
    }
    render_value_grid(call, format, SLICE(headings), cells, usages->by_key.count);
}

bool group_usage(struct call *call, struct error *err)
{
    const char *given = call_parameter(call, "group_by");
    const char *group_by = given ? given : "cluster";
    const bool is_label =
        text_starts_with(group_by, LABEL_PREFIX) && group_by[strlen(LABEL_PREFIX)];
    if (!text_lists("cluster name team day", group_by) && !is_label)
        return error_invalid(
            err, "group_by: expected cluster, name, team, day or label.KEY, not '%.100s'",
            group_by);
    struct query runs;
    enum reply_format format;
    if (!parse_conditions(call, &runs, err) || !parse_format(call, FORMATS_OF_ROWS, &format, err))
        return false;
    runs.order = NEWEST_FIRST;
    struct usages usages = {group_by, runs.now, .prices = call->api->prices, .arena = &call->arena};
    if ((text_equal(group_by, "team") &&
         !select_each(call->db, (struct query){&cluster_kind}, add_cluster, &usages, err)) ||
        !select_each(call->db, runs, add_run, &usages, err))
        return false;
    if (format == REPLY_JSON) {
        struct jw out = call_json(call);
        write_usages(&out, &usages);
    } else {
        write_rows(call, format, &usages);
    }
    return true;
}
