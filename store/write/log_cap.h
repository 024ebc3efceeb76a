/* Keeps a log under --max-log by dropping from its middle. For the store's own use. */
#pragma once

#include "store/write/log_edit.h"

/* Half of `limit` goes to the head. The tail gets less, so that it need not be cut at each append.
 * 0 is no limit. */
bool log_cap(struct log_edit *edit, int64_t limit, struct error *err);
