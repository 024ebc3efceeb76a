#include "api/ray/dialect.h"

#include "store/base/text.h"
#include "store/query/index_choice.h"
#include "store/query/walk.h"

enum { BYTES_PER_PAGE = 4 << 20 };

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

void put_without_colours(struct buffer *out, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *escape; (escape = memmem(text, (size_t)(end - text), "\033[", 2));) {
        const char *after = escape + 2;
        while (after < end && ((*after >= '0' && *after <= '9') || *after == ';'))
            after++;
        const bool is_colour = after < end && *after == 'm';
        buffer_append(out, text, (size_t)((is_colour ? escape : after) - text));
        text = after + is_colour;
    }
    buffer_append(out, text, (size_t)(end - text));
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

/* A class in any case is nearly always one class, whose index is then in the order wanted. */
static bool settle_spelling(struct ray *ray, const struct kind *kind, struct filter *filter,
                            struct error *err)
{
    struct query query = ray_query(ray, kind);
    struct summary spellings;
    query_add(&query, *filter, ray->arena);
    if (!select_summary(ray->db, &query, kind->group_field, &spellings, ray->arena, err))
        return false;
    if (spellings.group_count == 1)
        *filter = (struct filter){filter->field, .values = &spellings.groups->key, .count = 1};
    return true;
}

/* Ids are indexed across clusters. Finding a page among them takes about page * all / matches
 * steps, and sorting the matches takes about as many steps as there are matches. */
bool choose_plan(struct ray *ray, struct query *query, int64_t matches, struct error *err)
{
    for (size_t i = 0; i < query->filter_count; i++)
        if (names_groups_loosely(query->kind, &query->filters[i]) &&
            !settle_spelling(ray, query->kind, &query->filters[i], err))
            return false;
    if (query_has_index_in_order(query))
        return true;
    int64_t all;
    if (!count_matches(ray, &(struct query){query->kind}, &all, err))
        return false;
    query->has_few_matches =
        (double)matches * (double)matches <= (double)query->limit * (double)all;
    return true;
}

/* Adds the number of records to `visited`. */
static bool visit_page(struct ray ray, struct walk *walk, record_visitor *visit, int64_t *visited,
                       struct error *err)
{
    SCOPED(arena) arena = {0};
    SCOPED(arena) scratch = {0};
    struct page page;
    ray.arena = &scratch;
    if (!walk->query.byte_limit)
        walk->query.byte_limit = BYTES_PER_PAGE;
    if (!walk_next(ray.db, walk, &page, &arena, err))
        return false;
    for (size_t i = 0; i < page.count; i++) {
        arena_reset(&scratch);
        if (!visit(&ray, &page.records[i], err))
            return false;
    }
    *visited += (int64_t)page.count;
    return true;
}

bool visit_all(struct ray *ray, struct query query, record_visitor *visit, struct error *err)
{
    SCOPED(walk) walk = {query};
    for (int64_t visited = 0; !walk_is_done(&walk);)
        if (!visit_page(*ray, &walk, visit, &visited, err))
            return false;
    return true;
}

struct page_writer {
    struct ray ray;
    struct rest rest;
    size_t query; /* the one that is being written */
    struct walk walk;
    int64_t written;
    struct jw out;
};

static bool is_finished(const struct page_writer *writer)
{
    return writer->query == writer->rest.query_count || writer->written == writer->rest.limit;
}

static bool write_page(struct page_writer *writer, struct db *db, struct buffer *body,
                       struct error *err)
{
    const struct rest *rest = &writer->rest;
    struct walk *walk = &writer->walk;
    writer->out.out = body;
    writer->ray.out = &writer->out;
    writer->ray.db = db;
    walk->spans_snapshots = true;
    for (const int64_t before = writer->written; !is_finished(writer);) {
        if (!walk->has_begun) {
            *walk = (struct walk){rest->queries[writer->query]};
            walk->query.limit = rest->limit < 0 ? 0 : (size_t)(rest->limit - writer->written);
        }
        if (!visit_page(writer->ray, walk, rest->write, &writer->written, err))
            return false;
        if (walk_is_done(walk)) {
            walk_release(walk);
            *walk = (struct walk){0};
            writer->query++;
        } else if (writer->written > before) {
            break;
        }
    }
    if (is_finished(writer))
        buffer_puts(body, rest->closing);
    return true;
}

static bool produce(void *context, struct buffer *body, bool *finished, struct error *err)
{
    struct page_writer *writer = context;
    SCOPED(snapshot) snapshot = {0};
    const bool ok = call_snapshot(writer->ray.call, &snapshot, err) &&
                    write_page(writer, snapshot.db, body, err);
    *finished = is_finished(writer);
    return ok;
}

static void release(void *writer)
{
    walk_release(&((struct page_writer *)writer)->walk);
}

bool write_rest(struct ray *ray, const struct rest *rest, struct error *err)
{
    struct response *response = &ray->call->response;
    struct page_writer *writer = ARENA_NEW(&ray->call->arena, struct page_writer, 1);
    *writer = (struct page_writer){*ray, *rest, .out = *ray->out};
    response->stream = (struct body_stream){NULL, release, writer};
    if (!write_page(writer, ray->db, &response->body, err))
        return false;
    response->stream.produce = is_finished(writer) ? NULL : produce;
    return true;
}
