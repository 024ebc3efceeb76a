/* GET /api/v1/failures */
#include "api/handlers/handlers.h"
#include "api/query/failure_conditions.h"
#include "api/query/page_token.h"
#include "api/query/parameters.h"
#include "api/render/failure.h"

struct failure_page {
    struct jw *out;
    struct arena *arena;
    size_t room;
    struct cursor last;
    bool has_more;
};

static void add_to_page(void *context, const struct failure_row *row)
{
    struct failure_page *page = context;
    page->has_more = !page->room;
    if (page->has_more)
        return;
    render_failure(page->out, row);
    if (!--page->room)
        page->last = failure_cursor(row, page->arena);
}

bool list_failures(struct call *call, struct error *err)
{
    struct failure_query query;
    struct query paging = {&attempt_kind}; /* so that a token of the runs is not taken for one */
    int64_t total = 0;
    if (!parse_failure_conditions(call, &query, err) || !parse_paging(call, &paging, err) ||
        !select_failure_count(call->db, &query, &total, err))
        return false;
    query.after = paging.after;
    query.limit = paging.limit + 1;

    struct jw out = call_json(call);
    struct failure_page page = {&out, &call->arena, paging.limit};
    jw_begin_object(&out);
    jw_int(jw_key(&out, "total"), total);
    jw_begin_array(jw_key(&out, "items"));
    if (!select_failures(call->db, &query, add_to_page, &page, err))
        return false;
    jw_end_array(&out);
    jw_string(jw_key(&out, "next"),
              page_token_write(&paging, page.has_more ? &page.last : NULL, &call->arena));
    jw_end_object(&out);
    return true;
}
