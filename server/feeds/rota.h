/* Which folders a follower looks at in one scan, so that a scan costs the same however many of them
 * are finished. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/arena.h"
#include "store/base/timestamp.h"

/* Each scan takes the folders that changed last, those that were seen to change within
 * ROTA_BUSY_FOR, and a few of the others, in turn. */
enum { ROTA_NEWEST = 8, ROTA_IN_TURN = 16 };
#define ROTA_BUSY_FOR (10 * MINUTE)

/* Starts as zeros, but for its folder. */
struct rota_place {
    void *folder;
    int64_t changed;    /* by the file system's clock; 0 until it is first looked at */
    int64_t busy_until; /* by the caller's */
    bool is_lively;     /* so it is due in every scan */
    bool is_due;
    bool is_member;
    bool has_left; /* set by the caller */
};

/* All zeroes is an empty rota. */
struct rota {
    struct rota_place **places;
    size_t count, next;
};

/* It is due at once. Adding a member does nothing. */
void rota_add(struct rota *rota, struct rota_place *place, struct arena *arena);

/* Drops the places that have left, and marks the others for the next scan. */
void rota_plan(struct rota *rota, int64_t now);

/* Keeps it lively for ROTA_BUSY_FOR. */
void rota_note_change(struct rota_place *place, int64_t now);

/* `changed` is the time of the latest change that a look at the folder found. */
void rota_note_look(struct rota_place *place, int64_t changed, int64_t now);
