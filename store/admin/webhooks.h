/* Webhooks, and their outbox. A delivery is queued without a body, is then given one or dropped,
 * and is sent until it is taken or too old. */
#pragma once

#include "store/db/db.h"

struct webhook {
    const char *id, *url;
    const char *events; /* with a comma on either side of each */
    const char *filter; /* a query string, or NULL */
    const char *secret, *format, *dashboard_url;
    const char *team; /* NULL for every team */
    const char *created_by;
    int64_t created_time;
};

struct webhooks {
    struct webhook *items; /* oldest first */
    size_t count;
};

/* Those of the connection's team. `id` may be NULL, for all. */
bool webhooks_select(struct db *db, const char *id, struct webhooks *webhooks, struct arena *arena,
                     struct error *err);
bool webhooks_insert(struct db *db, const struct webhook *webhook, struct error *err);
bool webhooks_delete(struct db *db, const char *id, struct error *err);

/* What it does not have is NULL or 0. */
struct delivery {
    const char *webhook, *type, *cluster, *record;
    const char *error; /* of the last attempt */
    const char *body;
    int64_t serial;
    int64_t time; /* of the change */
    int64_t due;  /* 0 once it is delivered, or given up */
    int64_t attempts, last_attempt_time, response_status;
};

struct deliveries {
    struct delivery *items;
    size_t count;
};

/* The same for every attempt. */
const char *delivery_id(const struct delivery *delivery, struct arena *arena);

/* Some of those that are due and have no body. */
bool deliveries_to_write(struct db *db, int64_t now, struct deliveries *found, struct arena *arena,
                         struct error *err);

/* The first of the webhook's that are due and have one, if any. */
bool deliveries_to_send(struct db *db, const char *webhook, int64_t now, struct deliveries *found,
                        struct arena *arena, struct error *err);

/* The webhook's newest few, without their bodies. */
bool deliveries_latest(struct db *db, const char *webhook, struct deliveries *found,
                       struct arena *arena, struct error *err);

/* Gives it its serial. It has a body already. */
bool deliveries_insert(struct db *db, struct delivery *delivery, struct error *err);

/* Stores its body; or drops it, if it has none. */
bool deliveries_store_body(struct db *db, const struct delivery *delivery, struct error *err);

/* Stores what came of an attempt, and forgets the webhook's oldest that are done. */
bool deliveries_store_attempt(struct db *db, const struct delivery *delivery, struct error *err);
