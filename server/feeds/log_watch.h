/* Which of a polled cluster's logs matter most, by what its lists say of their writers. Pure. */
#pragma once

#include "api/json/json.h"
#include "server/ingest/log_name.h"
#include "store/base/map.h"

/* All zeroes knows nothing. */
struct log_watch {
    struct map writers; /* jobs, submissions and workers */
    struct map failures;
    int64_t failed_at; /* the latest of its writers' */
    struct arena arena;
};

/* `rows` are a fetch's: see ray_lists.h. `now` is by any clock that never steps back. */
void log_watch_note_rows(struct log_watch *watch, json_t *rows, int64_t now);

/* A worker's other logs name no job, so each log's report is noted before any is judged. */
void log_watch_note_log(struct log_watch *watch, const struct report *log);

/* Most urgent first. NEED_REPORTS is for the log in which a running attempt's rank 0 reports. */
enum log_need { NEED_FAILED, NEED_REPORTS, NEED_OPEN, NEED_ONCE, NEED_IDLE, NEED_NONE };

struct log_verdict {
    enum log_need need;
    int64_t failed_at;
    bool is_closed;
    bool has_progress; /* it is such a log, whatever its need */
    int64_t end_time;  /* of its writer, by Ray's clock; 0 if it is not known */
};

/* `fetched` is when the last whole fetch began; 0 if there was none. */
struct log_verdict log_watch_judge(struct log_watch *watch, const struct report *log,
                                   int64_t fetched);
void log_watch_release(struct log_watch *watch);
