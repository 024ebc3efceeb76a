/* Keeps an operator one record, although some reports name it by its uuid and others by its
 * position in its dataset. For the store's own use. */
#pragma once

#include "store/write/workset.h"

/* Call before saving an operator. Once both of its ids are known, this moves the reports under the
 * provisional one to the other, whichever came first. */
bool operator_ids_unite(struct workset *set, struct entry *entry, struct error *err);
