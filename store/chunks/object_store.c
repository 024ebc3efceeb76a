#include "store/chunks/object_store.h"

static const struct object_store *in_use;

void object_store_use(const struct object_store *store)
{
    in_use = store;
}

const struct object_store *object_store_in_use(void)
{
    return in_use;
}
