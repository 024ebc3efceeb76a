#pragma once

#include <stdint.h>

/* In bytes; 0 where it is unknown. */
struct disk_use {
    int64_t database; /* with its log */
    int64_t available, capacity;
};
