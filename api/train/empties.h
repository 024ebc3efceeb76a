/* Empty values in a body. The fold takes "", [], {} and 0 in most fields for "not given", since
 * protobuf cannot tell the two apart, so they replace nothing. */
#pragma once

#include "api/train/edit.h"

/* Refuses a PATCH that would be ignored in this way, and makes empty ids null. Either record may be
 * NULL. */
bool settle_empties(struct edit *edit, const struct record *run, const struct record *attempt,
                    struct error *err);
