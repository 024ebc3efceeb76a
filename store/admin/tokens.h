/* Tokens that were made at run time. Only a hash of each secret is stored. */
#pragma once

#include "store/db/db.h"

/* A time that is 0 has not come, or never does. */
struct stored_token {
    const char *id, *hash, *name, *role;
    const char *team; /* NULL for every team */
    const char *created_by;
    int64_t created_time, expires, last_used_time;
};

struct stored_tokens {
    struct stored_token *items; /* oldest first */
    size_t count;
};

/* Grows whenever one is made or revoked. 0 if there never was any. */
bool tokens_version(struct db *db, int64_t *version, struct error *err);

/* Those of the connection's team that have not been revoked. */
bool tokens_select(struct db *db, struct stored_tokens *tokens, struct arena *arena,
                   struct error *err);

bool tokens_insert(struct db *db, const struct stored_token *token, struct error *err);
bool tokens_revoke(struct db *db, const char *id, int64_t now, struct error *err);
bool tokens_note_use(struct db *db, const char *id, int64_t time, struct error *err);
