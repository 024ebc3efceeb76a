#include "server/wrapper/backlog.h"

#include <inttypes.h>

void backlog_init(struct backlog *backlog, size_t limit)
{
    *backlog = (struct backlog){PTHREAD_MUTEX_INITIALIZER, limit};
}

void backlog_release(struct backlog *backlog)
{
    for (struct outgoing_log *log = backlog->first; log; log = log->next_in_turn)
        buffer_release(&log->waiting);
    arena_release(&backlog->arena);
}

static size_t waiting_size(const struct outgoing_log *log)
{
    return log->waiting.size - log->start;
}

static void enqueue(struct backlog *backlog, struct outgoing_log *log)
{
    log->next_in_turn = NULL;
    *(backlog->queued++ ? &backlog->last->next_in_turn : &backlog->first) = log;
    backlog->last = log;
}

/* It gives the memory back once half is unused, so that each byte is moved about once. */
static void remove_oldest(struct backlog *backlog, struct outgoing_log *log, size_t size)
{
    log->start += size;
    backlog->size -= size;
    if (log->start < waiting_size(log))
        return;
    struct buffer rest = {0};
    buffer_append(&rest, log->waiting.data + log->start, waiting_size(log));
    buffer_release(&log->waiting);
    log->waiting = rest;
    log->start = 0;
}

/* A quarter, and on to a line's start: the end of a line could hold a secret without its name. */
static void drop_oldest(struct backlog *backlog, struct outgoing_log *log)
{
    const char *text = log->waiting.data + log->start;
    const size_t all = waiting_size(log), least = all / 4;
    const char *newline = memchr(text + least, '\n', all - least - 1);
    const size_t size = newline ? (size_t)(newline + 1 - text) : least;
    log->dropped += (int64_t)size;
    backlog->dropped += (int64_t)size;
    remove_oldest(backlog, log, size);
}

void backlog_add(struct backlog *backlog, int64_t rank, enum output_stream stream, const char *text,
                 size_t size)
{
    const int64_t key[] = {rank, stream};
    pthread_mutex_lock(&backlog->lock);
    struct map_entry *entry = map_entry(&backlog->logs, &backlog->arena, key, sizeof key);
    struct outgoing_log *log = entry->value;
    if (!log) {
        entry->value = log = ARENA_NEW(&backlog->arena, struct outgoing_log, 1);
        *log = (struct outgoing_log){rank, stream};
    }
    if (size && !waiting_size(log))
        enqueue(backlog, log);
    buffer_append(&log->waiting, text, size);
    backlog->size += size;
    if (backlog->size > backlog->limit) {
        const size_t average = backlog->size / backlog->queued;
        for (log = backlog->first; log; log = log->next_in_turn)
            if (waiting_size(log) >= average)
                drop_oldest(backlog, log);
    }
    pthread_mutex_unlock(&backlog->lock);
}

struct outgoing_log *backlog_take(struct backlog *backlog, size_t most, struct buffer *out)
{
    pthread_mutex_lock(&backlog->lock);
    struct outgoing_log *log = backlog->first;
    if (log) {
        if (log->dropped)
            buffer_printf(out, "%s[runledger: %" PRId64 " bytes dropped]\n",
                          log->is_in_line ? "\n" : "", log->dropped);
        log->dropped = 0;
        const size_t size = MIN(most, waiting_size(log));
        buffer_append(out, log->waiting.data + log->start, size);
        log->is_in_line = out->data[out->size - 1] != '\n';
        remove_oldest(backlog, log, size);
        backlog->first = log->next_in_turn;
        backlog->queued--;
        if (waiting_size(log))
            enqueue(backlog, log);
    }
    pthread_mutex_unlock(&backlog->lock);
    return log;
}

struct backlog_count backlog_count(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    const struct backlog_count count = {backlog->queued, backlog->size, backlog->dropped};
    pthread_mutex_unlock(&backlog->lock);
    return count;
}
