#include "api/logs/line_token.h"

#include "store/base/encoding.h"
#include "store/base/hash.h"

/* Catches a token that was cut, mistyped, or made for another list. It is no signature. */
static uint32_t checksum(const char *bytes, size_t size)
{
    return (uint32_t)hash_bytes(hash_text(0, "lines"), bytes, size);
}

static void put_place(struct buffer *out, const struct line_place *place)
{
    const int64_t numbers[] = {place->time, place->tie, place->log, place->line, place->part};
    for (size_t i = 0; i < COUNT(numbers); i++)
        zigzag_put(out, numbers[i]);
}

static void scan_place(struct scanner *in, struct line_place *place)
{
    int64_t *const numbers[] = {&place->time, &place->tie, &place->log, &place->line, &place->part};
    for (size_t i = 0; i < COUNT(numbers); i++)
        *numbers[i] = zigzag_scan(in);
    in->failed |= place->part < -(int64_t)UINT32_MAX || place->part > UINT32_MAX;
}

const char *line_token_write(const struct line_cursor *cursor, struct arena *arena)
{
    if (!cursor)
        return NULL;
    SCOPED(buffer) bytes = {0};
    put_place(&bytes, &cursor->from);
    varint_put(&bytes, cursor->tail);
    varint_put(&bytes, cursor->skip);
    if (cursor->skip)
        put_place(&bytes, &cursor->window_end);
    varint_put(&bytes, checksum(bytes.data, bytes.size));

    SCOPED(buffer) token = {0};
    base64url_encode(&token, bytes.data, bytes.size);
    return arena_copy(arena, token.data, token.size);
}

bool line_token_read(const char *token, struct line_cursor *cursor, struct error *err)
{
    SCOPED(buffer) bytes = {0};
    const bool is_base64 = base64_decode(&bytes, token, strlen(token));
    const char *start = buffer_text(&bytes);
    struct scanner in = {start, start + bytes.size};
    *cursor = (struct line_cursor){0};
    scan_place(&in, &cursor->from);
    cursor->tail = varint_scan(&in);
    cursor->skip = varint_scan(&in);
    if (cursor->skip)
        scan_place(&in, &cursor->window_end);
    const uint32_t expected = checksum(start, (size_t)(in.next - start));
    return (is_base64 && varint_scan(&in) == expected && !in.failed && in.next == in.end) ||
           error_invalid(err, "after: expected the `next` token of a page of lines");
}
