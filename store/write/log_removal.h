/* What comes before a log's record is removed. For the store's own use. */
#pragma once

#include "store/write/workset.h"

/* Deletes its text, and says whether that is all gone: a large log is first cut down, a part in
 * each call. With `leaves_bookmark`, a feed that still has the file will not bring it back. */
bool log_prepare_removal(struct workset *set, const struct record *log, bool leaves_bookmark,
                         bool *is_ready, struct error *err);
