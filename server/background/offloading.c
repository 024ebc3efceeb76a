#include "server/background/offloading.h"

#include "store/admin/offload.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"
#include "store/chunks/object_store.h"

static void offload(struct periodic *thread)
{
    static bool was_failing;
    struct error err;
    const bool ok = offload_all(thread->store, &thread->stop, &err);
    if (!ok && !was_failing && !thread->stop)
        log_warning("%s", err.message);
    if (ok && was_failing)
        log_info("the log store works again");
    was_failing = !ok;
}

bool offloading_start(struct periodic *thread, struct store *store, struct error *err)
{
    *thread = (struct periodic){"offloading", 2 * SECOND, offload};
    return !object_store_in_use() || periodic_start(thread, store, err);
}
