#include "api/http/caller.h"

#include "store/base/macros.h"
#include "store/base/text.h"

static const struct {
    const char *name;
    unsigned rights;
} roles[] = {
    [ROLE_NONE] = {""},
    [ROLE_READ] = {"read", 1U << RIGHT_READ},
    [ROLE_INGEST] = {"ingest", 1U << RIGHT_INGEST},
    [ROLE_WRITE] = {"write", 1U << RIGHT_READ | 1U << RIGHT_INGEST | 1U << RIGHT_END_CLUSTERS},
    [ROLE_ADMIN] = {"admin", ~0U},
};

enum role role_named(const char *name)
{
    for (enum role role = ROLE_READ; role < COUNT(roles); role++)
        if (text_equal(roles[role].name, name))
            return role;
    return ROLE_NONE;
}

const char *role_name(enum role role)
{
    return roles[role].name;
}

bool role_has(enum role role, enum right right)
{
    return right == RIGHT_ANY_TOKEN ? role != ROLE_NONE : roles[role].rights >> right & 1;
}
