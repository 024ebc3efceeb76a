#include "api/http/keyring.h"

#include "store/base/crypto.h"

struct held_token {
    struct stored_token stored;
    int64_t last_use;
};

static struct held_token *find(const struct map *tokens, const char *key)
{
    const struct map_entry *entry = map_find(tokens, key, strlen(key));
    return entry ? entry->value : NULL;
}

/* It takes over the arena, which has the tokens. */
static void replace(struct keyring *keyring, struct stored_tokens tokens, struct arena *arena)
{
    struct map by_hash = {0}, by_id = {0};
    for (const struct stored_token *token = tokens.items; token < tokens.items + tokens.count;
         token++) {
        const struct held_token *before = find(&keyring->by_id, token->id);
        struct held_token *held = ARENA_NEW(arena, struct held_token, 1);
        *held = (struct held_token){*token, before ? before->last_use : 0};
        map_entry(&by_hash, arena, token->hash, strlen(token->hash))->value = held;
        map_entry(&by_id, arena, token->id, strlen(token->id))->value = held;
    }
    arena_release(&keyring->arena);
    keyring->by_hash = by_hash;
    keyring->by_id = by_id;
    keyring->arena = *arena;
    *arena = (struct arena){0};
}

bool keyring_refresh(struct keyring *keyring, struct store *store, struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    SCOPED(arena) arena = {0};
    struct stored_tokens tokens;
    int64_t version;
    if (!snapshot_take(&snapshot, store, err) || !tokens_version(snapshot.db, &version, err))
        return false;
    if (version <= keyring->version)
        return true;
    if (!tokens_select(snapshot.db, &tokens, &arena, err))
        return false;
    pthread_mutex_lock(&keyring->mutex);
    /* Another thread may have read newer ones meanwhile. */
    if (version > keyring->version) {
        replace(keyring, tokens, &arena);
        keyring->version = version;
    }
    pthread_mutex_unlock(&keyring->mutex);
    return true;
}

static bool check_expiry(const struct held_token *token, int64_t now, struct error *err)
{
    return !token->stored.expires || now < token->stored.expires ||
           error_set(err, ERROR_UNAUTHORIZED, "the token has expired");
}

bool keyring_identify(struct keyring *keyring, const char *secret, size_t size, int64_t now,
                      struct caller *caller, struct arena *arena, struct error *err)
{
    char hash[SHA256_HEX_SIZE];
    sha256_hex(hash, secret, size);
    pthread_mutex_lock(&keyring->mutex);
    struct held_token *token = find(&keyring->by_hash, hash);
    const bool ok = !token || check_expiry(token, now, err);
    if (token && ok) {
        const struct stored_token *stored = &token->stored;
        token->last_use = now;
        *caller = (struct caller){role_named(stored->role), arena_string(arena, stored->name),
                                  value_copy(arena, value_text(stored->team)).text,
                                  arena_string(arena, stored->id)};
    }
    pthread_mutex_unlock(&keyring->mutex);
    return ok;
}

bool keyring_check(struct keyring *keyring, const struct caller *caller, int64_t now,
                   struct error *err)
{
    if (!caller->token_id)
        return true;
    pthread_mutex_lock(&keyring->mutex);
    const struct held_token *token = find(&keyring->by_id, caller->token_id);
    const bool ok = token ? check_expiry(token, now, err)
                          : error_set(err, ERROR_UNAUTHORIZED, "the token has been revoked");
    pthread_mutex_unlock(&keyring->mutex);
    return ok;
}

int64_t keyring_last_use(struct keyring *keyring, const char *id)
{
    pthread_mutex_lock(&keyring->mutex);
    const struct held_token *token = find(&keyring->by_id, id);
    const int64_t time = token ? token->last_use : 0;
    pthread_mutex_unlock(&keyring->mutex);
    return time;
}

static bool store_uses(void *context, struct txn *txn, struct error *err)
{
    const struct stored_tokens *used = context;
    struct db *db;
    bool ok = txn_reader(txn, &db, err);
    for (size_t i = 0; ok && i < used->count; i++)
        ok = tokens_note_use(db, used->items[i].id, used->items[i].last_used_time, err);
    return ok;
}

bool keyring_store_uses(struct keyring *keyring, struct store *store, struct error *err)
{
    SCOPED(arena) arena = {0};
    struct stored_tokens used = {0};
    pthread_mutex_lock(&keyring->mutex);
    for (const struct map_entry *entry = keyring->by_id.first; entry; entry = entry->next) {
        struct held_token *token = entry->value;
        if (token->last_use > token->stored.last_used_time)
            ARENA_PUSH(&arena, used.items, used.count) = (struct stored_token){
                arena_string(&arena, token->stored.id), .last_used_time = token->last_use};
        token->stored.last_used_time = MAX(token->stored.last_used_time, token->last_use);
    }
    pthread_mutex_unlock(&keyring->mutex);
    return !used.count || store_write(store, store_uses, &used, err);
}

void keyring_release(struct keyring *keyring)
{
    arena_release(&keyring->arena);
}
