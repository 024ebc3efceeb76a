#include "server/feeds/log_fetch.h"

#include <errno.h>

#include "server/ingest/log_name.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

/* No reply is read beyond MAX_FETCHED. Of a file that is larger at first sight, or that outruns
 * the polls, the last lines are kept. */
enum { FETCHED_WHOLE = 64 << 10, MAX_FETCHED = 64 << 20 };
#define FEW_LINES "500"
#define MANY_LINES "20000"
#define ALL_LINES "-1"

/* How an older Ray reports an error, in a reply that has the status 200. */
#define RAYS_ERROR "[get_logs] Fetch log error: "

/* Ray 2.54 crashes on an empty file, and its web server says this. Its own errors have a text. */
#define RAYS_CRASH "Server got itself in trouble"

enum search { NOT_THERE, FOUND, FAILED };

/* One reply, as it arrives. */
struct download {
    struct log_fetch *fetch;
    const char *file;
    bool is_finished; /* the file will not grow */
    bool is_whole;    /* it starts where the file does, and is sent on as it arrives */
    int64_t received;
    struct log_edges edges;
    struct buffer text; /* not yet sent */
    struct train_reports reports;
    bool is_other_file;
    struct error *err;
};

static void download_release(struct download *download)
{
    buffer_release(&download->text);
    train_reports_release(&download->reports);
}

static bool send_text(struct download *download, const char *text, size_t size)
{
    struct log_fetch *fetch = download->fetch;
    if (!download->edges.size)
        log_report_first_line(&fetch->log, text, size, fetch->arena);
    fetch->bookmark->inode = 0;
    fetch->bookmark->modified = fetch->bookmark->unread = 0;
    fetch->sink_failed =
        !log_block_send(fetch->sink, &fetch->log, fetch->bookmark, &download->edges,
                        &download->reports, text, size, download->err);
    fetch->sent += (int64_t)size;
    return !fetch->sink_failed;
}

/* Sends blocks for as long as more than `kept` bytes wait. */
static bool send_blocks(struct download *download, size_t from, size_t kept)
{
    struct buffer *text = &download->text;
    for (size_t size; text->size - from > kept; from += size) {
        size = log_block_size(text->data + from, text->size - from);
        if (!send_text(download, text->data + from, size))
            return false;
    }
    text->size -= from;
    if (from)
        memmove(text->data, text->data + from, text->size);
    return true;
}

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* A large file's bookmark must be at the end of a line, to be found again. */
static bool send_rest(struct download *download, size_t from)
{
    struct buffer *text = &download->text;
    if (!download->is_finished && download->edges.size + (int64_t)text->size > FETCHED_WHOLE)
        while (text->size > from && !ends_line(text->data[text->size - 1]))
            text->size--;
    return send_blocks(download, from, 0);
}

static ssize_t take_bytes(void *context, const char *bytes, size_t size)
{
    struct download *download = context;
    const struct log_bookmark *bookmark = download->fetch->bookmark;
    const size_t known =
        download->is_whole ? MIN(size, (size_t)(bookmark->size - download->edges.size)) : 0;
    download->received += (int64_t)size;
    if (size >= strlen(RAYS_ERROR) && memcmp(bytes, RAYS_ERROR, strlen(RAYS_ERROR)) == 0) {
        errno = EREMOTEIO;
        return 0;
    }
    if (known) {
        log_edges_add(&download->edges, bytes, known);
        train_reports_pass(&download->reports, bytes, known);
        download->is_other_file = download->edges.size == bookmark->size &&
                                  !log_bookmark_fits(bookmark, &download->edges);
    }
    if (download->is_other_file)
        return 0;
    buffer_append(&download->text, bytes + known, size - known);
    const int64_t started = time_monotonic();
    const bool ok = !download->is_whole || send_blocks(download, 0, LOG_CHUNK_SIZE);
    download->fetch->ray->cost -= time_monotonic() - started; /* that was not Ray's time */
    errno = EFBIG;
    return !ok || download->received - (int64_t)download->text.size > MAX_FETCHED ||
                   download->text.size > MAX_FETCHED
               ? 0
               : (ssize_t)size;
}

/* Without `format`, an older Ray puts a digit before each part of its reply. */
static bool request_lines(struct download *download, const char *lines)
{
    const struct pair parameters[] = {{"node_id", download->fetch->node_id},
                                      {"filename", download->file},
                                      {"lines", lines},
                                      {"format", "text"}};
    FILE *out =
        heap_check(fopencookie(download, "w", (cookie_io_functions_t){.write = take_bytes}));
    setvbuf(out, NULL, _IONBF, 0);
    SCOPED(client_reply) reply = {0};
    struct error failure;
    const bool ok =
        ray_send(download->fetch->ray,
                 &(struct client_request){"/api/v0/logs/file", SLICE(parameters), .copy_to = out},
                 &reply, &failure);
    fclose(out);
    if (reply.status == 500 && !download->fetch->bookmark->size &&
        strstr(buffer_text(&reply.body), RAYS_CRASH))
        return true;
    if (!ok && !download->fetch->sink_failed)
        *download->err = failure;
    return ok;
}

