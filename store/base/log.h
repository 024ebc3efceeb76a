/* Logs go to stderr, one line each, with nothing in it that could steer a terminal. */
#pragma once

#include <stdbool.h>

#include "store/base/macros.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR };

/* A service stamps its lines with the time and level; a command does not. Call before any thread
 * starts. */
void log_configure(enum log_level lowest, bool stamped);
bool log_level_parse(const char *name, enum log_level *level);

void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_debug(...) log_write(LOG_DEBUG, __VA_ARGS__)
#define log_info(...) log_write(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_ERROR, __VA_ARGS__)
