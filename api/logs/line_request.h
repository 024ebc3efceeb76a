/* The parameters of GET /lines. */
#pragma once

#include "api/http/call.h"
#include "store/lines/lines.h"

struct line_request {
    struct line_query query; /* its matcher is the caller's to free, even on failure */
    bool is_text, follows, has_limit;
    bool gives_places;
    struct query awaited; /* the runs or jobs whose end ends it; has no kind unless asked for */
};

bool line_request_parse(struct call *call, struct line_request *request, struct error *err);
