/* Making, listing and revoking tokens. */
#include <time.h>

#include "api/handlers/handlers.h"
#include "api/query/small_body.h"
#include "store/base/crypto.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

enum { ID_BYTES = 6, SECRET_BYTES = 32, MAX_NAME = 200, MAX_TOKENS = 10000 };

struct new_token {
    struct stored_token stored;
    const char *secret;
};

static void write_token(struct jw *out, const struct stored_token *token)
{
    jw_string(jw_key(out, "id"), token->id);
    jw_string(jw_key(out, "name"), token->name);
    jw_string(jw_key(out, "role"), token->role);
    jw_string(jw_key(out, "team"), token->team);
    jw_string(jw_key(out, "created_by"), token->created_by);
    jw_time(jw_key(out, "created_time"), token->created_time);
    jw_time_or_null(jw_key(out, "expires"), token->expires);
    jw_time_or_null(jw_key(out, "last_used_time"), token->last_used_time);
}

bool get_caller(struct call *call, struct error *err)
{
    const struct caller *caller = &call->caller;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_string(jw_key(&out, "name"), caller->is_anonymous ? NULL : caller->name);
    jw_string(jw_key(&out, "role"), role_name(caller->role));
    jw_string(jw_key(&out, "team"), caller->team);
    jw_string(jw_key(&out, "token_id"), caller->token_id);
    jw_end_object(&out);
    return true;
}

bool list_tokens(struct call *call, struct error *err)
{
    struct keyring *keyring = call->api->access.keyring;
    struct stored_tokens tokens;
    if (!tokens_select(call->db, &tokens, &call->arena, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_begin_array(jw_key(&out, "items"));
    for (struct stored_token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        const int64_t seen = keyring ? keyring_last_use(keyring, token->id) : 0;
        token->last_used_time = MAX(token->last_used_time, seen);
        jw_begin_object(&out);
        write_token(&out, token);
        jw_end_object(&out);
    }
    jw_end_array(&out);
    jw_null(jw_key(&out, "next"));
    jw_end_object(&out);
    return true;
}

static bool parse_expiry(const json_t *given, int64_t now, int64_t *expires, struct error *err)
{
    const char *text = json_is_string(given) ? json_string_value(given) : "";
    if (!given)
        return true;
    if (duration_parse(text, expires))
        *expires += now;
    else if (!time_parse(text, expires))
        return error_invalid(err, "expires: expected a time (2027-01-31T09:30:00Z), a date, or a "
                                  "duration from now (90d)");
    return *expires > now || error_invalid(err, "expires: that is not in the future");
}

bool parse_token(struct call *call, struct error *err)
{
    struct arena *arena = &call->arena;
    struct new_token *made = call->parsed = ARENA_NEW(arena, struct new_token, 1);
    struct stored_token *token = &made->stored;
    char *hash = arena_alloc(arena, SHA256_HEX_SIZE);
    made->secret = arena_printf(arena, "rl_%s", random_hex(SECRET_BYTES, arena));
    sha256_hex(hash, made->secret, strlen(made->secret));
    *token = (struct stored_token){random_hex(ID_BYTES, arena), hash,
                                   .created_by = call_caller_name(call),
                                   .created_time = store_now(call->api->store)};
    json_auto_t *body = body_parse(call, "name, role, team, expires", err);
    if (!body || !body_text(body, "name", MAX_NAME, &token->name, arena, err) ||
        !body_team(call, body, &token->team, err) ||
        !parse_expiry(json_member(body, "expires"), token->created_time, &token->expires, err))
        return false;
    token->role = role_name(role_named(json_member_text(body, "role")));
    if (!token->name)
        return error_invalid(err, "name: missing; say whose it is, or what it is for");
    return *token->role || error_invalid(err, "role: expected " ROLE_NAMES);
}

static bool select_for_write(struct call *call, struct txn *txn, struct db **db,
                             struct stored_tokens *tokens, struct error *err)
{
    return txn_reader(txn, db, err) && tokens_select(*db, tokens, &call->arena, err);
}

static void answer_with(struct call *call, const char *deed, const struct stored_token *token,
                        const char *secret)
{
    struct jw out = call_json(call);
    jw_begin_object(&out);
    write_token(&out, token);
    if (secret)
        jw_string(jw_key(&out, "token"), secret);
    jw_end_object(&out);
    call->deed = arena_printf(&call->arena, "%s token %s (%s), with the role %s in %s%s", deed,
                              token->id, token->name, token->role,
                              token->team ? "team " : "every team", token->team ? token->team : "");
}

bool create_token(struct call *call, struct txn *txn, struct error *err)
{
    const struct new_token *made = call->parsed;
    struct stored_tokens tokens;
    struct db *db;
    if (!select_for_write(call, txn, &db, &tokens, err))
        return false;
    if (tokens.count >= MAX_TOKENS)
        return error_set(err, ERROR_CONFLICT, "there are %d tokens already, which is the limit",
                         MAX_TOKENS);
    call->response.status = 201;
    call_add_header(call, "Cache-Control", "no-store");
    answer_with(call, "made", &made->stored, made->secret);
    return tokens_insert(db, &made->stored, err);
}

bool revoke_token(struct call *call, struct txn *txn, struct error *err)
{
    struct stored_tokens tokens;
    struct db *db;
    if (!select_for_write(call, txn, &db, &tokens, err))
        return false;
    for (size_t i = 0; i < tokens.count; i++) {
        if (text_equal(tokens.items[i].id, call->id)) {
            answer_with(call, "revoked", &tokens.items[i], NULL);
            return tokens_revoke(db, call->id, txn_now(txn), err);
        }
    }
    return error_set(err, ERROR_NOT_FOUND, "no token with the id '%.20s'", call->id);
}

/* By the time of the reply, the change holds here and on the other servers. */
bool spread_tokens(struct call *call, struct error *err)
{
    const struct api *api = call->api;
    if (!api->access.keyring)
        return true;
    if (!keyring_refresh(api->access.keyring, api->store, err))
        return false;
    if (store_is_shared(api->store))
        nanosleep(&(struct timespec){0, 2 * KEYRING_LAG}, NULL);
    return true;
}
