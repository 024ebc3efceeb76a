/* Stores how long logs pair up (store/lines/pairing.h), so that a reader need pair only their last
 * lines. It changes no answer. The writer only inserts the result. */
#pragma once

#include "store/store.h"

/* One transaction's worth. */
bool pair_some_logs(struct store *store, bool *has_more, struct error *err);
