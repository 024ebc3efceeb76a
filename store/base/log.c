#include "store/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "store/base/text.h"
#include "store/base/timestamp.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static enum log_level lowest_level = LOG_INFO;
static bool lines_are_stamped;

void log_configure(enum log_level lowest, bool stamped)
{
    lowest_level = lowest;
    lines_are_stamped = stamped;
}

bool log_level_parse(const char *name, enum log_level *level)
{
    for (*level = LOG_DEBUG; *level <= LOG_ERROR; ++*level)
        if (strcasecmp(name, level_names[*level]) == 0)
            return true;
    return false;
}

void log_write(enum log_level level, const char *format, ...)
{
    if (level < lowest_level)
        return;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    SCOPED(buffer) line = {0};
    if (lines_are_stamped) {
        time_put(&line, time_now());
        buffer_printf(&line, " %s ", level_names[level]);
    } else if (level == LOG_ERROR) {
        buffer_puts(&line, "runledger: ");
    }
    text_put_printable(&line, message, strlen(message));
    buffer_put(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
}
