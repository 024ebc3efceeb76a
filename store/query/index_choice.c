#include "store/query/index_choice.h"

#include "store/model/kinds.h"

bool filter_has_null(const struct filter *filter)
{
    for (size_t i = 0; i < filter->count; i++)
        if (!value_is_set(filter->values[i]))
            return true;
    return false;
}

/* Whether it names the very values that the field must have, so that an index can find them. */
static bool filter_is_exact(const struct filter *filter)
{
    return filter->comparison == IS_ANY_OF && !filter->member && !filter_has_null(filter) &&
           !filter->ignores_case && !filter->fallback && !filter->only_checks &&
           filter->relation != RELATION_HOST;
}

const struct filter *query_named_clusters(const struct query *query)
{
    for (size_t i = 0; i < query->filter_count; i++) {
        const struct filter *filter = &query->filters[i];
        if (filter->field == FIELD_CLUSTER && filter_is_exact(filter))
            return filter;
    }
    return NULL;
}

bool finds_a_job_by_driver(const struct kind *kind, field_id field)
{
    return field && field == kind->alias_field;
}

bool names_groups_loosely(const struct kind *kind, const struct filter *filter)
{
    return filter->ignores_case && filter->field && filter->field == kind->group_field &&
           filter->comparison == IS_ANY_OF && !filter->fallback && !filter_has_null(filter);
}

enum selectivity selectivity_of(const struct kind *kind, const struct filter *filter)
{
    const field_id field = filter->field;
    if (names_groups_loosely(kind, filter))
        return BY_GROUP;
    if (!filter_is_exact(filter))
        return BY_NOTHING;
    if (field == FIELD_ID || field == kind->stem_field || finds_a_job_by_driver(kind, field))
        return BY_ID;
    if (field == kind->job_field)
        return BY_JOB;
    if (kind->fields[field].flags & IS_LINK)
        return BY_LINK;
    if (field == FIELD_STATUS || field == FIELD_CLUSTER)
        return field == FIELD_STATUS ? BY_STATUS : BY_CLUSTER;
    return field == kind->group_field ||
                   (kind->fields[field].flags & (IS_INDEXED | IS_LIVE)) == IS_INDEXED
               ? BY_GROUP
               : BY_NOTHING;
}

enum selectivity best_selectivity(const struct query *query)
{
    enum selectivity best = query->past ? BY_ID : BY_NOTHING;
    for (size_t i = 0; i < query->filter_count; i++)
        best = MAX(best, selectivity_of(query->kind, &query->filters[i]));
    return best;
}

/* The index of a job's drivers has no time, and the one that has would read the cluster's. */
static bool finds_drivers_of_a_job(const struct query *query)
{
    for (size_t i = 0; query->kind == &driver_kind && i < query->filter_count; i++)
        if (query->filters[i].field == DRIVER_JOB && filter_is_exact(&query->filters[i]))
            return true;
    return false;
}

bool query_is_narrow(const struct query *query)
{
    return best_selectivity(query) == BY_ID || finds_drivers_of_a_job(query);
}

bool query_spans_clusters(const struct query *query)
{
    return best_selectivity(query) > BY_CLUSTER;
}

const struct filter *query_index_ranges(const struct query *query)
{
    if (!query->limit || query->order.field != FIELD_START_TIME || query->one_index_range_of)
        return NULL;
    const enum selectivity best = best_selectivity(query);
    if (best == BY_CLUSTER)
        return query_named_clusters(query);
    for (size_t i = 0; i < query->filter_count && query->kind->has_status_index; i++) {
        const struct filter *filter = &query->filters[i];
        if (best == BY_STATUS && selectivity_of(query->kind, filter) == BY_STATUS &&
            !filter->except)
            return filter->count > 1 && filter->count <= MAX_STATES ? filter : NULL;
    }
    return NULL;
}

/* Job ids repeat in every cluster, so their indexes have the cluster next. */
static bool leads_with_a_job_id(const struct query *query, enum selectivity best)
{
    const bool is_of_jobs = kind_shown_as(query->kind) == &job_kind;
    for (size_t i = 0; is_of_jobs && i < query->filter_count; i++)
        if (filter_is_exact(&query->filters[i]) && query->filters[i].field == FIELD_ID)
            return true;
    return best == BY_JOB || finds_drivers_of_a_job(query);
}

/* As Ray lists them: one cluster's actors of a class, by id. */
static bool walks_a_class(const struct query *query, enum selectivity best)
{
    return query->kind == &actor_kind && query->cluster && query->order.field == FIELD_ID &&
           best == BY_GROUP;
}

bool query_has_index_in_order(const struct query *query)
{
    return walks_a_class(query, best_selectivity(query));
}

bool index_may_serve(const struct query *query, enum selectivity best, enum selectivity selectivity)
{
    if (walks_a_class(query, best) && (selectivity == BY_GROUP || selectivity == BY_CLUSTER))
        return true;
    const bool shares_the_index = selectivity == BY_CLUSTER && leads_with_a_job_id(query, best);
    const bool walks_the_id_index = query->order.field == FIELD_ID && query->limit &&
                                    !query->has_few_matches && selectivity < BY_JOB;
    const bool leads = selectivity >= best && !walks_the_id_index;
    return leads || shares_the_index;
}
