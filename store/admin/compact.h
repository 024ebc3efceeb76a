/* A live log arrives a few lines at a time, which compress badly and are slow to search. This
 * merges such chunks. The writer only swaps them for the result. */
#pragma once

#include "store/store.h"

#define LOG_QUIET_AFTER (5 * MINUTE)

/* One transaction's worth, of logs that have many small chunks or have gone quiet. */
bool compact_some_logs(struct store *store, bool *has_more, struct error *err);
