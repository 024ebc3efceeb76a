#include "store/admin/tokens.h"

#define COLUMNS "id, hash, name, role, team, created_by, created_time, expires"

bool tokens_version(struct db *db, int64_t *version, struct error *err)
{
    *version = 0;
    return db_get_int(db, "SELECT max(serial) FROM tokens", NO_ARGS, version, err);
}

bool tokens_select(struct db *db, struct stored_tokens *tokens, struct arena *arena,
                   struct error *err)
{
    static const char sql[] = "SELECT " COLUMNS ", last_used_time FROM tokens"
                              " WHERE revoked_time IS NULL AND ?1 IN ('', team) ORDER BY serial";
    SCOPED(stmt) row = stmt_start(db, sql, ARGS(db_team_or_empty(db)));
    *tokens = (struct stored_tokens){0};
    while (stmt_next(&row)) {
        struct stored_token token = {.created_time = stmt_value(&row, 6).integer,
                                     .expires = stmt_value(&row, 7).integer,
                                     .last_used_time = stmt_value(&row, 8).integer};
        const char **const texts[] = {&token.id,   &token.hash, &token.name,
                                      &token.role, &token.team, &token.created_by};
        for (int i = 0; i < (int)COUNT(texts); i++)
            *texts[i] = value_copy(arena, stmt_value(&row, i)).text;
        ARENA_PUSH(arena, tokens->items, tokens->count) = token;
    }
    return stmt_finish(&row, err);
}

bool tokens_insert(struct db *db, const struct stored_token *token, struct error *err)
{
    int64_t serial;
    return db_next_serial(db, "tokens", &serial, err) &&
           db_run(db,
                  "INSERT INTO tokens (" COLUMNS
                  ", serial) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                  ARGS(value_text(token->id), value_text(token->hash), value_text(token->name),
                       value_text(token->role), value_text(token->team),
                       value_text(token->created_by), value_int(token->created_time),
                       value_int(token->expires), value_int(serial)),
                  err);
}

/* The row stays, so that a server which has had tokens never falls open. */
bool tokens_revoke(struct db *db, const char *id, int64_t now, struct error *err)
{
    int64_t serial;
    return db_next_serial(db, "tokens", &serial, err) &&
           db_run(db, "UPDATE tokens SET serial = ?2, revoked_time = ?3 WHERE id = ?1",
                  ARGS(value_text(id), value_int(serial), value_int(now)), err);
}

bool tokens_note_use(struct db *db, const char *id, int64_t time, struct error *err)
{
    return db_run(db,
                  "UPDATE tokens SET last_used_time = ?2"
                  " WHERE id = ?1 AND COALESCE(last_used_time, 0) < ?2",
                  ARGS(value_text(id), value_int(time)), err);
}
