#include "server/ingest/log_tail.h"

#include "store/base/timestamp.h"
#include "store/model/kinds.h"

enum { MAX_FIRST_LINE = 16 << 10 };

static struct log_file *newest(const struct log_tail *tail)
{
    return &tail->files->items[tail->files->count - 1];
}

/* Of the file's first `size` bytes. False if it has fewer. */
static bool read_edges(struct log_tail *tail, struct log_file *file, int64_t size,
                       struct log_edges *edges)
{
    const size_t edge = log_edge_size(size);
    edges->size = size;
    return log_files_read(tail->files, file, 0, edges->head, edge) == edge &&
           log_files_read(tail->files, file, size - (int64_t)edge, edges->tail, edge) == edge;
}

static bool has_bookmark(struct log_tail *tail, struct log_file *file)
{
    return read_edges(tail, file, tail->bookmark->size, &tail->edges) &&
           log_bookmark_fits(tail->bookmark, &tail->edges);
}

/* Whether it could be a copy, from an earlier time, of the file that the bookmark is in. */
static bool is_earlier_copy(struct log_tail *tail, struct log_file *file)
{
    char head[LOG_EDGE_SIZE];
    const size_t size = log_edge_size(tail->bookmark->size);
    return file->size < tail->bookmark->size &&
           (log_files_read(tail->files, file, 0, head, size) < size ||
            log_bookmark_fits_head(tail->bookmark, head));
}

static bool is_start_of(struct log_tail *tail, struct log_file *copy, struct log_file *original)
{
    struct log_edges a = {0}, b = {0};
    return !copy->unzipped && read_edges(tail, copy, copy->size, &a) &&
           read_edges(tail, original, copy->size, &b) && memcmp(&a, &b, sizeof a) == 0;
}

/* Files that repeat themselves may all fit. One that has not changed since is it; else the first
 * that was written since, for the others were finished before the bookmark's was. */
static struct log_file *find_bookmarked(struct log_tail *tail)
{
    const struct log_bookmark *bookmark = tail->bookmark;
    struct log_file *first = tail->files->items, *last = newest(tail), *found = NULL;
    for (struct log_file *file = first; file <= last; file++)
        if (file->inode == bookmark->inode && file->modified == bookmark->modified &&
            has_bookmark(tail, file))
            return file;
    for (struct log_file *file = first; file <= last; file++) {
        if (found && found->modified > bookmark->modified)
            break;
        found = has_bookmark(tail, file) ? file : found;
    }
    /* Copy-and-truncate may have got as far as the copy. */
    if (found && found != last && last->inode == bookmark->inode && is_start_of(tail, found, last))
        found = last;
    return found && has_bookmark(tail, found) ? found : NULL;
}

static int64_t total_size(const struct log_files *files)
{
    int64_t size = 0;
    for (size_t i = 0; i < files->count; i++)
        size += files->items[i].size;
    return size;
}

static bool is_old_copy(struct log_tail *tail)
{
    const struct log_bookmark *bookmark = tail->bookmark;
    struct log_file *last = newest(tail);
    return last->inode != bookmark->inode &&
           (is_earlier_copy(tail, last) ||
            (bookmark->start && total_size(tail->files) <= bookmark->start + bookmark->size));
}

static struct log_file *first_written_since(struct log_tail *tail)
{
    struct log_file *file = tail->files->items;
    while (file < newest(tail) &&
           (file->modified <= tail->bookmark->modified || is_earlier_copy(tail, file)))
        file++;
    return file;
}

static void enter(struct log_tail *tail, struct log_file *file, int64_t start)
{
    tail->file = file;
    tail->edges.size = 0;
    tail->reports.open_line.size = 0;
    *tail->bookmark = (struct log_bookmark){start};
}

static bool send_block(struct log_tail *tail, size_t size, struct error *err)
{
    struct log_bookmark *bookmark = tail->bookmark;
    const struct log_file *file = tail->file;
    struct buffer *ahead = &tail->ahead;
    bookmark->inode = file->inode;
    bookmark->modified = file->modified;
    bookmark->unread = file->unzipped ? 0 : MAX(0, file->size - tail->edges.size - (int64_t)size);
    tail->log.time = MIN(file->modified, time_now());
    if (!log_block_send(tail->sink, &tail->log, bookmark, &tail->edges, &tail->reports,
                        buffer_text(ahead), size, err))
        return false;
    tail->sent += (int64_t)size;
    ahead->size -= size;
    memmove(ahead->data, ahead->data + size, ahead->size);
    return true;
}

