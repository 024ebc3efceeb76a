/* The ids of clusters that are kept for one team. Pure. */
#pragma once

#include <stdbool.h>

#include "store/base/arena.h"

#define DEFAULT_CLUSTER "default"

enum { MAX_TEAM_SIZE = 100 };

/* For a team, the default cluster is one of its own. `team` may be NULL. */
const char *cluster_meant(const char *given, const char *team, struct arena *arena);

/* Holds what the team sent that names no cluster, which nobody but it may see either. */
const char *cluster_of_strays(const char *team, struct arena *arena);

/* False for the ids that those two give to others. */
bool cluster_may_be_claimed(const char *id, const char *team);
