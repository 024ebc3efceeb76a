/* Where the data of chunks may be kept in place of the database. A process has at most one, which
 * it sets before it starts any thread. The writer never waits for it. */
#pragma once

#include "store/base/buffer.h"
#include "store/base/error.h"

/* Any thread may call these. `get` is ERROR_NOT_FOUND for an object that is not there. */
struct object_store {
    bool (*get)(const char *name, struct buffer *bytes, struct error *err);
    bool (*put)(const char *name, const char *bytes, size_t size, struct error *err);
    bool (*remove)(const char *name, struct error *err);
};

void object_store_use(const struct object_store *store);

/* NULL if there is none. */
const struct object_store *object_store_in_use(void);