static void describe(struct log_tail *tail)
{
    struct log_files *files = tail->files;
    char *start = arena_alloc(&files->arena, MAX_FIRST_LINE);
    log_report_first_line(&tail->log, start,
                          log_files_read(files, files->items, 0, start, MAX_FIRST_LINE),
                          &files->arena);
}

/* A report may have been half written when the bookmark was set. */
static void recall_open_line(struct log_tail *tail)
{
    const struct log_edges *edges = &tail->edges;
    if (!log_holds_reports(&tail->log) || !edges->size ||
        edges->tail[log_edge_size(edges->size) - 1] == '\n')
        return;
    SCOPED(buffer) text = {0};
    const size_t size = (size_t)MIN(edges->size, MAX_REPORT_LINE);
    text.size = log_files_read(tail->files, tail->file, edges->size - (int64_t)size,
                               buffer_reserve(&text, size), size);
    train_reports_pass(&tail->reports, text.data, text.size);
}

static bool start(struct log_tail *tail, struct error *err)
{
    const struct log_bookmark *bookmark = tail->bookmark;
    tail->state = TAIL_DONE;
    if (!tail->files->count || *tail->files->problem ||
        (!newest(tail)->unzipped && !tail->files->items->unzipped &&
         bookmark->stored >= total_size(tail->files) && bookmark->stored))
        return true;
    describe(tail);
    /* A damaged end of a gzipped file is met again when its turn comes. */
    *tail->files->problem = '\0';
    tail->file = find_bookmarked(tail);
    if (!tail->file && (*tail->files->problem || (tail->may_be_old_copy && is_old_copy(tail))))
        return true;
    tail->state = TAIL_READING;
    if (tail->file) {
        recall_open_line(tail);
        return true;
    }
    /* Its file is gone, or truncated. What that was seen to hold is marked as dropped. */
    enter(tail, first_written_since(tail), bookmark->start + bookmark->size + bookmark->unread);
    return send_block(tail, 0, err);
}

/* The bookmark stays behind an empty file, which it could not be told from any other by. */
static void leave_file(struct log_tail *tail)
{
    struct log_file *next = tail->file + 1;
    while (next <= newest(tail) && !next->size)
        next++;
    if (next > newest(tail) || *tail->files->problem) {
        tail->state = TAIL_DONE;
        return;
    }
    enter(tail, next, tail->bookmark->start + tail->bookmark->size);
    tail->bookmark->inode = next->inode;
    tail->bookmark->modified = next->modified;
}

/* Says whether it reached the end, as of when the file was opened: its time is as of then. */
static bool read_ahead(struct log_tail *tail)
{
    struct buffer *ahead = &tail->ahead;
    const int64_t offset = tail->edges.size + (int64_t)ahead->size;
    const int64_t left = tail->file->unzipped ? INT64_MAX : MAX(0, tail->file->size - offset);
    const size_t wanted = (size_t)MIN(left, (int64_t)(LOG_CHUNK_SIZE - ahead->size));
    ahead->size +=
        log_files_read(tail->files, tail->file, offset, buffer_reserve(ahead, wanted), wanted);
    return ahead->size < LOG_CHUNK_SIZE;
}

static bool was_truncated(struct log_tail *tail, bool is_at_end)
{
    const int64_t reached = tail->edges.size + (int64_t)tail->ahead.size;
    return !tail->file->unzipped &&
           ((is_at_end && reached < tail->file->size) || !has_bookmark(tail, tail->file));
}

bool log_tail_step(struct log_tail *tail, struct error *err)
{
    if (tail->state == TAIL_STARTING && !start(tail, err))
        return false;
    if (tail->state != TAIL_READING)
        return true;
    const bool is_at_end = read_ahead(tail);
    const size_t size = log_block_size(tail->ahead.data, tail->ahead.size);
    if (was_truncated(tail, is_at_end))
        tail->state = *tail->files->problem ? TAIL_DONE : TAIL_INTERRUPTED;
    else if (!size)
        leave_file(tail);
    else if (tail->holds_open_line && is_at_end && tail->file == newest(tail) &&
             tail->ahead.data[size - 1] != '\n')
        tail->state = TAIL_HOLDING;
    else
        return send_block(tail, size, err);
    return true;
}

void log_tail_release(struct log_tail *tail)
{
    buffer_release(&tail->ahead);
    train_reports_release(&tail->reports);
}
