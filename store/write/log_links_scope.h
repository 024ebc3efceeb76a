/* Which logs a transaction's changes can give other links. For the store's own use. */
#pragma once

#include "store/write/lookups.h"
#include "store/write/workset.h"

/* How a record finds the logs that it has a claim on. */
enum log_route {
    LOGS_BY_PROCESS,
    LOGS_BY_PID,
    LOGS_BY_ACTOR,
    LOGS_BY_RANK,
    LOGS_BY_RUN,
    LOGS_BY_SUBMISSION,
    LOG_ROUTE_COUNT,
};

/* It borrows nothing, so the workset may be cleared while this is worked off. */
struct link_scope {
    struct arena arena;
    struct {
        struct lookup_key *items;
        size_t count;
    } keys[LOG_ROUTE_COUNT];
    struct map logs; /* of struct record_name */
};

void link_scope_note_change(struct link_scope *scope, const struct entry *entry,
                            const struct record *before);

/* Adds the logs that the keys lead to. Call once every entry is saved. */
bool link_scope_find_logs(struct link_scope *scope, struct workset *set, struct error *err);

/* Leaves it empty. */
void link_scope_release(struct link_scope *scope);
