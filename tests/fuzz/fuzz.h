/* A fuzz target: what must hold for any input at all. It fails by cmocka's assertions. */
#pragma once

#include "tests/support/world.h"

/* No NUL follows the `size` bytes. The arena is empty, and ends with the call. */
void fuzz(const char *data, size_t size, struct arena *arena);
