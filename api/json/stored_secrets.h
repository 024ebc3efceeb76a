/* Redaction for reports that an earlier release stored. */
#pragma once

#include "api/json/masking.h"
#include "store/write/scrub.h"

/* Borrows `kept`. NULL keeps no variable. */
struct scrubber secrets_scrubber(const struct kept_env *kept);
