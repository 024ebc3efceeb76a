#include "server/background/tokens.h"

#include "store/base/log.h"
#include "store/base/timestamp.h"

#define USES_STORED_EVERY (10 * SECOND)

static void keep_up(struct periodic *thread)
{
    struct keyring *keyring = (struct keyring *)thread->context;
    struct error err;
    if (store_is_shared(thread->store) && !keyring_refresh(keyring, thread->store, &err))
        log_debug("cannot read the tokens: %s", err.message); /* the writer tells of an outage */
    if (time_monotonic() - keyring->uses_stored < USES_STORED_EVERY)
        return;
    keyring->uses_stored = time_monotonic();
    if (!keyring_store_uses(keyring, thread->store, &err))
        log_debug("cannot store when tokens were used: %s", err.message);
}

bool token_upkeep_start(struct periodic *thread, struct keyring *keyring, struct store *store,
                        struct error *err)
{
    *thread = (struct periodic){"tokens", store_is_shared(store) ? KEYRING_LAG : USES_STORED_EVERY,
                                keep_up, keyring, .is_on_every_server = true};
    return periodic_start(thread, store, err);
}
