/* What a route is. The tables of them are api/routes.c and api/ray/routes.c. */
#pragma once

#include "api/http/caller.h"
#include "store/base/error.h"

/* Where a handler may run. Writes have threads of their own, so parsing never starves queries. */
enum lane { LANE_INSTANT, LANE_READ, LANE_WRITE };

struct call;
struct kind;
struct txn;

struct route {
    const char *method;
    const char *pattern; /* may have one segment "{id}", or end in "{path}" */
    enum lane lane;

    /* Reads the request. Unless there is a `write`, it answers too. */
    bool (*handler)(struct call *call, struct error *err);

    /* Runs in the writer's transaction. Unless there is an `answer`, it answers too, briefly. The
     * reply goes out once the write is durable. */
    bool (*write)(struct call *call, struct txn *txn, struct error *err);

    /* Runs on a reader's thread once the write is durable, and sees it in the call's snapshot. */
    bool (*answer)(struct call *call, struct error *err);

    const struct kind *kind;
    const char *parameters; /* those it takes, as "a, b"; NULL for none */
    bool takes_filters;     /* on its kind's fields, too */
    bool takes_anything;    /* as Ray's routes do */
    enum right needs;
    bool is_open;  /* needs no token */
    bool is_probe; /* is also served outside the base path, and beyond the cap on connections */
    bool asks_for_password;  /* its 401 makes a browser prompt for the token */
    bool may_wait;           /* for a change, so it can hold a connection for long */
    const char *may_wait_if; /* the same, if it has this parameter */
    bool counts_failures;    /* though it is not the route of a kind that has them */
    bool is_idempotent;      /* a resend may be answered for the request that it repeats */
};

/* Whether a path fits a route's pattern. One slash at its end is let pass. `id` is the part that
 * stands for the braces, still encoded. */
bool path_matches(const char *pattern, const char *path, const char **id, size_t *id_size);

/* Whether the route names this parameter, as opposed to taking it as a filter. */
bool route_takes(const struct route *route, const char *name);
