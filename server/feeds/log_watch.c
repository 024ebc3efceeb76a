#include "server/feeds/log_watch.h"

#include "server/ingest/files.h"
#include "server/ingest/train_reports.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

struct log_writer {
    enum { WRITER_UNKNOWN, WRITER_OPEN, WRITER_ENDED } state;
    int64_t ended_at, failed_at; /* when that was first seen */
    int64_t end_time;
    bool is_running_rank_0;
    struct log_writer *job; /* a worker's, if it is known */
};

static struct log_writer *writer_of(struct log_watch *watch, const char *type, const char *id)
{
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "%s %s", type, id);
    struct map_entry *entry = map_entry(&watch->writers, &watch->arena, key.data, key.size);
    if (!entry->value)
        entry->value = ARENA_NEW(&watch->arena, struct log_writer, 1);
    return entry->value;
}

static void note_state(struct log_writer *writer, bool is_open, const json_t *end_ms, int64_t now)
{
    if (!is_open && writer->state != WRITER_ENDED)
        writer->ended_at = now;
    writer->state = is_open ? WRITER_OPEN : WRITER_ENDED;
    if (is_open || !time_from_units(json_integer_value(end_ms), MILLISECOND, &writer->end_time))
        writer->end_time = 0;
}

static bool is_new_failure(struct log_watch *watch, const char *row_key, int64_t now)
{
    struct map_entry *entry = map_entry(&watch->failures, &watch->arena, row_key, strlen(row_key));
    if (entry->value)
        return false;
    entry->value = watch;
    watch->failed_at = now;
    return true;
}

static void note_job(struct log_watch *watch, const char *key, const json_t *row, int64_t now)
{
    const char *status = json_member_text(row, "status");
    struct log_writer *job = writer_of(watch, "job", json_member_text(row, "job_id"));
    struct log_writer *driver =
        writer_of(watch, "submission", json_member_text(row, "submission_id"));
    const bool is_open = text_lists("PENDING RUNNING", status);
    note_state(job, is_open, json_member(row, "end_time"), now);
    note_state(driver, is_open, json_member(row, "end_time"), now);
    driver->job = json_member(row, "job_id") ? job : NULL;
    if (text_equal(status, "FAILED") && is_new_failure(watch, key, now))
        job->failed_at = driver->failed_at = now;
}

static void note_worker(struct log_watch *watch, const char *key, const json_t *row, int64_t now)
{
    struct log_writer *worker = writer_of(watch, "worker", json_member_text(row, "worker_id"));
    note_state(worker, !json_is_false(json_member(row, "is_alive")),
               json_member(row, "end_time_ms"), now);
    const char *exit_type = json_member_text(row, "exit_type");
    if (*exit_type && !text_starts_with(exit_type, "INTENDED") && is_new_failure(watch, key, now))
        worker->failed_at = now;
}

static void note_rank_0(struct log_watch *watch, const json_t *attempt)
{
    size_t index;
    const json_t *worker;
    json_array_foreach (json_member(attempt, "workers"), index, worker) {
        if (json_integer_value(json_member(worker, "world_rank")))
            continue;
        writer_of(watch, "file", file_name_of(json_member_text(worker, "log_file_path")))
            ->is_running_rank_0 = text_equal(json_member_text(attempt, "status"), "RUNNING");
    }
}

/* An attempt names its job only through its run. */
static void note_training(struct log_watch *watch, json_t *rows, const char *key, const json_t *row,
                          int64_t now)
{
    if (!text_lists("ERRORED ABORTED", json_member_text(row, "status")) &&
        !text_equal(json_member_text(row, "run_status"), "ERRORED"))
        return;
    SCOPED(buffer) run_key = {0};
    buffer_printf(&run_key, "runs %s", json_member_text(row, "run_id"));
    const json_t *run = json_object_get(rows, buffer_text(&run_key));
    if (is_new_failure(watch, key, now))
        writer_of(watch, "job", json_member_text(run ? run : row, "job_id"))->failed_at = now;
}

void log_watch_note_rows(struct log_watch *watch, json_t *rows, int64_t now)
{
    const char *key;
    json_t *row;
    json_object_foreach (rows, key, row) {
        if (text_starts_with(key, "jobs "))
            note_job(watch, key, row, now);
        else if (text_starts_with(key, "processes "))
            note_worker(watch, key, row, now);
        else if (text_starts_with(key, "runs ") || text_starts_with(key, "v1_runs ") ||
                 text_starts_with(key, "attempts "))
            note_training(watch, rows, key, row, now);
        if (text_starts_with(key, "attempts "))
            note_rank_0(watch, row);
    }
}

/* NULL for a log that many write to. */
static struct log_writer *writer_of_log(struct log_watch *watch, const struct report *log)
{
    const struct value file = log->values[LOG_FILE], worker = log->values[LOG_WORKER_ID];
    if (!text_equal(log->values[LOG_SOURCE].text, "driver"))
        return worker.size ? writer_of(watch, "worker", worker.text) : NULL;
    SCOPED(buffer) submission = {0};
    buffer_append(&submission, file.text + strlen("job-driver-"),
                  file.size - strlen("job-driver-.log"));
    return writer_of(watch, "submission", buffer_text(&submission));
}

void log_watch_note_log(struct log_watch *watch, const struct report *log)
{
    const struct value job = log->values[LOG_JOB_ID];
    struct log_writer *writer = writer_of_log(watch, log);
    if (writer && job.size)
        writer->job = writer_of(watch, "job", job.text);
}

struct log_verdict log_watch_judge(struct log_watch *watch, const struct report *log,
                                   int64_t fetched)
{
    static const struct log_writer unknown;
    const struct log_writer *found = writer_of_log(watch, log), *writer = found ? found : &unknown;
    const struct log_writer *job = writer->job ? writer->job : &unknown;
    /* Ray forgets dead workers in time. */
    const struct log_writer *life = writer->state == WRITER_UNKNOWN ? job : writer;
    struct log_verdict verdict = {NEED_IDLE, MAX(writer->failed_at, job->failed_at),
                                  life->state == WRITER_ENDED, .end_time = life->end_time};
    verdict.has_progress =
        !verdict.is_closed && log_holds_reports(log) &&
        writer_of(watch, "file", file_name_of(log->values[LOG_FILE].text))->is_running_rank_0;
    if (verdict.failed_at > fetched)
        verdict.need = NEED_FAILED;
    else if (verdict.has_progress)
        verdict.need = NEED_REPORTS;
    else if (verdict.is_closed)
        verdict.need = life->ended_at > fetched ? NEED_ONCE : NEED_NONE;
    else if (life->state == WRITER_OPEN && (!writer->job || job->state == WRITER_OPEN))
        verdict.need = NEED_OPEN;
    else if (!fetched)
        verdict.need = NEED_ONCE;
    return verdict;
}

void log_watch_release(struct log_watch *watch)
{
    arena_release(&watch->arena);
    *watch = (struct log_watch){0};
}
