/* Who may do what: tokens, and the checks that keep foreign web pages out. */
#pragma once

#include "api/http/http.h"
#include "api/http/keyring.h"

struct names {
    const char **items;
    size_t count;
};

/* All zeroes asks for no token, and lets no foreign page in. */
struct access {
    const char *read_token, *write_token; /* with either, every request needs a token */
    struct names origins;                 /* of pages that may call us, or "*" */
    struct names hosts;                   /* globs of further names that we go by */
    struct keyring *keyring;              /* may be NULL */
};

static inline bool access_has_tokens(const struct access *access)
{
    return access->read_token || access->write_token || keyring_is_in_use(access->keyring);
}

/* Refuses settings that are unsafe, or could never match. */
bool access_validate(const struct access *access, struct error *err);

/* Finds out who is asking. Fails with ERROR_UNAUTHORIZED or ERROR_FORBIDDEN, and no message repeats
 * a token. */
bool access_check(const struct access *access, const struct request *request, enum right needed,
                  struct caller *caller, struct arena *arena, struct error *err);

/* Whether a page from this origin may read our replies. If not, ERROR_FORBIDDEN. */
bool access_shares_with(const struct access *access, const char *origin, struct error *err);
