/* The counts behind summaries. They change in the transaction that changes the records. */
#pragma once

#include "store/base/buffer.h"
#include "store/base/map.h"
#include "store/db/db.h"
#include "store/model/record.h"

/* These numbers are stored. The last two count by category and blame, in place of group and status.
 */
enum counter_level {
    COUNT_EVERYWHERE,
    COUNT_IN_CLUSTER,
    COUNT_IN_JOB,
    DIAGNOSED_EVERYWHERE,
    DIAGNOSED_IN_CLUSTER,
};

/* Changes not yet written. All zeroes is none. */
struct counters {
    struct map changes;
    struct arena arena;
    struct buffer key;
};

/* Counts `after` in place of `before`. Either is NULL for a record that does not exist. */
void counters_replace(struct counters *counters, int64_t cluster, const struct record *before,
                      const struct record *after);
bool counters_write(struct counters *counters, struct db *db, struct error *err);

/* Holds the stored counters against these, which count every record, and tells where they differ.
 */
bool counters_compare(struct counters *counters, struct db *db, fault_function *tell, void *context,
                      struct error *err);
void counters_release(struct counters *counters);
