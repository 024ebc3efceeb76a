/* The Range header, as RFC 9110 has it. */
#pragma once

#include "api/http/call.h"

struct byte_range {
    int64_t offset, size;
};

/* The part of `size` bytes to send, with the status and headers that go with it. It is all of them
 * unless the request asks for one range of bytes. One that lies outside is ERROR_OUT_OF_RANGE. */
bool range_answer(struct call *call, int64_t size, struct byte_range *range, struct error *err);
