/* The lists of Ray's state API. Unlike Ray, they filter and count over everything. */
#include "api/query/parameters.h"
#include "api/ray/tables.h"
#include "store/base/text.h"

void state_begin(struct jw *out, int64_t total, int64_t matching, bool warns_with_null,
                 const char *warning)
{
    envelope_begin(out, true, "");
    jw_begin_object(jw_key(out, "result"));
    jw_int(jw_key(out, "total"), total);
    jw_int(jw_key(out, "num_after_truncation"), total);
    jw_int(jw_key(out, "num_filtered"), matching);
    jw_string(jw_key(out, "partial_failure_warning"), warns_with_null ? NULL : "");
    jw_key(out, "warnings");
    if (warning)
        jw_begin_array(out);
    jw_string(out, warning);
    if (warning)
        jw_end_array(out);
    jw_key(out, "result");
}

bool find_objects_warning(struct ray *ray, const char **warning, struct error *err)
{
    struct query siteless = ray_query(ray, &object_kind);
    int64_t count;
    query_where(&siteless, OBJECT_CALL_SITE, value_text(NO_CALL_SITE), ray->arena);
    const bool ok = count_matches(ray, &siteless, &count, err);
    *warning = count ? "Ray records call sites only with RAY_record_ref_creation_sites=1." : NULL;
    return ok;
}

struct listing {
    const struct ray_table *table;
    bool in_detail;
};

static bool write_listed(struct ray *ray, const struct record *record, struct error *err)
{
    const struct listing *listing = ray->subject;
    const struct ray_table *table = listing->table;
    jw_begin_object(ray->out);
    const bool ok =
        write_columns(ray, record, table->columns, table->column_count, listing->in_detail, err);
    jw_end_object(ray->out);
    return ok;
}

static bool parse_limit(struct call *call, int64_t *limit, struct error *err)
{
    const char *text = call_parameter(call, "limit");
    *limit = DEFAULT_LIMIT;
    return !text || (text_to_int(text, limit) && *limit >= 0) ||
           error_invalid(err, "limit: expected a number from 0, not '%.100s'", text);
}

/* By the field, and before them those that have none. */
static void order_by(struct rest *rest, field_id field, struct arena *arena)
{
    struct query *without = &rest->queries[0], *with = &rest->queries[rest->query_count++];
    *with = (struct query){without->kind, without->cluster, .order.field = field};
    for (size_t i = 0; i < without->filter_count; i++)
        query_add(with, without->filters[i], arena);
    query_exclude(with, field, value_null(), arena);
    query_where(without, field, value_null(), arena);
}

bool list_state(struct ray *ray, struct error *err)
{
    struct listing *listing = ARENA_NEW(ray->arena, struct listing, 1);
    const struct ray_table *table = listing->table = ray->subject;
    struct rest rest = {.query_count = 1, .write = write_listed, .closing = "]" STATE_CLOSING};
    struct selection selection;
    int64_t total, matching;
    if (!parse_flag(ray->call, "detail", &listing->in_detail, err) ||
        !parse_limit(ray->call, &rest.limit, err) ||
        !parse_selection(ray, table, &selection, err) ||
        !count_matches(ray, &selection.all, &total, err))
        return false;
    matching = total;
    if (selection.matching.filter_count > selection.all.filter_count &&
        !count_matches(ray, &selection.matching, &matching, err))
        return false;

    struct query *query = &rest.queries[0];
    *query = selection.matching;
    rest.limit = MIN(rest.limit, matching);
    query->limit = (size_t)rest.limit;
    query->only_fields =
        fields_of_columns(table->columns, table->column_count, listing->in_detail, ray->arena);
    query->with_history = table->details_need_history && listing->in_detail;
    if (!choose_plan(ray, query, matching, err))
        return false;
    if (table->order)
        order_by(&rest, table->order, ray->arena);
    const char *warning = NULL;
    if (table->find_warning && !table->find_warning(ray, &warning, err))
        return false;
    state_begin(ray->out, total, matching, table->warns_with_null, warning);
    jw_begin_array(ray->out);
    ray->subject = listing;
    return write_rest(ray, &rest, err);
}

bool list_nothing(struct ray *ray, struct error *err)
{
    state_begin(
        ray->out, 0, 0, true,
        arena_printf(ray->arena, "runledger does not record %s.", (const char *)ray->subject));
    buffer_puts(jw_raw(ray->out), "[]" STATE_CLOSING);
    return true;
}
