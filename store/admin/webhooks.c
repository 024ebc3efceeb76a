#include "store/admin/webhooks.h"

#include <inttypes.h>

#define WEBHOOK \
    "id, url, events, filter, secret, format, dashboard_url, team, created_by, created_time"
#define DELIVERIES(body)                                  \
    "SELECT webhook, type, cluster, record, error, " body \
    ", serial, time, due, attempts, last_attempt_time, response_status FROM deliveries"
#define THIS_ONE " WHERE serial = ?1 AND webhook = ?2"
#define KEY_OF(delivery) value_int((delivery)->serial), value_text((delivery)->webhook)
#define LISTED "20"

/* The row has the texts, and then the numbers. */
static void read_row(struct stmt *row, const char **const *texts, size_t text_count,
                     int64_t *const *numbers, size_t number_count, struct arena *arena)
{
    int column = 0;
    for (size_t i = 0; i < text_count; i++)
        *texts[i] = value_copy(arena, stmt_value(row, column++)).text;
    for (size_t i = 0; i < number_count; i++)
        *numbers[i] = stmt_value(row, column++).integer;
}

bool webhooks_select(struct db *db, const char *id, struct webhooks *webhooks, struct arena *arena,
                     struct error *err)
{
    static const char sql[] =
        "SELECT " WEBHOOK " FROM webhooks"
        " WHERE ?1 IN ('', team) AND ?2 IN ('', id) ORDER BY created_time, id";
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(db_team_or_empty(db), value_text(id ? id : "")));
    *webhooks = (struct webhooks){0};
    while (stmt_next(&row)) {
        struct webhook *one = &ARENA_PUSH(arena, webhooks->items, webhooks->count);
        const char **const texts[] = {
            &one->id,     &one->url,           &one->events, &one->filter,    &one->secret,
            &one->format, &one->dashboard_url, &one->team,   &one->created_by};
        read_row(&row, SLICE(texts), &(int64_t *){&one->created_time}, 1, arena);
    }
    return stmt_finish(&row, err);
}

bool webhooks_insert(struct db *db, const struct webhook *webhook, struct error *err)
{
    return db_run(
        db, "INSERT INTO webhooks (" WEBHOOK ") VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        ARGS(value_text(webhook->id), value_text(webhook->url), value_text(webhook->events),
             value_text(webhook->filter), value_text(webhook->secret), value_text(webhook->format),
             value_text(webhook->dashboard_url), value_text(webhook->team),
             value_text(webhook->created_by), value_int(webhook->created_time)),
        err);
}

bool webhooks_delete(struct db *db, const char *id, struct error *err)
{
    return db_run(db, "DELETE FROM deliveries WHERE webhook = ?1", ARGS(value_text(id)), err) &&
           db_run(db, "DELETE FROM webhooks WHERE id = ?1", ARGS(value_text(id)), err);
}

/* A serial may be used again once its row has gone. */
const char *delivery_id(const struct delivery *delivery, struct arena *arena)
{
    return arena_printf(arena, "msg_%s%" PRIx64 "%" PRIx64, delivery->webhook,
                        (uint64_t)delivery->time, (uint64_t)delivery->serial);
}

static bool select_deliveries(struct db *db, const char *sql, struct args args,
                              struct deliveries *found, struct arena *arena, struct error *err)
{
    SCOPED(stmt) row = stmt_start(db, sql, args);
    *found = (struct deliveries){0};
    while (stmt_next(&row)) {
        struct delivery *one = &ARENA_PUSH(arena, found->items, found->count);
        const char **const texts[] = {&one->webhook, &one->type,  &one->cluster,
                                      &one->record,  &one->error, &one->body};
        int64_t *const numbers[] = {
            &one->serial,         &one->time, &one->due, &one->attempts, &one->last_attempt_time,
            &one->response_status};
        read_row(&row, SLICE(texts), SLICE(numbers), arena);
    }
    return stmt_finish(&row, err);
}

bool deliveries_to_write(struct db *db, int64_t now, struct deliveries *found, struct arena *arena,
                         struct error *err)
{
    return select_deliveries(
        db, DELIVERIES("body") " WHERE body IS NULL AND due <= ?1 ORDER BY due LIMIT 100",
        ARGS(value_int(now)), found, arena, err);
}

bool deliveries_to_send(struct db *db, const char *webhook, int64_t now, struct deliveries *found,
                        struct arena *arena, struct error *err)
{
    return select_deliveries(
        db,
        DELIVERIES(
            "body") " WHERE webhook = ?1 AND due <= ?2 AND body IS NOT NULL ORDER BY due LIMIT 1",
        ARGS(value_text(webhook), value_int(now)), found, arena, err);
}

bool deliveries_latest(struct db *db, const char *webhook, struct deliveries *found,
                       struct arena *arena, struct error *err)
{
    return select_deliveries(
        db,
        DELIVERIES(
            "NULL") " WHERE webhook = ?1 AND body IS NOT NULL ORDER BY serial DESC LIMIT " LISTED,
        ARGS(value_text(webhook)), found, arena, err);
}

bool deliveries_insert(struct db *db, struct delivery *delivery, struct error *err)
{
    static const char sql[] =
        "INSERT INTO deliveries (serial, webhook, type, time, due, attempts, body)"
        " VALUES (?1, ?2, ?3, ?4, ?4, 0, ?5)";
    return db_next_serial(db, "deliveries", &delivery->serial, err) &&
           db_run(db, sql,
                  ARGS(KEY_OF(delivery), value_text(delivery->type), value_int(delivery->time),
                       value_text(delivery->body)),
                  err);
}

bool deliveries_store_body(struct db *db, const struct delivery *delivery, struct error *err)
{
    return delivery->body
               ? db_run(db, "UPDATE deliveries SET body = COALESCE(body, ?3)" THIS_ONE,
                        ARGS(KEY_OF(delivery), value_text(delivery->body)), err)
               : db_run(db, "DELETE FROM deliveries" THIS_ONE, ARGS(KEY_OF(delivery)), err);
}

bool deliveries_store_attempt(struct db *db, const struct delivery *delivery, struct error *err)
{
    static const char update[] =
        "UPDATE deliveries SET due = NULLIF(?3, 0), attempts = ?4, last_attempt_time = ?5,"
        " response_status = ?6, error = ?7, body = CASE WHEN ?3 = 0 THEN '' ELSE body END" THIS_ONE;
    static const char trim[] =
        "DELETE FROM deliveries WHERE webhook = ?1 AND " SQL_UNINDEXED "due IS NULL AND serial IN"
        " (SELECT serial FROM deliveries WHERE webhook = ?1 AND serial <= ?2 ORDER BY serial DESC"
        " LIMIT 1000 OFFSET " LISTED ")";
    return db_run(db, update,
                  ARGS(KEY_OF(delivery), value_int(delivery->due), value_int(delivery->attempts),
                       value_int(delivery->last_attempt_time), value_int(delivery->response_status),
                       value_text(delivery->error)),
                  err) &&
           db_run(db, trim, ARGS(value_text(delivery->webhook), value_int(delivery->serial)), err);
}
