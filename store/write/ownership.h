/* A cluster belongs to the team that first wrote to it. For the store's own use. */
#pragma once

#include "store/write/txn_private.h"

/* For a write that acts for a team, these claim the clusters that are new, and are ERROR_FORBIDDEN
 * for any that is not the team's. */
bool ownership_admit(struct txn *txn, const struct report *report, struct error *err);
bool ownership_admit_batch(struct txn *txn, const struct batch *batch, struct error *err);

/* Call before saving a cluster, to keep the team in its record and that of its key the same. */
bool ownership_note_cluster(struct workset *set, struct entry *cluster, struct error *err);
