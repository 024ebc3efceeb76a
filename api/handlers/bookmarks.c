/* GET /api/v1/bookmarks, which is all that a token that only sends may read. With `of`, it gives
 * the few fields of other records by which a collector knows what to send, and whose that is. */
#include "api/handlers/handlers.h"
#include "api/query/page_token.h"
#include "api/render/record.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

static const struct bookmark_view {
    const struct kind *kind;
    const char *fields;
} views[] = {
    {&log_kind, "id, cluster, size"},
    {&cluster_kind, "id, cluster, name, status, last_event_time"},
    {&feed_kind, "id, cluster, status, type, collector, brings_tasks, last_heard_time"},
    {&run_kind, "id, cluster, name, status, start_time, end_time, inferred, controller_actor_id"},
    {&checkpoint_kind, "cluster, run_id, path"},
    {&actor_kind, "id, cluster, job_id, pid, ip_address"},
    {&trial_kind, "id, cluster, experiment"},
    {&job_kind, "cluster"},
};

static bool list_view(struct call *call, const struct bookmark_view *view, struct error *err)
{
    const struct field *fields = view->kind->fields;
    struct columns columns = {0};
    struct query query;
    struct page page;
    if (!parse_conditions(call, &query, err) || !parse_paging(call, &query, err))
        return false;
    for (size_t i = 0; i < query.filter_count; i++)
        if (!text_lists(view->fields, fields[query.filters[i].field].name))
            return error_invalid(err, "of=%s: the filters are %s", view->kind->name, view->fields);
    for (field_id i = 0; i < view->kind->field_count; i++)
        if (text_lists(view->fields, fields[i].name))
            ARENA_PUSH(&call->arena, columns.items, columns.count) =
                (struct list_column){fields[i].name, i};
    if (!select_page(call->db, &query, &page, &call->arena, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    render_records(jw_key(&out, "items"), &page, &columns, query.now);
    jw_string(jw_key(&out, "next"), page_token_write(&query, page.next, &call->arena));
    jw_end_object(&out);
    return true;
}

bool list_bookmarks(struct call *call, struct error *err)
{
    const struct route *route = call->route;
    const char *of = call_parameter(call, "of");
    SCOPED(buffer) names = {0};
    if (!of)
        return list_records(call, err);
    for (const struct bookmark_view *view = views; view < views + COUNT(views); view++) {
        buffer_put_listed(&names, view->kind->name);
        if (!text_equal(of, view->kind->name))
            continue;
        /* A search or a sort would tell of the other fields. */
        const struct route narrow = {.kind = view->kind,
                                     .takes_filters = true,
                                     .parameters = "of, since, until, limit, after"};
        call->route = &narrow;
        const bool ok = list_view(call, view, err);
        call->route = route;
        return ok;
    }
    return error_invalid(err, "of: expected one of %s, not '%.100s'", buffer_text(&names), of);
}
