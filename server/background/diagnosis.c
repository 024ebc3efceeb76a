#include "server/background/diagnosis.h"

#include "store/base/log.h"
#include "store/base/timestamp.h"

/* New failures go before those that are only outdated. */
static void diagnose_failures(struct periodic *thread)
{
    struct diagnoser *diagnoser = (struct diagnoser *)thread->context;
    struct error err;
    for (bool has_more = true; has_more && !thread->stop;)
        if (!diagnose_some_pending(diagnoser, &has_more, &err) ||
            (!has_more && !diagnose_some_outdated(diagnoser, &has_more, &err))) {
            log_debug("cannot diagnose: %s", err.message); /* the writer tells of its faults */
            return;
        }
}

bool diagnosis_start(struct periodic *thread, struct diagnoser *diagnoser, struct error *err)
{
    *thread = (struct periodic){"diagnosis", SECOND, diagnose_failures, diagnoser,
                                .is_on_every_server = true};
    return periodic_start(thread, diagnoser->store, err);
}
