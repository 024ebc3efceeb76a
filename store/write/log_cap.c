#include "store/write/log_cap.h"

#include "store/model/kinds.h"

/* The chunks from which anything is dropped, and how many bytes of the two outer ones stay. */
struct middle {
    struct chunks chunks;
    int64_t kept_of_first, kept_of_last;
};

/* A gap at either side joins it. An unfinished line stays, since it is still to be continued. So
 * does an outer chunk that is in the object store, which the writer must not wait for. */
static struct middle find_middle(struct chunks all, int64_t head, int64_t tail)
{
    size_t first = 0, end = all.count;
    for (; first < end && all.items[first].size <= head; first++)
        head -= all.items[first].size;
    for (;
         end > first && (all.items[end - 1].size <= tail || all.items[end - 1].type == CHUNK_OPEN);
         end--)
        tail -= all.items[end - 1].size;
    while (first && all.items[first - 1].type == CHUNK_GAP)
        first--;
    while (end < all.count && all.items[end].type == CHUNK_GAP)
        end++;
    if (first < end && all.items[first].object) {
        first++;
        head = 0;
    }
    if (end > first && all.items[end - 1].object) {
        end--;
        tail = 0;
    }
    return (struct middle){{all.items + first, end - first}, head, MAX(tail, 0)};
}

/* The whole lines within the first `kept` bytes of the chunk. */
static bool pack_head(struct log_edit *edit, const struct chunk *first, int64_t kept,
                      struct chunks *head, struct arena *arena, struct error *err)
{
    struct chunk chunk;
    struct log_text text;
    *head = (struct chunks){0};
    if (first->type == CHUNK_GAP || first->object)
        return true;
    if (!log_edit_read(edit, first->position, &chunk, &text, arena, err))
        return false;
    text =
        log_text_slice(&text, 0, log_text_line_start(&text, MIN((size_t)kept, text.size)), arena);
    *head = log_chunks_pack(&text, arena);
    return true;
}

/* The lines that reach into the last `kept` bytes of the chunk. */
static bool pack_tail(struct log_edit *edit, const struct chunk *last, int64_t kept,
                      struct chunks *tail, struct arena *arena, struct error *err)
{
    struct chunk chunk;
    struct log_text text;
    *tail = (struct chunks){0};
    if (last->type == CHUNK_GAP || last->object)
        return true;
    if (!log_edit_read(edit, last->position, &chunk, &text, arena, err))
        return false;
    const size_t from = log_text_line_start(&text, text.size - MIN((size_t)kept, text.size));
    text = log_text_slice(&text, from, text.size, arena);
    if (text.size && text.bytes[text.size - 1] == '\n')
        *tail = log_chunks_pack(&text, arena);
    return true;
}

static void add_up(struct chunk *sum, struct chunks chunks, int sign)
{
    for (size_t i = 0; i < chunks.count; i++) {
        sum->count += sign * chunks.items[i].count;
        sum->source_size += sign * chunks.items[i].source_size;
    }
}

bool log_cap(struct log_edit *edit, int64_t limit, struct error *err)
{
    if (!limit || log_edit_figure(edit, LOG_TEXT_BYTES) <= limit)
        return true;
    SCOPED(arena) arena = {0};
    struct chunks all, head, tail;
    const struct chunk_query query = {log_edit_owner(edit), 0, INT64_MAX};
    if (!chunks_select(edit->set->db, &query, &all, &arena, err))
        return false;
    const struct middle middle = find_middle(all, limit / 2, limit / 16 * 7);
    if (!middle.chunks.count)
        return true;
    const struct chunk *first = middle.chunks.items, *last = first + middle.chunks.count - 1;
    if (!pack_head(edit, first, middle.kept_of_first, &head, &arena, err) ||
        !pack_tail(edit, last, middle.kept_of_last, &tail, &arena, err))
        return false;

    struct chunk dropped = {0}, place = *first;
    add_up(&dropped, middle.chunks, 1);
    add_up(&dropped, head, -1);
    add_up(&dropped, tail, -1);
    if (dropped.count <= 0)
        return true;
    const int64_t time = head.count ? head.items[head.count - 1].last_time : first->first_time;
    struct chunk gap =
        log_chunk_of_gap(dropped.source_size, dropped.count > 1 ? dropped.count : 0, time, &arena);
    return log_edit_delete(edit, middle.chunks, err) && log_edit_insert(edit, head, &place, err) &&
           log_edit_insert(edit, (struct chunks){&gap, 1}, &place, err) &&
           log_edit_insert(edit, tail, &place, err);
}
