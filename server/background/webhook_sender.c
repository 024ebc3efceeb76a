#include "server/background/webhook_sender.h"

#include <inttypes.h>

#include "api/webhooks/target.h"
#include "server/client/client.h"
#include "store/admin/webhooks.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

#define FIRST_RETRY SECOND
#define LONGEST_RETRY (10 * MINUTE)
#define GIVEN_UP_AFTER (3 * DAY)

enum { TIMEOUT_S = 15, MOST_DOUBLINGS = 20 };

/* The path is left out of what the client's errors say, since Slack's is a secret. */
static bool post(const struct webhook_sender *sender, const struct webhook *webhook,
                 struct delivery *delivery, struct arena *arena, struct error *err)
{
    SCOPED(client) client = {0};
    SCOPED(client_reply) reply = {0};
    if (!webhook_url_check(webhook->url, &sender->api->webhook_hosts, err))
        return false;
    const char *host = strstr(webhook->url, "://") + strlen("://");
    const char *path = host + strcspn(host, "/?"), *id = delivery_id(delivery, arena);
    const char *time = arena_printf(arena, "%" PRId64, time_now() / SECOND);
    const struct pair headers[] = {
        {"webhook-id", id},
        {"webhook-timestamp", time},
        {"webhook-signature", webhook_sign(webhook->secret, id, time, delivery->body, arena)},
    };
    const struct client_request request = {path,
                                           .content_type = TYPE_APPLICATION_JSON,
                                           delivery->body,
                                           strlen(delivery->body),
                                           .headers = SLICE(headers),
                                           .drops_reply = true};
    if (!client_open(&client, arena_copy(arena, webhook->url, (size_t)(path - webhook->url)), err))
        return false;
    client.give_up = sender->stop;
    client.timeout_s = TIMEOUT_S;
    const bool ok = client_send(&client, &request, &reply, err);
    delivery->response_status = reply.status;
    return ok;
}

static void plan_retry(struct delivery *delivery, const char *why)
{
    const int64_t now = delivery->last_attempt_time;
    const int64_t wait = FIRST_RETRY << MIN(delivery->attempts - 1, MOST_DOUBLINGS);
    delivery->error = why;
    delivery->due = now - delivery->time < GIVEN_UP_AFTER ? now + MIN(wait, LONGEST_RETRY) : 0;
    if (!delivery->due || delivery->attempts == 1)
        log_warning("webhook %s: %s; %s", delivery->webhook, why,
                    delivery->due ? "trying again" : "giving up");
}

static bool store_attempt(void *delivery, struct txn *txn, struct error *err)
{
    struct db *db;
    return txn_reader(txn, &db, err) && deliveries_store_attempt(db, delivery, err);
}

static bool send_next(struct webhook_sender *sender, bool *has_more, struct error *err)
{
    struct store *store = sender->api->store;
    SCOPED(snapshot) snapshot = {0};
    SCOPED(arena) arena = {0};
    struct webhooks webhook;
    struct deliveries due;
    struct error why;
    if (!snapshot_take(&snapshot, store, err) ||
        !webhooks_select(snapshot.db, sender->webhook, &webhook, &arena, err) ||
        !deliveries_to_send(snapshot.db, sender->webhook, store_now(store), &due, &arena, err))
        return false;
    snapshot_release(&snapshot);
    *has_more = webhook.count && due.count;
    if (!*has_more)
        return true;
    struct delivery *delivery = due.items;
    const bool is_delivered = post(sender, webhook.items, delivery, &arena, &why);
    if (!is_delivered && *sender->stop)
        return false;
    delivery->attempts++;
    delivery->last_attempt_time = store_now(store);
    delivery->due = 0;
    delivery->error = NULL;
    if (!is_delivered)
        plan_retry(delivery, why.message);
    return store_write(store, store_attempt, delivery, err) && is_delivered;
}

static void *run(void *context)
{
    struct webhook_sender *sender = context;
    struct error ignored; /* the outbox or the writer tells of it */
    bool ok = true;
    for (bool has_more = true; ok && has_more && !*sender->stop;)
        ok = send_next(sender, &has_more, &ignored);
    /* A receiver that fails gets one request at a time, however many deliveries wait. */
    sender->rests_until = ok ? 0 : time_monotonic() + FIRST_RETRY / 2;
    sender->is_done = true;
    return NULL;
}

void webhook_sender_join(struct webhook_sender *sender)
{
    if (sender->is_started)
        pthread_join(sender->thread, NULL);
    sender->is_started = false;
    sender->is_done = false;
}

void webhook_sender_wake(struct webhook_sender *sender)
{
    if (sender->is_done)
        webhook_sender_join(sender);
    if (!sender->is_started && time_monotonic() >= sender->rests_until)
        sender->is_started = pthread_create(&sender->thread, NULL, run, sender) == 0;
}
