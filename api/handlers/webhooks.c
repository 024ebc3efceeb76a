/* Making, showing, testing and deleting webhooks. */
#include "api/handlers/handlers.h"
#include "api/query/small_body.h"
#include "api/webhooks/filter.h"
#include "api/webhooks/message.h"
#include "api/webhooks/target.h"
#include "store/base/crypto.h"
#include "store/base/text.h"
#include "store/model/notices.h"

enum { ID_BYTES = 6, MAX_TEXT = 2000, MAX_WEBHOOKS = 100 };

static void write_delivery(struct jw *out, const struct delivery *delivery, struct arena *arena)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "id"), delivery_id(delivery, arena));
    jw_string(jw_key(out, "type"), delivery->type);
    jw_string(jw_key(out, "cluster"), delivery->cluster);
    jw_string(jw_key(out, "record_id"), delivery->record);
    jw_time(jw_key(out, "time"), delivery->time);
    jw_string(jw_key(out, "status"), delivery->due     ? "PENDING"
                                     : delivery->error ? "FAILED"
                                                       : "DELIVERED");
    jw_int(jw_key(out, "attempts"), delivery->attempts);
    jw_time_or_null(jw_key(out, "last_attempt_time"), delivery->last_attempt_time);
    jw_time_or_null(jw_key(out, "next_attempt_time"), delivery->due);
    if (delivery->response_status)
        jw_int(jw_key(out, "response_status"), delivery->response_status);
    else
        jw_null(jw_key(out, "response_status"));
    jw_string(jw_key(out, "error"), delivery->error);
    jw_end_object(out);
}

/* `secret` is shown only where it is not NULL. */
static void write_webhook(struct jw *out, const struct webhook *webhook, const char *secret,
                          struct deliveries latest, struct arena *arena)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "id"), webhook->id);
    jw_string(jw_key(out, "url"), webhook->url);
    jw_begin_array(jw_key(out, "events"));
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        if (text_lists(webhook->events, notice_types[i].name))
            jw_string(out, notice_types[i].name);
    jw_end_array(out);
    jw_string(jw_key(out, "filter"), webhook->filter);
    jw_string(jw_key(out, "format"), webhook->format);
    jw_string(jw_key(out, "dashboard_url"), webhook->dashboard_url);
    jw_string(jw_key(out, "team"), webhook->team);
    jw_string(jw_key(out, "created_by"), webhook->created_by);
    jw_time(jw_key(out, "created_time"), webhook->created_time);
    if (secret)
        jw_string(jw_key(out, "secret"), secret);
    jw_begin_array(jw_key(out, "deliveries"));
    for (size_t i = 0; i < latest.count; i++)
        write_delivery(out, &latest.items[i], arena);
    jw_end_array(out);
    jw_end_object(out);
}

static bool write_in_full(struct call *call, struct jw *out, const struct webhook *webhook,
                          struct error *err)
{
    struct deliveries latest;
    if (!deliveries_latest(call->db, webhook->id, &latest, &call->arena, err))
        return false;
    write_webhook(out, webhook, NULL, latest, &call->arena);
    return true;
}

