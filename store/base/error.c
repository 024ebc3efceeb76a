#include "store/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->kind = kind;
}

void error_prepend(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(err->message), room = sizeof err->message - used;
    snprintf(err->message + used, room, "%.*s", (int)room - 1, cause.message);
}
