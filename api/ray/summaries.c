#include "api/ray/summaries.h"

#include <stdlib.h>

#include "store/base/text.h"

#define SUMMARY_CLOSING "}}}" STATE_CLOSING

/* Beyond this many, finding each group's first id is not worth a query for each. */
enum { MAX_GROUPS_ORDERED = 200 };

static void summary_begin(struct jw *out, int64_t total, int64_t matching, bool warns_with_null,
                          const char *warning)
{
    state_begin(out, total, matching, warns_with_null, warning);
    jw_begin_object(out);
    jw_begin_object(jw_key(out, "node_id_to_summary"));
    jw_begin_object(jw_key(out, "cluster"));
    jw_key(out, "summary");
}

static bool summary_end(struct jw *out, const char *summary_by)
{
    jw_string(jw_key(out, "summary_by"), summary_by);
    buffer_puts(out->out, SUMMARY_CLOSING);
    return true;
}

static bool count_selection(struct ray *ray, const struct ray_table *table,
                            struct selection *selection, int64_t *total, struct error *err)
{
    return parse_selection(ray, table, selection, err) &&
           count_matches(ray, &selection->all, total, err);
}

void write_state_counts(struct jw *out, const struct kind *kind, const struct tally *tally)
{
    jw_begin_object(jw_key(out, "state_counts"));
    for (size_t i = 0; i < kind->state_count; i++) {
        /* What has no status yet is in Ray's first. */
        const int64_t count = tally->by_state[i] + (i ? 0 : tally->by_state[kind->state_count]);
        if (count)
            jw_int(jw_key(out, kind->states[i].name), count);
    }
    jw_end_object(out);
}

struct ordered {
    const struct group *group;
    const char *first_id;
};

static int by_first_id(const void *left, const void *right)
{
    const struct ordered *a = left, *b = right;
    return strcmp(a->first_id, b->first_id);
}

static bool find_first(struct ray *ray, const struct query *query, field_id field,
                       struct ordered *ordered, struct error *err)
{
    struct query of_group = {query->kind, query->cluster, .limit = 1};
    query_where(&of_group, field, ordered->group->key, ray->arena);
    if (!choose_plan(ray, &of_group, ordered->group->tally.total, err) ||
        !select_first_id(ray->db, &of_group, &ordered->first_id, ray->arena, err))
        return false;
    return ordered->first_id ||
           error_set(err, ERROR_SYSTEM, "the counters of %s are wrong", query->kind->name);
}

/* Ray's groups come in the order of their first records, and its clients print them so. An index
 * has a group's first record, but not the first that passes a filter. */
static bool select_groups(struct ray *ray, struct query query, struct summary *summary,
                          struct ordered **groups, struct error *err)
{
    const field_id field = query.kind->group_field;
    query.with_first_ids = query.filter_count;
    if (!select_summary(ray->db, &query, field, summary, ray->arena, err))
        return false;
    const bool is_ordered = query.with_first_ids || summary->group_count <= MAX_GROUPS_ORDERED;
    *groups = ARENA_NEW(ray->arena, struct ordered, summary->group_count);
    for (size_t i = 0; i < summary->group_count; i++) {
        (*groups)[i] = (struct ordered){&summary->groups[i], summary->groups[i].first_id.text};
        if (is_ordered && !query.with_first_ids &&
            !find_first(ray, &query, field, &(*groups)[i], err))
            return false;
    }
    if (is_ordered)
        qsort(*groups, summary->group_count, sizeof **groups, by_first_id);
    return true;
}

/* `of_first`, if any, is a column that each group shows of its first record. */
static bool write_groups(struct ray *ray, const struct summary *summary,
                         const struct ordered *groups, const struct ray_column *of_first,
                         struct error *err)
{
    const struct kind *kind = summary->kind;
    struct jw *out = ray->out;
    jw_begin_object(out);
    for (size_t i = 0; i < summary->group_count; i++) {
        SCOPED(arena) arena = {0};
        const char *key = value_or(groups[i].group->key, value_text("")).text;
        const struct record *first;
        jw_begin_object(jw_key(out, key));
        jw_string(jw_key(out, kind->fields[kind->group_field].name), key);
        if (of_first && !(select_exactly(ray->db, kind, ray->cluster, groups[i].first_id, &first,
                                         &arena, err) &&
                          write_columns(ray, first, of_first, 1, true, err)))
            return false;
        write_state_counts(out, kind, &groups[i].group->tally);
        jw_end_object(out);
    }
    jw_end_object(out);
    return true;
}

bool summarise_actors(struct ray *ray, struct error *err)
{
    struct selection selection;
    struct summary summary;
    struct ordered *groups;
    int64_t total;
    if (!count_selection(ray, &actor_table, &selection, &total, err) ||
        !select_groups(ray, selection.matching, &summary, &groups, err))
        return false;
    summary_begin(ray->out, total, summary.tally.total, false, NULL);
    if (!write_groups(ray, &summary, groups, NULL, err))
        return false;
    jw_int(jw_key(ray->out, "total_actors"), summary.tally.total);
    return summary_end(ray->out, "class");
}

void task_totals_add(struct task_totals *totals, const char *type, int64_t count)
{
    totals->normal += text_equal(type, "NORMAL_TASK") ? count : 0;
    totals->of_actors += text_equal(type, "ACTOR_TASK") ? count : 0;
    totals->creating_actors += text_equal(type, "ACTOR_CREATION_TASK") ? count : 0;
}

