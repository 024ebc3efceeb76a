/* Sending less: nothing to a client that has the reply already, and gzip to one that takes it. */
#pragma once

#include "api/http/call.h"

/* Tags and compresses a finished response, as far as the request allows. */
void etag_gzip_prepare(struct call *call);
