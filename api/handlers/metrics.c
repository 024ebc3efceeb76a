#include "api/handlers/handlers.h"
#include "api/metrics/families.h"

bool get_metrics(struct call *call, struct error *err)
{
    struct buffer *out = &call->response.body;
    call->response.content_type = "text/plain; version=0.0.4; charset=utf-8";
    if (!write_run_metrics(call, out, err) || !write_history_metrics(call, out, err))
        return false;
    /* They count what every team does. */
    if (!call->caller.team)
        write_health_metrics(call->api, out);
    return true;
}