static bool write_by_function(struct ray *ray, const struct query *tasks,
                              struct task_totals *totals, struct error *err)
{
    struct summary by_function, by_type;
    struct ordered *groups;
    if (!select_groups(ray, *tasks, &by_function, &groups, err) ||
        !select_summary(ray->db, tasks, TASK_TYPE, &by_type, ray->arena, err) ||
        !write_groups(ray, &by_function, groups, &(struct ray_column){"type", TASK_TYPE}, err))
        return false;
    for (size_t i = 0; i < by_type.group_count; i++)
        task_totals_add(totals, by_type.groups[i].key.text, by_type.groups[i].tally.total);
    return true;
}

bool summarise_tasks(struct ray *ray, struct error *err)
{
    const char *given = call_parameter(ray->call, "summary_by");
    const char *summary_by = given && *given ? given : "func_name";
    const bool by_lineage = text_equal(summary_by, "lineage");
    if (!by_lineage && !text_equal(summary_by, "func_name"))
        return error_invalid(err, "summary_by: expected func_name or lineage, not '%.100s'",
                             summary_by);

    struct selection selection;
    struct task_totals totals = {0};
    int64_t total, matching;
    if (!count_selection(ray, &task_table, &selection, &total, err) ||
        !count_matches(ray, &selection.matching, &matching, err))
        return false;
    summary_begin(ray->out, total, matching, false, NULL);
    if (!(by_lineage ? write_lineage : write_by_function)(ray, &selection.matching, &totals, err))
        return false;
    jw_int(jw_key(ray->out, "total_tasks"), totals.normal);
    jw_int(jw_key(ray->out, "total_actor_tasks"), totals.of_actors);
    jw_int(jw_key(ray->out, "total_actor_scheduled"), totals.creating_actors);
    return summary_end(ray->out, summary_by);
}

static json_t *member_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static void increase(json_t *counts, const char *key, json_int_t amount)
{
    key = key ? key : "";
    json_object_set_new(counts, key,
                        json_integer(json_integer_value(json_object_get(counts, key)) + amount));
}

static const char *digits(struct ray *ray, const struct record *record, field_id field)
{
    return arena_printf(ray->arena, "%lld", (long long)record->values[field].integer);
}

/* A cluster's objects are one poll's worth, so they are few enough to count here. */
static bool count_object(struct ray *ray, const struct record *object, struct error *err)
{
    const char *call_site = record_text(object, OBJECT_CALL_SITE);
    const char *status = record_text(object, FIELD_STATUS);
    json_t *site = member_object((json_t *)ray->subject, call_site ? call_site : "");
    increase(site, "objects", 1);
    increase(site, "bytes", object->values[OBJECT_OBJECT_SIZE].integer);
    increase(member_object(site, "pids"), digits(ray, object, OBJECT_PID), 1);
    increase(member_object(site, "ips"), record_text(object, OBJECT_IP), 1);
    increase(member_object(site, "task_state_counts"), status ? status : object_kind.states[0].name,
             1);
    increase(member_object(site, "task_attempt_number_counts"),
             digits(ray, object, OBJECT_ATTEMPT_NUMBER), 1);
    increase(member_object(site, "ref_type_counts"), object_reference_type(object), 1);
    return true;
}

static void write_object_totals(struct jw *out, json_int_t objects, json_int_t bytes)
{
    jw_int(jw_key(out, "total_objects"), objects);
    write_float(jw_key(out, "total_size_mb"), (double)bytes / (double)MIB(1));
}

static void write_site(struct jw *out, const json_t *site)
{
    static const char *const counts[] = {"task_state_counts", "task_attempt_number_counts",
                                         "ref_type_counts"};
    jw_begin_object(out);
    write_object_totals(out, json_integer_value(json_member(site, "objects")),
                        json_integer_value(json_member(site, "bytes")));
    jw_int(jw_key(out, "total_num_workers"), (int64_t)json_object_size(json_member(site, "pids")));
    jw_int(jw_key(out, "total_num_nodes"), (int64_t)json_object_size(json_member(site, "ips")));
    for (size_t i = 0; i < COUNT(counts); i++)
        jw_tree(jw_key(out, counts[i]), json_member(site, counts[i]));
    jw_end_object(out);
}

bool summarise_objects(struct ray *ray, struct error *err)
{
    json_auto_t *sites = json_object();
    struct selection selection;
    int64_t total, objects = 0, bytes = 0;
    const char *warning;
    ray->subject = sites;
    if (!count_selection(ray, &object_table, &selection, &total, err) ||
        !find_objects_warning(ray, &warning, err) ||
        !visit_all(ray, selection.matching, count_object, err))
        return false;
    const char *call_site;
    json_t *site;
    json_object_foreach (sites, call_site, site) {
        objects += json_integer_value(json_member(site, "objects"));
        bytes += json_integer_value(json_member(site, "bytes"));
    }

    summary_begin(ray->out, total, objects, true, warning);
    jw_begin_object(ray->out);
    json_object_foreach (sites, call_site, site)
        write_site(jw_key(ray->out, call_site), site);
    jw_end_object(ray->out);
    write_object_totals(ray->out, objects, bytes);
    jw_bool(jw_key(ray->out, "callsite_enabled"), !json_object_get(sites, NO_CALL_SITE));
    return summary_end(ray->out, "callsite");
}
