#include "server/background/webhooks.h"

#include "api/webhooks/message.h"
#include "server/background/webhook_sender.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/diagnosis/awaiting.h"

static bool store_bodies(void *context, struct txn *txn, struct error *err)
{
    const struct deliveries *written = context;
    struct db *db;
    bool ok = txn_reader(txn, &db, err);
    for (size_t i = 0; ok && i < written->count; i++)
        ok = deliveries_store_body(db, &written->items[i], err);
    return ok;
}

/* On a snapshot of its own, which waits for the diagnoses that are under way. */
static bool write_bodies(const struct api *api, struct deliveries *unwritten, struct arena *arena,
                         struct error *err)
{
    SCOPED(snapshot) snapshot = {0};
    struct webhooks all;
    if (!snapshot_take_diagnosed(&snapshot, api->store, api->diagnoser, err) ||
        !webhooks_select(snapshot.db, NULL, &all, arena, err))
        return false;
    for (struct delivery *one = unwritten->items; one < unwritten->items + unwritten->count; one++)
        for (size_t i = 0; i < all.count; i++)
            if (text_equal(all.items[i].id, one->webhook) &&
                !message_write(api, snapshot.db, &all.items[i], one, arena, err))
                return false;
    snapshot_release(&snapshot);
    return store_write(api->store, store_bodies, unwritten, err);
}

static void wake_sender(struct dispatcher *dispatcher, const char *webhook)
{
    struct map_entry *entry =
        map_entry(&dispatcher->senders, &dispatcher->arena, webhook, strlen(webhook));
    if (!entry->value) {
        struct webhook_sender *added = entry->value =
            ARENA_NEW(&dispatcher->arena, struct webhook_sender, 1);
        *added = (struct webhook_sender){dispatcher->api, entry->key, &dispatcher->thread.stop};
    }
    webhook_sender_wake(entry->value);
}

static bool take_round(struct dispatcher *dispatcher, bool *has_more, struct error *err)
{
    const struct api *api = dispatcher->api;
    const int64_t now = store_now(api->store);
    SCOPED(snapshot) snapshot = {0};
    SCOPED(arena) arena = {0};
    struct deliveries due = {0};
    struct webhooks all;
    if (!snapshot_take(&snapshot, api->store, err) ||
        !webhooks_select(snapshot.db, NULL, &all, &arena, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        if (!deliveries_to_send(snapshot.db, all.items[i].id, now, &due, &arena, err))
            return false;
        if (due.count)
            wake_sender(dispatcher, all.items[i].id);
    }
    if (all.count && !deliveries_to_write(snapshot.db, now, &due, &arena, err))
        return false;
    snapshot_release(&snapshot);
    *has_more = due.count;
    return !due.count || write_bodies(api, &due, &arena, err);
}

static void dispatch(struct periodic *thread)
{
    struct error err;
    for (bool has_more = true; has_more && !thread->stop;) {
        if (!take_round((struct dispatcher *)thread, &has_more, &err)) {
            log_debug("cannot work on webhooks: %s",
                      err.message); /* the writer tells of its faults */
            return;
        }
    }
}

bool dispatcher_start(struct dispatcher *dispatcher, const struct api *api, struct error *err)
{
    *dispatcher = (struct dispatcher){{"webhooks", 250 * MILLISECOND, dispatch}, api};
    return periodic_start(&dispatcher->thread, api->store, err);
}

void dispatcher_stop(struct dispatcher *dispatcher)
{
    periodic_stop(&dispatcher->thread);
    for (const struct map_entry *entry = dispatcher->senders.first; entry; entry = entry->next)
        webhook_sender_join(entry->value);
    arena_release(&dispatcher->arena);
}
