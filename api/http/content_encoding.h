/* Undoing a request's Content-Encoding, so that no handler meets one. */
#pragma once

#include "api/http/call.h"

/* Makes the request's body the plain one. A body that is gzip is taken as that even if no header
 * says so, since `curl --data-binary @FILE.gz` sends none. */
bool content_encoding_undo(struct call *call, struct error *err);
