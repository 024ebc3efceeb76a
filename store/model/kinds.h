/* Every kind. Each is described in kinds/: its fields in a header, and the rest beside that. */
#pragma once

#include "store/model/kinds/actors.h"
#include "store/model/kinds/attempts.h"
#include "store/model/kinds/bookmarks.h"
#include "store/model/kinds/checkpoints.h"
#include "store/model/kinds/clusters.h"
#include "store/model/kinds/datasets.h"
#include "store/model/kinds/drivers.h"
#include "store/model/kinds/feeds.h"
#include "store/model/kinds/jobs.h"
#include "store/model/kinds/logs.h"
#include "store/model/kinds/nodes.h"
#include "store/model/kinds/objects.h"
#include "store/model/kinds/operators.h"
#include "store/model/kinds/placement_groups.h"
#include "store/model/kinds/processes.h"
#include "store/model/kinds/profiles.h"
#include "store/model/kinds/reporters.h"
#include "store/model/kinds/runs.h"
#include "store/model/kinds/series.h"
#include "store/model/kinds/tasks.h"
#include "store/model/kinds/trials.h"
#include "store/model/kinds/unparsed.h"
#include "store/model/kinds/workers.h"

/* In the order of export. */
extern const struct kind *const all_kinds[];
extern const size_t kind_count;

/* A bit for each of all_kinds. */
typedef uint32_t kind_set;
enum { MAX_KINDS = 8 * sizeof(kind_set) };

size_t kind_index(const struct kind *kind);

static inline kind_set kind_bit(const struct kind *kind)
{
    return (kind_set)1 << kind_index(kind);
}

const struct kind *kind_named(const char *name);

/* The kind under which users find a record: a driver is part of a job, a profile of a task. */
const struct kind *kind_shown_as(const struct kind *kind);
