/* Any path, and any first line after it, make a record that can be stored, or no log at all. */
#include "tests/fuzz/fuzz.h"

#include "server/ingest/log_name.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *newline = memchr(data, '\n', size);
    const size_t path_size = newline ? (size_t)(newline - data) : size;
    struct log_name name;
    if (!log_name_parse(arena_copy(arena, data, path_size), LOGS_ALL, &name, arena))
        return;
    assert_true(name.age >= 0);
    assert_true(text_is_clean(name.file, strlen(name.file)));

    struct report log = log_name_report(&name, &(struct log_origin){"session_1"}, arena);
    if (newline)
        log_report_first_line(&log, newline + 1, size - path_size - 1, arena);
    struct error err;
    assert_true(report_check_sizes(&log, &err));
    assert_true(log.values[LOG_WORLD_RANK].integer >= 0 && log.values[LOG_PID].integer >= 0);
}
