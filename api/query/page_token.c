#include "api/query/page_token.h"

#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/base/timestamp.h"

/* Catches a token that was cut, mistyped, or made for another list. It is no signature. */
static uint32_t checksum(const struct query *query, const char *bytes, size_t size)
{
    uint64_t order = (uint64_t)query->order.field << 1 | query->order.descending;
    if (query->order.member)
        order = hash_text(order, query->order.member);
    return (uint32_t)hash_bytes(hash_text(order, query->kind->name), bytes, size);
}

const char *page_token_write(const struct query *query, const struct cursor *next,
                             struct arena *arena)
{
    if (!next)
        return NULL;
    SCOPED(buffer) bytes = {0};
    value_pack(&bytes, next->place);
    value_pack(&bytes, value_text(next->id));
    value_pack(&bytes, value_text(next->cluster));
    zigzag_put(&bytes, next->last_move);
    zigzag_put(&bytes, query->kind->fields[query->order.field].flags & IS_LIVE ? query->now : 0);
    varint_put(&bytes, checksum(query, bytes.data, bytes.size));

    SCOPED(buffer) token = {0};
    base64url_encode(&token, bytes.data, bytes.size);
    return arena_copy(arena, token.data, token.size);
}

bool page_token_read(const char *token, struct query *query, struct arena *arena, struct error *err)
{
    SCOPED(buffer) bytes = {0};
    const bool is_base64 = base64_decode(&bytes, token, strlen(token));
    const char *start = buffer_text(&bytes);
    struct scanner in = {start, start + bytes.size};
    const struct value place = value_unpack(&in, arena);
    const struct value id = value_unpack(&in, arena);
    const struct value cluster = value_unpack(&in, arena);
    const int64_t last_move = zigzag_scan(&in);
    const int64_t now = zigzag_scan(&in);
    const uint32_t expected = checksum(query, start, (size_t)(in.next - start));
    if (!is_base64 || varint_scan(&in) != expected || in.failed || in.next != in.end ||
        id.type != VALUE_TEXT || cluster.type != VALUE_TEXT || now < 0 || now >= TIME_MAX)
        return error_invalid(err,
                             "after: expected the `next` token of a page of %s with the same sort",
                             query->kind->name);

    struct cursor *after = ARENA_NEW(arena, struct cursor, 1);
    *after = (struct cursor){place, id.text, cluster.text, last_move};
    query->after = after;
    if (now)
        query->now = now;
    return true;
}
