/* Telling a browser what a page from another origin may do. */
#pragma once

#include "api/http/call.h"

/* Lets the page read the response, if its origin is allowed. */
void cors_add_headers(struct call *call);

/* A browser's question before the real request. It never carries a token. */
bool cors_is_preflight(const struct request *request);
bool cors_answer_preflight(struct call *call, struct error *err);
