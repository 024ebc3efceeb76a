#include "store/model/teams.h"

#include "store/base/text.h"

#define OWN_DEFAULT DEFAULT_CLUSTER "@"
#define OWN_STRAYS "no-cluster@"

const char *cluster_meant(const char *given, const char *team, struct arena *arena)
{
    return team && text_equal(given, DEFAULT_CLUSTER) ? arena_printf(arena, OWN_DEFAULT "%s", team)
                                                      : given;
}

const char *cluster_of_strays(const char *team, struct arena *arena)
{
    return arena_printf(arena, OWN_STRAYS "%s", team);
}

bool cluster_may_be_claimed(const char *id, const char *team)
{
    const bool is_reserved = text_starts_with(id, OWN_DEFAULT) || text_starts_with(id, OWN_STRAYS);
    return is_reserved ? text_equal(strchr(id, '@') + 1, team) : !text_equal(id, DEFAULT_CLUSTER);
}
