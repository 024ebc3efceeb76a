/* Where servers share a database: a thread that learns what the others commit, and a connection
 * that holds this one's claims. For the store's own use. */
#pragma once

#include "store/write/writer.h"

struct siblings;

bool siblings_start(struct siblings **siblings, const char *location, struct writer *writer,
                    struct error *err);
void siblings_stop(struct siblings *siblings);

/* As store_claim(). */
void siblings_claim(struct siblings *siblings, const char *work, bool *is_ours);
