/* Files that the build puts into the binary (scripts/embed.cmake). */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name;
    const char *data; /* with a NUL after its `size` bytes */
    size_t size;
};

/* Sorted by name. */
struct embedded_folder {
    const struct embedded_file *files;
    size_t count;
};