bool list_webhooks(struct call *call, struct error *err)
{
    struct webhooks all;
    if (!webhooks_select(call->db, NULL, &all, &call->arena, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_begin_array(jw_key(&out, "items"));
    for (size_t i = 0; i < all.count; i++)
        if (!write_in_full(call, &out, &all.items[i], err))
            return false;
    jw_end_array(&out);
    jw_null(jw_key(&out, "next"));
    jw_end_object(&out);
    return true;
}

static bool find_webhook(struct call *call, struct db *db, const struct webhook **webhook,
                         struct error *err)
{
    struct webhooks found;
    if (!webhooks_select(db, call->id, &found, &call->arena, err))
        return false;
    *webhook = found.items;
    return found.count ||
           error_set(err, ERROR_NOT_FOUND, "no webhook with the id '%.20s'", call->id);
}

bool get_webhook(struct call *call, struct error *err)
{
    const struct webhook *webhook;
    struct jw out = call_json(call);
    return find_webhook(call, call->db, &webhook, err) && write_in_full(call, &out, webhook, err);
}

static bool parse_events_asked(const json_t *given, struct webhook *webhook, struct arena *arena,
                               struct error *err)
{
    SCOPED(buffer) events = {0}, all = {0};
    bool ok = json_array_size(given);
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        buffer_put_listed(&all, notice_types[i].name);
    for (size_t i = 0; ok && i < json_array_size(given); i++) {
        const char *name = json_string_value(json_array_get(given, i));
        ok = name && notice_named(name);
        if (ok && !text_lists(buffer_text(&events), name))
            buffer_printf(&events, ",%s", name);
    }
    webhook->events = arena_printf(arena, "%s,", buffer_text(&events));
    return ok ||
           error_invalid(err, "events: expected a list of one or more of %s", buffer_text(&all));
}

/* An object stands for the query string of its members. */
static bool parse_filter_given(const json_t *body, struct webhook *webhook, struct arena *arena,
                               struct error *err)
{
    json_t *members = json_member(body, "filter"), *value;
    const char *name;
    SCOPED(buffer) text = {0};
    if (json_is_string(members) && !json_string_length(members))
        return true;
    if (!json_is_object(members))
        return body_text(body, "filter", MAX_TEXT, &webhook->filter, arena, err);
    json_object_foreach (members, name, value) {
        if (json_is_object(value) || json_is_array(value) || json_is_null(value))
            return error_invalid(err, "filter: %.100s: expected a string, such as \"a,b\"", name);
        buffer_puts(&text, text.size ? "&" : "");
        url_encode(&text, name);
        buffer_put(&text, '=');
        url_encode(&text, json_is_string(value) ? json_string_value(value)
                                                : json_to_text(value, arena).text);
    }
    webhook->filter = text.size ? arena_string(arena, buffer_text(&text)) : NULL;
    return text.size <= MAX_TEXT || error_invalid(err, "filter: longer than %d bytes", MAX_TEXT);
}

/* It may suit only some of the events, as a label does runs and not jobs. */
static bool check_filter(struct call *call, const struct webhook *webhook, struct error *err)
{
    struct query query;
    for (const struct notice_type *type = notice_types + NOTICE_COUNT; type-- > notice_types;)
        if (text_lists(webhook->events, type->name) &&
            webhook_filter_parse(call->api, webhook->filter, type->kind, &query, &call->arena, err))
            return true;
    return error_wrap(err, "filter: ");
}

/* The address by which its maker reached us. */
static const char *own_url(struct call *call)
{
    const struct request *request = &call->request;
    const char *scheme = request_header(request, "X-Forwarded-Proto");
    const char *host = request_header(request, "X-Forwarded-Host");
    host = host ? host : request_header(request, "Host");
    const bool is_secure = scheme ? text_starts_with(scheme, "https") : call->api->speaks_tls;
    return arena_printf(&call->arena, "http%s://%.*s%s", is_secure ? "s" : "",
                        host ? (int)strcspn(host, ", ") : 0, host ? host : "",
                        call_base_path(call));
}

static bool parse_dashboard_url(struct call *call, const json_t *body, struct webhook *webhook,
                                struct error *err)
{
    const char *url, *any = "*";
    if (!body_text(body, "dashboard_url", MAX_TEXT, &url, &call->arena, err))
        return false;
    const char *chosen = url ? url : own_url(call);
    const size_t size = strlen(chosen);
    const bool is_plain = webhook_url_check(chosen, &(struct names){&any, 1}, err);
    webhook->dashboard_url =
        is_plain ? arena_copy(&call->arena, chosen, size - (chosen[size - 1] == '/')) : "";
    return is_plain || !url || error_wrap(err, "dashboard_");
}

struct new_webhook {
    struct webhook webhook;
    const char *made_secret; /* NULL if one was given */
};

bool parse_webhook(struct call *call, struct error *err)
{
    struct arena *arena = &call->arena;
    struct new_webhook *made = call->parsed = ARENA_NEW(arena, struct new_webhook, 1);
    struct webhook *webhook = &made->webhook;
    *webhook = (struct webhook){random_hex(ID_BYTES, arena), .created_by = call_caller_name(call),
                                .created_time = store_now(call->api->store)};
    json_auto_t *body =
        body_parse(call, "url, events, filter, secret, format, dashboard_url, team", err);
    if (!body || !body_text(body, "url", MAX_TEXT, &webhook->url, arena, err) ||
        !webhook_url_check(webhook->url ? webhook->url : "", &call->api->webhook_hosts, err) ||
        !parse_events_asked(json_member(body, "events"), webhook, arena, err) ||
        !parse_filter_given(body, webhook, arena, err) || !check_filter(call, webhook, err) ||
        !body_text(body, "secret", MAX_TEXT, &webhook->secret, arena, err) ||
        !body_text(body, "format", MAX_TEXT, &webhook->format, arena, err) ||
        !parse_dashboard_url(call, body, webhook, err) ||
        !body_team(call, body, &webhook->team, err))
        return false;
    if (!webhook->secret)
        webhook->secret = made->made_secret = webhook_secret_new(arena);
    webhook->format = webhook->format ? webhook->format : "json";
    return webhook_secret_check(webhook->secret, err) &&
           (text_lists("json slack", webhook->format) ||
            error_invalid(err, "format: expected json or slack"));
}

bool create_webhook(struct call *call, struct txn *txn, struct error *err)
{
    const struct new_webhook *made = call->parsed;
    struct webhooks all;
    struct db *db;
    if (!txn_reader(txn, &db, err) || !webhooks_select(db, NULL, &all, &call->arena, err))
        return false;
    if (all.count >= MAX_WEBHOOKS)
        return error_set(err, ERROR_CONFLICT, "there are %d webhooks already, which is the limit",
                         MAX_WEBHOOKS);
    struct jw out = call_json(call);
    call->response.status = 201;
    call->deed = arena_printf(&call->arena, "made webhook %s", made->webhook.id);
    write_webhook(&out, &made->webhook, made->made_secret, (struct deliveries){0}, &call->arena);
    return webhooks_insert(db, &made->webhook, err);
}

bool delete_webhook(struct call *call, struct txn *txn, struct error *err)
{
    const struct webhook *webhook;
    struct db *db;
    if (!txn_reader(txn, &db, err) || !find_webhook(call, db, &webhook, err))
        return false;
    struct jw out = call_json(call);
    call->deed = arena_printf(&call->arena, "deleted webhook %s", webhook->id);
    write_webhook(&out, webhook, NULL, (struct deliveries){0}, &call->arena);
    return webhooks_delete(db, webhook->id, err);
}

bool test_webhook(struct call *call, struct txn *txn, struct error *err)
{
    const int64_t now = txn_now(txn);
    const struct webhook *webhook;
    struct db *db;
    if (!txn_reader(txn, &db, err) || !find_webhook(call, db, &webhook, err))
        return false;
    struct delivery delivery = {webhook->id, NOTICE_OF_A_TEST, .time = now, .due = now,
                                .body = message_of_test(webhook, now, &call->arena)};
    if (!deliveries_insert(db, &delivery, err))
        return false;
    struct jw out = call_json(call);
    call->response.status = 202;
    write_delivery(&out, &delivery, &call->arena);
    return true;
}
