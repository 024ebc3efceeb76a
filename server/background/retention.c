#include "server/background/retention.h"

#include <inttypes.h>

#include "store/base/log.h"
#include "store/base/timestamp.h"

static void prune_once(struct periodic *thread)
{
    const struct retain *retain = thread->context;
    struct prune prune = {.stop = &thread->stop};
    struct error err;
    if (!prune_plan(&prune, *retain, store_now(thread->store), &err) ||
        !store_write(thread->store, prune_write, &prune, &err))
        log_warning("cannot prune: %s", err.message);
    else if (prune_total(&prune))
        log_info("pruned %" PRId64 " record%s", prune_total(&prune),
                 prune_total(&prune) == 1 ? "" : "s");
}

bool retention_configure(struct retention *retention, const struct options *options,
                         struct error *err)
{
    *retention = (struct retention){{options->retain, options->retain_tasks, options->retain_logs}};
    return prune_plan(&(struct prune){0}, retention->retain, 0, err) ||
           error_wrap(err, "--retain-");
}

bool retention_start(struct retention *retention, struct store *store, struct error *err)
{
    const int64_t shortest = retain_shortest(retention->retain);
    retention->thread = (struct periodic){"retention", MAX(SECOND, MIN(shortest / 10, 10 * MINUTE)),
                                          prune_once, &retention->retain};
    return !shortest || periodic_start(&retention->thread, store, err);
}
