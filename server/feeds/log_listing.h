/* The logs in a session's logs folder, as one listing finds them. */
#pragma once

#include "server/ingest/log_name.h"
#include "store/base/map.h"

struct listed_log {
    struct log_name name; /* of its newest file, which the next three describe */
    uint64_t inode;
    int64_t size, modified;
    uint64_t stamp; /* changes with any of its files */
};

/* All zeroes is an empty one. */
struct log_listing {
    struct map logs; /* by their `file` */
    uint64_t stamp;  /* of them all */
    int failure;     /* an errno, if some folder could not be listed */
    struct arena arena;
};

/* Follows no link, and leaves out logs whose files are all empty. */
void log_listing_read(struct log_listing *listing, int folder, enum log_scope scope);
void log_listing_release(struct log_listing *listing);
