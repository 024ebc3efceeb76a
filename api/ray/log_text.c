/* A log's text, as Ray's state API and Jobs API give it. */
#include <strings.h>

#include "api/ray/log_search.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/chunks/log_span.h"

enum { DEFAULT_LINES = 1000, ALL_LINES = -1 };

struct span_stream {
    struct call *call;
    struct log_span span;
    bool drops_colours;
    bool is_json; /* a string, which ends an object */
    bool has_begun;
    bool follows;
};

static void put_text(const struct span_stream *stream, const struct buffer *text,
                     struct buffer *out)
{
    if (stream->is_json) {
        SCOPED(buffer) quoted = {0};
        jw_text(&(struct jw){&quoted}, text->data, text->size);
        buffer_append(out, quoted.data + 1, quoted.size - 2);
    } else if (stream->drops_colours) {
        put_without_colours(out, text->data, text->size);
    } else {
        buffer_append(out, text->data, text->size);
    }
}

/* Goes on to what has been added, or waits for that while the cluster lives. */
static bool follow(struct span_stream *stream, struct db *db, struct error *err)
{
    SCOPED(arena) arena = {0};
    const struct chunk_owner owner = stream->span.log;
    const struct record *log, *cluster;
    if (!select_exactly(db, &log_kind, owner.cluster, owner.id, &log, &arena, err) ||
        !select_exactly(db, &cluster_kind, owner.cluster, owner.cluster, &cluster, &arena, err))
        return false;
    if (log && log->values[LOG_SIZE].integer > stream->span.to) {
        stream->span.to = log->values[LOG_SIZE].integer;
    } else if (log && cluster && cluster->phase == PHASE_OPEN) {
        struct wait *wait = &stream->call->wait;
        wait->until = time_monotonic() + MINUTE;
        change_mask_add_kind(&wait->interest, &log_kind);
        change_mask_add_kind(&wait->interest, &cluster_kind);
    } else {
        stream->follows = false;
    }
    return true;
}

static bool produce(void *context, struct buffer *out, bool *finished, struct error *err)
{
    struct span_stream *stream = context;
    SCOPED(snapshot) snapshot = {0};
    SCOPED(buffer) text = {0};
    if (!call_snapshot(stream->call, &snapshot, err) ||
        (stream->follows && log_span_is_done(&stream->span) && !follow(stream, snapshot.db, err)) ||
        (!log_span_is_done(&stream->span) &&
         !log_span_step(snapshot.db, &stream->span, &text, err)))
        return false;
    if (stream->is_json && !stream->has_begun)
        buffer_put(out, '"');
    stream->has_begun = true;
    if (text.size)
        put_text(stream, &text, out);
    *finished = log_span_is_done(&stream->span) && !stream->follows;
    if (*finished && stream->is_json)
        buffer_puts(out, "\"}");
    return true;
}

static bool start_stream(struct ray *ray, struct span_stream how, const struct wanted_log *wanted,
                         int64_t lines, struct error *err)
{
    struct span_stream *stream = ARENA_NEW(&ray->call->arena, struct span_stream, 1);
    *stream = how;
    stream->call = ray->call;
    if (!log_span_start(ray->db, &stream->span, wanted->log, wanted->from, wanted->to,
                        lines == ALL_LINES ? INT64_MAX : lines, err))
        return false;
    ray->call->response.stream = (struct body_stream){produce, NULL, stream};
    return true;
}

/* That of a failed job holds the end of its log. */
static const char *last_message(const struct record *job, struct arena *arena)
{
    const char *message = record_text(job, JOB_MESSAGE);
    return message ? arena_printf(arena,
                                  "%s\n[runledger has no log of this job. Ray's last message on "
                                  "it, above, is all that it has.]\n",
                                  message)
                   : "[runledger has no log of this job, and Ray gave no message on it.]\n";
}

bool write_job_logs(struct ray *ray, const struct record *job, struct error *err)
{
    struct wanted_log wanted;
    if (!find_driver_log(ray, record_id(job), &wanted, err))
        return false;
    jw_begin_object(ray->out);
    jw_key(ray->out, "logs");
    if (wanted.log)
        return start_stream(ray, (struct span_stream){.is_json = true}, &wanted, ALL_LINES, err);
    jw_string(ray->out, last_message(job, ray->arena));
    jw_end_object(ray->out);
    return true;
}

/* The front end shows a note where it would otherwise show an error on every page. */
static bool answer_without_log(struct ray *ray, const struct record *job, const char *why,
                               struct error *err)
{
    bool has_logs;
    if (!select_has_more_than(ray->db, ray_query(ray, &log_kind), 0, &has_logs, err))
        return false;
    if (has_logs && !job)
        return answer_text(ray, 404, why);
    const char *note =
        job ? last_message(job, ray->arena) : "[runledger has no logs of this cluster.]\n";
    put_without_colours(&ray->call->response.body, note, strlen(note));
    return true;
}

static void name_the_download(struct call *call)
{
    const char *name = call_parameter(call, "download_filename");
    SCOPED(buffer) header = {0};
    buffer_puts(&header, "attachment; filename*=UTF-8''");
    url_encode(&header, name && *name && strlen(name) <= MAX_ID_SIZE ? name : "file.txt");
    call_add_header(call, "Content-Disposition", arena_string(&call->arena, buffer_text(&header)));
}

static bool answer_with_log(struct ray *ray, struct span_stream how, struct error *err)
{
    const char *filter = call_parameter(ray->call, "filter_ansi_code");
    int64_t lines = 0;
    struct wanted_log wanted;
    how.drops_colours = filter && strcasecmp(filter, "true") == 0;
    ray->call->response.content_type = TEXT_TYPE;
    if (!parse_log_number(ray, "lines", ALL_LINES, &lines, err))
        return false;
    if (!find_wanted_log(ray, &wanted, err))
        return err->kind == ERROR_NOT_FOUND &&
               answer_without_log(ray, NULL, arena_string(ray->arena, err->message), err);
    if (!wanted.log)
        return answer_without_log(
            ray, wanted.job, "runledger has no such log; Ray's own are kept only with --logs all",
            err);
    if (wanted.to != INT64_MAX)
        how.follows = false; /* what comes after it is another task's */
    name_the_download(ray->call);
    return start_stream(ray, how, &wanted, lines ? lines : DEFAULT_LINES, err);
}

bool get_log_file(struct ray *ray, struct error *err)
{
    return answer_with_log(ray, (struct span_stream){0}, err);
}

bool stream_log_file(struct ray *ray, struct error *err)
{
    call_add_header(ray->call, "X-Accel-Buffering", "no"); /* nginx would hold the lines back */
    return answer_with_log(ray, (struct span_stream){.follows = true}, err);
}
