#include "server/background/compaction.h"

#include "store/admin/compact.h"
#include "store/admin/pair.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

static void compact(struct periodic *thread)
{
    struct error err;
    for (bool to_merge = true, to_pair = true; (to_merge || to_pair) && !thread->stop;)
        if ((to_merge && !compact_some_logs(thread->store, &to_merge, &err)) ||
            (to_pair && !pair_some_logs(thread->store, &to_pair, &err))) {
            log_debug("cannot compact logs: %s", err.message); /* the writer tells of its faults */
            return;
        }
}

bool compaction_start(struct periodic *thread, struct store *store, struct error *err)
{
    *thread = (struct periodic){"compaction", 10 * SECOND, compact};
    return periodic_start(thread, store, err);
}
