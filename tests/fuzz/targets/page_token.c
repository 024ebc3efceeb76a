/* A token gives back its cursor. The checksum is no signature, so a list must also bear a token
 * that holds anything at all. */
#include "tests/fuzz/fuzz.h"

#include "api/query/page_token.h"
#include "store/base/encoding.h"
#include "store/model/kinds.h"
#include "tests/fuzz/worlds.h"

static void forge(struct world *world, struct bytes input)
{
    struct arena *arena = &world->arena;
    struct scanner in = {input.data, input.data + input.size};
    const struct kind *kind = all_kinds[varint_scan(&in) % kind_count];
    const field_id field = (field_id)(varint_scan(&in) % kind->field_count);
    struct query query = {kind, .order = {field, varint_scan(&in) % 2}};
    query.now = (int64_t)(varint_scan(&in) % TIME_MAX);
    struct cursor cursor = {.last_move = zigzag_scan(&in)};
    cursor.place = value_unpack(&in, arena);
    cursor.id = arena_copy(arena, in.next, (size_t)(in.end - in.next));
    cursor.cluster = "train";

    struct error err;
    const char *token = page_token_write(&query, &cursor, arena);
    assert_ok(page_token_read(token, &query, arena, &err), err);
    assert_string_equal(page_token_write(&query, query.after, arena), token);
    assert_string_equal(query.after->id, cursor.id);
    assert_int_equal(query.after->last_move, cursor.last_move);

    const char *target =
        text_of(world, "/api/v1/%s?limit=2&sort=%s%s&after=%s", kind->name,
                query.order.descending ? "-" : "", kind->fields[field].name, token);
    assert_in_range(get(world, target)->status, 200, 499);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    struct query query = {&run_kind, .order = NEWEST_FIRST};
    struct error err;
    const char *text = arena_copy(arena, data, size);
    if (!page_token_read(text, &query, arena, &err))
        assert_contains(err.message, "after: expected");
    in_recorded_world(forge, (struct bytes){text, size});
}
