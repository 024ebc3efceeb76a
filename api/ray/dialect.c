#include "api/ray/dialect.h"

#include "store/base/text.h"

enum { RECORDS_PER_PAGE = 500, BYTES_PER_PAGE = 4 << 20 };

void envelope_begin(struct jw *out, bool result, const char *message)
{
    jw_begin_object(out);
    jw_bool(jw_key(out, "result"), result);
    jw_string(jw_key(out, "msg"), message);
    jw_begin_object(jw_key(out, "data"));
}

void envelope_end(struct jw *out)
{
    jw_end_object(out);
    jw_end_object(out);
}

bool answer_text(struct ray *ray, int status, const char *text)
{
    struct response *response = &ray->call->response;
    response->status = status;
    response->content_type = TEXT_TYPE;
    response->body.size = 0;
    text_put_printable(&response->body, text, strlen(text));
    return true;
}

void put_without_colours(struct buffer *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        const bool is_escape = c[0] == '\033' && c[1] == '[';
        const size_t codes = is_escape ? strspn(c + 2, "0123456789;") : 0;
        if (is_escape && c[2 + codes] == 'm')
            c += 2 + codes;
        else
            buffer_put(out, *c);
    }
}

void query_exclude(struct query *query, field_id field, struct value value, struct arena *arena)
{
    query_where(query, field, value, arena);
    query->filters[query->filter_count - 1].comparison = IS_NONE_OF;
}

bool count_matches(struct ray *ray, const struct query *query, int64_t *count, struct error *err)
{
    struct summary summary;
    const bool ok = select_summary(ray->db, query, FIELD_STATUS, &summary, ray->arena, err);
    *count = summary.tally.total;
    return ok;
}

/* Ids are indexed across clusters. Finding a page among them takes about page * all / matches
 * steps, and sorting the matches takes about as many steps as there are matches. */
bool choose_plan(struct ray *ray, struct query *query, int64_t matches, struct error *err)
{
    int64_t all;
    if (!count_matches(ray, &(struct query){query->kind}, &all, err))
        return false;
    const double page = query->limit ? (double)query->limit : RECORDS_PER_PAGE;
    query->has_few_matches = (double)matches * (double)matches <= page * (double)all;
    return true;
}

/* Visits one page, and moves the query on; its `after` is NULL again once it is done. */
static bool visit_page(struct ray ray, struct query *query, struct arena *cursor_arena,
                       int64_t *limit, record_visitor *visit, struct error *err)
{
    SCOPED(arena) arena = {0};
    SCOPED(arena) scratch = {0};
    struct page page;
    ray.arena = &scratch;
    query->limit = *limit < 0 ? RECORDS_PER_PAGE : (size_t)MIN(*limit, RECORDS_PER_PAGE);
    query->byte_limit = BYTES_PER_PAGE;
    if (!select_page(ray.db, query, &page, &arena, err))
        return false;
    for (size_t i = 0; i < page.count; i++) {
        arena_reset(&scratch);
        if (!visit(&ray, &page.records[i], err))
            return false;
    }
    *limit -= *limit < 0 ? 0 : (int64_t)page.count;
    arena_reset(cursor_arena);
    query->after = cursor_copy(page.next, cursor_arena);
    return true;
}

static bool plan_by_cluster(struct ray *ray, struct query *query, struct error *err)
{
    int64_t in_cluster;
    const struct query all = ray_query(ray, query->kind);
    return query->has_few_matches ||
           (count_matches(ray, &all, &in_cluster, err) && choose_plan(ray, query, in_cluster, err));
}

bool visit_all(struct ray *ray, struct query query, record_visitor *visit, struct error *err)
{
    SCOPED(arena) cursor_arena = {0};
    int64_t limit = -1;
    if (!plan_by_cluster(ray, &query, err))
        return false;
    do {
        if (!visit_page(*ray, &query, &cursor_arena, &limit, visit, err))
            return false;
    } while (query.after);
    return true;
}

struct page_writer {
    struct ray ray;
    struct rest rest;
    size_t query; /* the one that is being written */
    struct jw out;
    struct arena cursor_arena;
};

static bool is_finished(const struct page_writer *writer)
{
    return writer->query == writer->rest.query_count || writer->rest.limit == 0;
}

static bool write_page(struct page_writer *writer, struct db *db, struct buffer *body,
                       struct error *err)
{
    struct rest *rest = &writer->rest;
    writer->out.out = body;
    writer->ray.out = &writer->out;
    writer->ray.db = db;
    for (bool is_full = false; !is_full && !is_finished(writer); writer->query += !is_full) {
        struct query *query = &rest->queries[writer->query];
        if (!visit_page(writer->ray, query, &writer->cursor_arena, &rest->limit, rest->write, err))
            return false;
        is_full = query->after;
    }
    if (is_finished(writer))
        buffer_puts(body, rest->closing);
    return true;
}

static bool produce(void *context, struct buffer *body, bool *finished, struct error *err)
{
    struct page_writer *writer = context;
    SCOPED(snapshot) snapshot = {0};
    const bool ok = snapshot_take(&snapshot, writer->ray.call->api->store, err) &&
                    write_page(writer, snapshot.db, body, err);
    *finished = is_finished(writer);
    return ok;
}

static void release(void *writer)
{
    arena_release(&((struct page_writer *)writer)->cursor_arena);
}

bool write_rest(struct ray *ray, const struct rest *rest, struct error *err)
{
    struct response *response = &ray->call->response;
    struct page_writer *writer = ARENA_NEW(&ray->call->arena, struct page_writer, 1);
    *writer = (struct page_writer){*ray, *rest, .out = *ray->out};
    response->stream = (struct body_stream){NULL, release, writer};
    for (size_t i = 0; i < rest->query_count; i++)
        if (!plan_by_cluster(ray, &writer->rest.queries[i], err))
            return false;
    if (!write_page(writer, ray->db, &response->body, err))
        return false;
    response->stream.produce = is_finished(writer) ? NULL : produce;
    return true;
}
