#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)

#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))

/* Declares a `struct type` that type_release() ends with its scope. Always initialise it. */
#define SCOPED(type) __attribute__((cleanup(type##_release))) struct type

/* Fills a pointer member and the count that follows it. */
#define SLICE(array) (array), COUNT(array)
