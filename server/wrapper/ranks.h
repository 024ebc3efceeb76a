/* Filing a command's output under the ranks that its lines name. No I/O. */
#pragma once

#include <stdbool.h>

#include "store/base/map.h"

/* Lines of further ranks stay whole, with those of none. */
enum { NO_RANK = -1, MAX_FILED_RANKS = 4096, MAX_RANK_PREFIX_SIZE = 48 };

/* All zeroes but for `file` and `context` is one that has seen nothing. */
struct rank_filer {
    void (*file)(void *context, int64_t rank, const char *text, size_t size);
    void *context;

    bool is_in_line;
    int64_t rank;                    /* of that line */
    char held[MAX_RANK_PREFIX_SIZE]; /* a line's start, until it shows whether it has a prefix */
    size_t held_size;
    struct map seen;
    struct arena arena;
};

/* Takes output cut anywhere. A line that starts with PyTorch's "[rank3]: ", torchrun's
 * "[default3]:" or both is filed without them. */
void rank_filer_add(struct rank_filer *filer, const char *text, size_t size);

/* Files what it was holding. */
void rank_filer_finish(struct rank_filer *filer);
void rank_filer_release(struct rank_filer *filer);
