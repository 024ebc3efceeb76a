#include "api/http/cors.h"

#include "store/base/text.h"

void cors_add_headers(struct call *call)
{
    const struct access *access = &call->api->access;
    if (!access->origins.count)
        return;
    call_add_header(call, "Vary", "Origin");
    const char *origin = request_header(&call->request, "Origin");
    struct error ignored;
    if (origin && access_shares_with(access, origin, &ignored)) {
        call_add_header(call, "Access-Control-Allow-Origin", origin);
        call_add_header(call, "Access-Control-Expose-Headers", "*");
    }
}

bool cors_is_preflight(const struct request *request)
{
    return text_equal(request->method, "OPTIONS") && request_header(request, "Origin") &&
           request_header(request, "Access-Control-Request-Method");
}

bool cors_answer_preflight(struct call *call, struct error *err)
{
    if (!access_shares_with(&call->api->access, request_header(&call->request, "Origin"), err))
        return false;
    call->response.status = 204;
    call_add_header(call, "Access-Control-Allow-Methods", "GET, HEAD, POST, PATCH, DELETE");
    /* The star stands for every header but that one. */
    call_add_header(call, "Access-Control-Allow-Headers", "Authorization, *");
    call_add_header(call, "Access-Control-Max-Age", "7200");
    return true;
}
