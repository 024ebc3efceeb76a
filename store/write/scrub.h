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

    /* Optional. Adds the reports of an event that was kept as unparsed, if it is now of use. */
    bool (*decode)(const struct value *unparsed, struct batch *batch);
};

/* Inside the caller's transaction. */
bool scrub_records(struct db *db, const struct scrubber *scrubber, struct error *err);
