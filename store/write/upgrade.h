/* Brings a database of an earlier release up to this one: its schema, and its records. */
#pragma once

#include "store/write/scrub.h"

/* Applies the migrations that the database lacks. Records of release 0.1.0 are scrubbed and
 * analysed afresh in the same transaction, so that no reader accepts them until they are. */
bool upgrade_database(struct db *db, const struct scrubber *scrubber, struct error *err);
