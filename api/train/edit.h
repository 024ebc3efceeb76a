/* Turns what a trainer says about a run into reports, inside the writer's transaction. */
#pragma once

#include "api/train/body.h"
#include "store/query/query.h"
#include "store/write/txn.h"

struct edit {
    struct txn *txn;
    struct db *db; /* from txn_reader() */
    struct arena *arena;
    struct train_body *body;
    bool is_patch; /* it may correct an end, whereas a record that is sent again only repeats it */
};

/* Each refuses before it reports anything. A record that does not exist yet is NULL, and the body's
 * report must have its cluster and id. */
bool edit_run(struct edit *edit, const struct record *run, struct error *err);
bool edit_attempt(struct edit *edit, const struct record *run, const struct record *attempt,
                  struct error *err);
bool edit_heartbeat(struct edit *edit, const struct record *run, struct error *err);
