/* Who makes a request, and what that allows. */
#pragma once

#include <stdbool.h>

enum right {
    RIGHT_USUAL,     /* of a route: to read for a GET, and else to ingest */
    RIGHT_ANY_TOKEN, /* every role has it */
    RIGHT_READ,
    RIGHT_INGEST,
    RIGHT_END_CLUSTERS,
    RIGHT_ADMIN,
};

enum role { ROLE_NONE, ROLE_READ, ROLE_INGEST, ROLE_WRITE, ROLE_ADMIN };

#define ROLE_NAMES "read, ingest, write or admin"

struct caller {
    enum role role;
    const char *name;
    const char *team;     /* NULL for every team */
    const char *token_id; /* NULL unless it has a stored token */
    bool is_anonymous;    /* the server has no tokens */
};

/* ROLE_NONE for any other name. */
enum role role_named(const char *name);
const char *role_name(enum role role);
bool role_has(enum role role, enum right right);
