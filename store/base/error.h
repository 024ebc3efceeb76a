/* The one error type. A function that can fail returns false and fills its last argument. */
#pragma once

#include <stdbool.h>

#include "store/base/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_NOT_ALLOWED,
    ERROR_TIMEOUT,
    ERROR_CONFLICT,
    ERROR_EXPIRED,
    ERROR_TOO_LARGE,
    ERROR_UNSUPPORTED,
    ERROR_OUT_OF_RANGE,
    ERROR_BUSY,
    ERROR_TOO_SLOW, /* unlike ERROR_BUSY, asking the same again is unlikely to help */
    ERROR_FULL,
    ERROR_DAMAGED, /* one record cannot be read; the others can */
    ERROR_SYSTEM,
};

struct error {
    enum error_kind kind;
    char message[1024];
};

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each is false, so that a failure is one line: return error_set(err, ERROR_INVALID, "...");
 * They are macros so that static analysis sees this too. */
#define error_set(err, kind, ...) (error_format(err, kind, __VA_ARGS__), false)
#define error_invalid(err, ...) error_set(err, ERROR_INVALID, __VA_ARGS__)

/* Puts context before the message of an error that is on its way up. */
#define error_wrap(err, ...) (error_prepend(err, __VA_ARGS__), false)