static struct download download_of(struct log_fetch *fetch, int age, struct error *err)
{
    const char *file = fetch->log.values[LOG_FILE].text;
    return (struct download){fetch, age ? log_name_rotated(file, age, fetch->arena) : file,
                             age || fetch->is_closed, .reports = {fetch->checkpoints}, .err = err};
}

/* Just after the bookmark in the text; 0 unless it is there exactly once. */
static size_t find_bookmark(const struct log_bookmark *bookmark, const struct buffer *text)
{
    size_t found = 0;
    for (size_t end = LOG_EDGE_SIZE; end <= text->size; end++) {
        if ((!ends_line(text->data[end - 1]) && end < text->size) ||
            !log_bookmark_fits_tail(bookmark, text->data + end - LOG_EDGE_SIZE))
            continue;
        if (found)
            return 0;
        found = end;
    }
    return found;
}

static enum search search_last_lines(struct log_fetch *fetch, int age, const char *lines,
                                     struct error *err)
{
    SCOPED(download) download = download_of(fetch, age, err);
    if (!request_lines(&download, lines))
        return FAILED;
    const size_t end = find_bookmark(fetch->bookmark, &download.text);
    if (!end)
        return NOT_THERE;
    log_edges_add(&download.edges, download.text.data, end);
    train_reports_pass(&download.reports, download.text.data, end);
    download.edges.size = fetch->bookmark->size;
    return send_rest(&download, end) ? FOUND : FAILED;
}

/* Nothing tells how much lies between, so the note is text of ours, and the log's offsets are no
 * longer the file's. */
static bool skip_to_last_lines(struct log_fetch *fetch, int age, struct error *err)
{
    static const char note[] = LOG_NOTE "text dropped, since Ray gives only a large file's end]\n";
    SCOPED(download) download = download_of(fetch, age, err);
    if (!request_lines(&download, MANY_LINES))
        return false;
    fetch->has_left_gap = true;
    download.edges.size = fetch->bookmark->size;
    return send_text(&download, note, strlen(note)) && send_rest(&download, 0);
}

static enum search search_whole(struct log_fetch *fetch, int age, struct error *err)
{
    SCOPED(download) download = download_of(fetch, age, err);
    download.is_whole = true;
    const bool ok = request_lines(&download, ALL_LINES);
    if (download.is_other_file || (ok && download.edges.size < fetch->bookmark->size))
        return NOT_THERE;
    if (ok)
        return send_rest(&download, 0) ? FOUND : FAILED;
    if (fetch->sink_failed || fetch->bookmark->size <= MAX_FETCHED)
        return FAILED;
    const enum search near_end = search_last_lines(fetch, age, MANY_LINES, err);
    return near_end != NOT_THERE ? near_end : skip_to_last_lines(fetch, age, err) ? FOUND : FAILED;
}

/* Sends the rest of the file, if the bookmark is in it. */
static enum search search(struct log_fetch *fetch, int age, struct error *err)
{
    const int64_t size = fetch->bookmark->size;
    enum search result = NOT_THERE;
    if (size > FETCHED_WHOLE)
        result = search_last_lines(fetch, age, FEW_LINES, err);
    if (size > FETCHED_WHOLE && result == NOT_THERE)
        result = search_last_lines(fetch, age, MANY_LINES, err);
    return result == NOT_THERE && size <= MAX_FETCHED ? search_whole(fetch, age, err) : result;
}

/* The bookmark stays behind an empty file, as it does in the store. */
static bool fetch_next_file(struct log_fetch *fetch, int age, struct error *err)
{
    const struct log_bookmark before = *fetch->bookmark;
    *fetch->bookmark = (struct log_bookmark){before.start + before.size};
    const bool ok = search_whole(fetch, age, err) != FAILED;
    if (!fetch->bookmark->size)
        *fetch->bookmark = before;
    return ok;
}

bool log_fetch_run(struct log_fetch *fetch, struct error *err)
{
    const struct log_bookmark *bookmark = fetch->bookmark;
    int age = bookmark->size || bookmark->start ? 0 : fetch->rotations;
    enum search result;
    while ((result = search(fetch, age, err)) == NOT_THERE && age < fetch->rotations)
        age++;
    if (result == FAILED)
        return false;
    /* It may have been rotated since it was listed. */
    if (result == NOT_THERE && search(fetch, ++age, err) == FOUND)
        result = FOUND;
    if (fetch->sink_failed)
        return false;
    if (result == NOT_THERE && bookmark->size > MAX_FETCHED)
        return skip_to_last_lines(fetch, 0, err);
    if (result == NOT_THERE) {
        const int64_t sent = fetch->sent;
        const bool ok = fetch_next_file(fetch, 0, err);
        fetch->has_left_gap |= fetch->sent > sent;
        return ok;
    }
    while (age > 0)
        if (!fetch_next_file(fetch, --age, err))
            return false;
    return true;
}
