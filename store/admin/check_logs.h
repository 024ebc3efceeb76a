/* The part of `check` that reads every chunk. */
#pragma once

#include "store/db/db.h"
#include "store/model/record.h"

/* ERROR_DAMAGED if a chunk is unreadable or missing, or the record's figures are not theirs.
 * ERROR_BUSY if one is in an object store that is out of reach. */
bool check_log(struct db *db, const struct record *log, struct error *err);

/* Tells of chunks whose record has gone. */
bool check_chunks_have_owners(struct db *db, fault_function *tell, void *context,
                              struct error *err);
