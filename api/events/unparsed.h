/* Events that an earlier release kept as unparsed, and that this one has records for. */
#pragma once

#include "api/json/secrets.h"
#include "store/write/scrub.h"

/* Adds the reports of the event that has these values as a record of the kind `unparsed`. False,
 * with nothing added, if it is still of no use. */
bool unparsed_decode(const struct value *values, struct batch *batch);

/* All that the store needs of us to upgrade a database. `kept` may be NULL. */
struct scrubber upgrade_scrubber(const struct kept_env *kept);
