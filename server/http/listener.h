#pragma once

#include "store/base/error.h"

struct listener {
    int socket;
    bool is_loopback;
    char address[128]; /* HOST:PORT, with the port that was bound */
};

/* `address` is HOST:PORT, [IPV6]:PORT or :PORT. One that is malformed is ERROR_INVALID. */
bool listener_open(struct listener *listener, const char *address, struct error *err);
