/* List, get and summary, for every kind. */
#include "api/export/export.h"
#include "api/handlers/handlers.h"
#include "api/query/page_token.h"
#include "api/render/detail.h"
#include "api/render/grid.h"
#include "api/render/record.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/query/past.h"

/* A page of huge records ends early rather than take any amount of memory. */
enum { MAX_PAGE_BYTES = 32 << 20 };

/* Tables and CSV have no other place for it. Relative, so that it holds behind a proxy. */
static void link_next_page(struct call *call, const char *token)
{
    SCOPED(buffer) link = {0};
    buffer_puts(&link, "<?");
    for (size_t i = 0; i < call->request.parameter_count; i++) {
        if (text_equal(call->parameters[i].name, "after"))
            continue;
        url_encode(&link, call->parameters[i].name);
        buffer_put(&link, '=');
        url_encode(&link, call->parameters[i].value);
        buffer_put(&link, '&');
    }
    buffer_printf(&link, "after=%s>; rel=\"next\"", token);
    if (link.size <= KIB(8))
        call_add_header(call, "Link", arena_copy(&call->arena, link.data, link.size));
}

static bool go_back_if_asked(struct call *call, struct query *query, struct error *err)
{
    struct value at = value_null();
    return parse_moment("at", call_parameter(call, "at"), query->now, &at, err) &&
           (!value_is_set(at) || query_go_back(call->db, query, at.integer, &call->arena, err));
}

bool list_records(struct call *call, struct error *err)
{
    struct query query;
    struct columns columns;
    enum reply_format format;
    struct page page;
    if (!parse_conditions(call, &query, err) || !parse_paging(call, &query, err) ||
        !parse_format(call, FORMATS_OF_ROWS, &format, err) ||
        !parse_columns(call, format == REPLY_TABLE ? IS_BRIEF : 0, &columns, err))
        return false;
    query.byte_limit = MAX_PAGE_BYTES;
    if (!go_back_if_asked(call, &query, err) ||
        !select_page(call->db, &query, &page, &call->arena, err))
        return false;

    const char *token = page_token_write(&query, page.next, &call->arena);
    if (token)
        link_next_page(call, token);
    if (format != REPLY_JSON) {
        render_page_grid(call, format, &page, &columns, query.now);
        return true;
    }
    struct jw out = call_json(call);
    jw_begin_object(&out);
    render_records(jw_key(&out, "items"), &page, &columns, query.now);
    jw_string(jw_key(&out, "next"), token);
    jw_end_object(&out);
    return true;
}

bool find_record(struct call *call, struct db *db, const struct kind *kind, struct record *record,
                 struct error *err)
{
    const char *cluster = call_parameter(call, "cluster");
    return select_one(db, kind, cluster, call->id, record, &call->arena, err) ||
           (call->route->write && forbid_if_foreign(call, db, kind, cluster, err));
}

bool forbid_if_foreign(struct call *call, struct db *db, const struct kind *kind,
                       const char *cluster, struct error *err)
{
    if (err->kind != ERROR_NOT_FOUND || !db_team(db))
        return false;
    struct query query = {kind, cluster, .limit = 1, .with_damaged = true, .in_any_order = true};
    struct page found = {0};
    query_where(&query, FIELD_ID, value_text(call->id), &call->arena);
    const char *team = db_set_team(db, NULL);
    select_page(db, &query, &found, &call->arena, err);
    db_set_team(db, team);
    return found.count && error_set(err, ERROR_FORBIDDEN, "%s '%.300s' is not of team '%s'",
                                    kind->singular, call->id, team);
}

bool answer_in_full(struct call *call, struct db *db, const struct record *record,
                    struct error *err)
{
    bool lists_workers = true;
    if (!parse_flag(call, "workers", &lists_workers, err))
        return false;
    struct jw out = call_json(call);
    const struct detail detail = {db, store_now(call->api->store), &call->arena, &out,
                                  .only_counts_workers = !lists_workers};
    return render_detail(&detail, record, err);
}

bool get_record(struct call *call, struct error *err)
{
    const struct kind *kind = call->route->kind;
    enum reply_format format;
    struct record record;
    if (!parse_format(call, kind->has_bare_message ? FORMATS_OF_EVENTS : 1U << REPLY_JSON, &format,
                      err) ||
        !find_record(call, call->db, kind, &record, err))
        return false;
    if (format == REPLY_JSON)
        return answer_in_full(call, call->db, &record, err);
    call->response.content_type = TYPE_APPLICATION_PROTOBUF;
    return export_bare_message(call->db, &record, &call->response.body, err);
}

void note_written(struct call *call, struct written written)
{
    call->written = memcpy(ARENA_NEW(&call->arena, struct written, 1), &written, sizeof written);
}

bool answer_written(struct call *call, struct error *err)
{
    const struct written *written = call->written;
    const struct record *record;
    if (!select_exactly(call->db, written->kind, written->cluster, written->id, &record,
                        &call->arena, err))
        return false;
    if (!record)
        return error_set(err, ERROR_NOT_FOUND, "the %s has been deleted since",
                         written->kind->singular);
    struct jw out = call_json(call);
    const struct detail detail = {call->db, store_now(call->api->store), &call->arena, &out,
                                  written->ranks};
    return render_detail(&detail, record, err);
}

bool summarise_records(struct call *call, struct error *err)
{
    const struct kind *kind = call->route->kind;
    field_id group_by =
        kind->group_field && !kind->groups_by_cluster ? kind->group_field : FIELD_CLUSTER;
    struct query query;
    enum reply_format format;
    struct summary summary;
    if (!parse_conditions(call, &query, err) ||
        !parse_scalar_field(call, "group_by", &group_by, err) ||
        !parse_format(call, FORMATS_OF_ROWS, &format, err))
        return false;
    if (group_by == FIELD_ID || kind->fields[group_by].flags & IS_LIVE ||
        kind->fields[group_by].type == TYPE_TIME)
        return error_invalid(err,
                             "group_by: '%s' differs for nearly every record; list them instead",
                             kind->fields[group_by].name);
    if (!go_back_if_asked(call, &query, err) ||
        !select_summary(call->db, &query, group_by, &summary, &call->arena, err))
        return false;

    if (format == REPLY_JSON) {
        struct jw out = call_json(call);
        render_summary(&out, &summary, true);
    } else {
        render_summary_grid(call, format, &summary);
    }
    return true;
}
