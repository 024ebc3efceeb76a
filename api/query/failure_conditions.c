#include "api/query/failure_conditions.h"

#include "api/query/parameters.h"

static bool selects_only_clusters(const struct query *runs)
{
    for (size_t i = 0; i < runs->filter_count; i++)
        if (runs->filters[i].field != FIELD_CLUSTER)
            return false;
    return !runs->search && !value_is_set(runs->since) && !value_is_set(runs->until);
}

static bool parse_kinds(struct call *call, struct failure_query *query, struct error *err)
{
    const char *given = call_parameter(call, "kind");
    struct value *names;
    const size_t count = split_list(given ? given : "attempts,runs", &names, &call->arena);
    for (size_t i = 0; i < count; i++) {
        const struct kind *kind = kind_named(names[i].text);
        if (kind != &attempt_kind && kind != &run_kind && kind != &job_kind)
            return error_invalid(err, "kind: expected attempts, runs or jobs, not '%.100s'",
                                 names[i].text);
        query->kinds |= kind_bit(kind);
    }
    return !(query->kinds & kind_bit(&job_kind)) || selects_only_clusters(&query->runs) ||
           error_invalid(err, "kind: of the filters on runs, only cluster and team apply to jobs");
}

bool parse_failure_conditions(struct call *call, struct failure_query *query, struct error *err)
{
    static const char *const traits[TRAIT_COUNT] = {[TRAIT_CAUSE] = "cause",
                                                    [TRAIT_SIGNATURE] = "signature",
                                                    [TRAIT_HOST] = "host",
                                                    [TRAIT_CATEGORY] = "category",
                                                    [TRAIT_BLAME] = "blame"};
    *query = (struct failure_query){0};
    if (!parse_conditions(call, &query->runs, err))
        return false;
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        query->traits[i] = call_parameter(call, traits[i]);
    const int64_t now = query->runs.now;
    return parse_kinds(call, query, err) &&
           parse_flag(call, "host_fault", &query->only_host_faults, err) &&
           parse_moment("failed_since", call_parameter(call, "failed_since"), now, &query->since,
                        err) &&
           parse_moment("failed_until", call_parameter(call, "failed_until"), now, &query->until,
                        err);
}
