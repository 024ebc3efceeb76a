/* The reports that were set aside from long histories; see store/model/condense.h. */
#pragma once

#include "store/db/db.h"
#include "store/model/condense.h"

/* They go after those that the record has there already. */
bool earlier_reports_append(struct db *db, const struct record *record, struct reports reports,
                            struct error *err);

/* Gives the record its whole history, if it was read with a condensed one. May be ERROR_DAMAGED. */
bool earlier_reports_restore(struct db *db, struct record *record, struct arena *arena,
                             struct error *err);

bool earlier_reports_delete(struct db *db, const struct record *record, struct error *err);
