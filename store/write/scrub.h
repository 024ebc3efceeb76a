/* Takes out of stored records the secrets that an earlier release let through. */
#pragma once

#include "store/db/db.h"
#include "store/model/report.h"

/* The store cannot read JSON, so whoever opens it says what is secret. */
struct scrubber {
    /* Changes a report's values to those that it would have if it arrived today, its id included,
     * and says whether any differ. */
    bool (*scrub)(const void *context, struct report *report, struct arena *arena);
    const void *context;
};

/* Applies the migrations that the database lacks. If its records are from before today's redaction,
 * they are scrubbed in the same transaction, so that no reader accepts it until they are. */
bool migrate_and_scrub(struct db *db, const struct scrubber *scrubber, struct error *err);
