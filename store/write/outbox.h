/* Queues a delivery for each webhook that asks for a change, in the transaction that makes it. For
 * the store's own use; store/admin/webhooks.h takes them from there. */
#pragma once

#include "store/write/workset.h"

/* Call before saving the entry, once it is folded. */
bool outbox_note_change(struct workset *set, const struct entry *entry, struct error *err);
