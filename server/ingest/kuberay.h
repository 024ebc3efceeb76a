/* What a path means in an archive of KubeRay's history server. No I/O.
 *
 *   cluster-history/KIND/NAMESPACE/[OWNER/]CLUSTER/SESSION/fetched_endpoints/restful__*
 *                                                         /NODE/node_events/FILE
 *                                                         /NODE/job_events/JOB/FILE
 *                                                         /NODE/logs/...               */
#pragma once

#include <stdbool.h>

#include "store/base/arena.h"

enum archive_role { ARCHIVE_NONE, ARCHIVE_EVENTS, ARCHIVE_FETCHED, ARCHIVE_LOG };

struct archive_place {
    enum archive_role role;
    const char *session;
    const char *cluster_name; /* NULL if the path does not tell */
    const char *node_id;      /* of an ARCHIVE_LOG */
};

/* A cluster's folder may have been copied out of its archive. It then counts only if it is among
 * the last `depth` folders of the path, which are those that the user pointed to. */
struct archive_place kuberay_place(const char *path, size_t depth, struct arena *arena);
