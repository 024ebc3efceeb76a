/* The stored tokens, in memory, so that a request is judged before its body is read and without the
 * database. Any thread may use it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "api/http/caller.h"
#include "store/admin/tokens.h"
#include "store/base/map.h"
#include "store/store.h"

/* Another server's change of tokens is seen within this time. */
#define KEYRING_LAG (100 * MILLISECOND)

struct keyring {
    pthread_mutex_t mutex;
    atomic_llong version;   /* of the stored tokens */
    bool has_stored_tokens; /* is known before they are read */
    struct map by_hash, by_id;
    struct arena arena;
    int64_t uses_stored; /* when that was last done, by the monotonic clock */
};

#define KEYRING_EMPTY             \
    {                             \
        PTHREAD_MUTEX_INITIALIZER \
    }

/* Reads them again if they have changed. */
bool keyring_refresh(struct keyring *keyring, struct store *store, struct error *err);

/* Whether there has ever been one. NULL has had none. */
static inline bool keyring_is_in_use(const struct keyring *keyring)
{
    return keyring && (keyring->has_stored_tokens || keyring->version);
}

/* Finds whose the secret is, and notes its use. One that has expired is ERROR_UNAUTHORIZED, and any
 * other leaves the caller as it was. */
bool keyring_identify(struct keyring *keyring, const char *secret, size_t size, int64_t now,
                      struct caller *caller, struct arena *arena, struct error *err);

/* ERROR_UNAUTHORIZED once the caller's token has been revoked, or has expired. */
bool keyring_check(struct keyring *keyring, const struct caller *caller, int64_t now,
                   struct error *err);

/* When this server last saw it used; 0 if never. */
int64_t keyring_last_use(struct keyring *keyring, const char *id);
bool keyring_store_uses(struct keyring *keyring, struct store *store, struct error *err);

void keyring_release(struct keyring *keyring);
