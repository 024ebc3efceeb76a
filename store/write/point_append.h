/* Adds a batch's points to their series, and to their reporters' digests. For the store's own use.
 */
#pragma once

#include "store/base/map.h"
#include "store/model/progress/reporter.h"

struct txn;

/* Counts those that were new in `batch->added_points`. A post that meets a limit or a damaged
 * record is ERROR_INVALID or ERROR_DAMAGED, after all else in it has been stored. */
bool points_append(struct txn *txn, struct batch *batch, struct error *err);
