/* Most of what a one-row INSERT costs the server is getting ready for it. So a transaction's plain
 * inserts are held back and sent many rows at a time, before any statement that names their table.
 */
#include "store/base/text.h"
#include "store/postgres/connection.h"

#define INSERT "INSERT INTO "
#define VALUES " VALUES "

enum { MAX_ROWS = 64, MAX_BYTES = 1 << 20 };

struct held_rows {
    const char *table;
    const char *head; /* the statement, up to its first row */
    size_t width, rows;
    struct value *values;
    struct arena arena; /* for their text */
};

static void put_rows(struct buffer *sql, size_t width, size_t rows)
{
    for (size_t i = 0; i < width * rows; i++) {
        buffer_puts(sql, i % width ? ", ?" : i ? "), (?" : "(?");
        buffer_put_int(sql, (int64_t)i + 1);
    }
    buffer_put(sql, ')');
}

/* Only a few numbers of rows are used, so that their statements stay prepared. */
static void send_rows(struct postgres *self, struct held_rows *held)
{
    SCOPED(buffer) sql = {0};
    const struct value *values = held->values;
    for (size_t rows = MAX_ROWS; held->rows; held->rows -= rows, values += rows * held->width) {
        while (rows > held->rows)
            rows /= 4;
        sql.size = 0;
        buffer_puts(&sql, held->head);
        put_rows(&sql, held->width, rows);
        postgres_queue(self, buffer_text(&sql), (struct args){values, rows * held->width});
    }
    arena_reset(&held->arena);
}

/* NULL unless the statement is one row of arguments, and no more. */
static struct held_rows *describe(const char *sql, size_t width, struct arena *arena)
{
    const char *values = strstr(sql, VALUES), *table = sql + strlen(INSERT);
    SCOPED(buffer) row = {0};
    put_rows(&row, width, 1);
    if (!values || !text_equal(values + strlen(VALUES), buffer_text(&row)))
        return NULL;
    struct held_rows *held = ARENA_NEW(arena, struct held_rows, 1);
    held->table = arena_copy(arena, table, strcspn(table, " "));
    held->head = arena_copy(arena, sql, (size_t)(values - sql) + strlen(VALUES));
    held->width = width;
    held->values = ARENA_NEW(arena, struct value, width * MAX_ROWS);
    return held;
}

bool postgres_hold_insert(struct postgres *self, const char *sql, struct args args)
{
    if (!self->is_in_transaction || !text_starts_with(sql, INSERT))
        return false;
    const size_t known = self->inserts.count;
    struct map_entry *entry = map_entry(&self->inserts, &self->inserts_arena, sql, strlen(sql));
    if (self->inserts.count > known)
        entry->value = describe(sql, args.count, &self->inserts_arena);
    struct held_rows *held = entry->value;
    if (!held)
        return false;
    for (size_t i = 0; i < args.count; i++)
        held->values[held->rows * held->width + i] = value_copy(&held->arena, args.values[i]);
    if (++held->rows == MAX_ROWS || held->arena.size > MAX_BYTES)
        send_rows(self, held);
    return true;
}

void postgres_send_inserts(struct postgres *self, const char *sql)
{
    for (struct map_entry *entry = self->inserts.first; entry; entry = entry->next) {
        struct held_rows *held = entry->value;
        if (held && held->rows && (!sql || strstr(sql, held->table)))
            send_rows(self, held);
    }
}

void postgres_drop_inserts(struct postgres *self)
{
    for (struct map_entry *entry = self->inserts.first; entry; entry = entry->next)
        if (entry->value)
            arena_release(&((struct held_rows *)entry->value)->arena);
    self->inserts = (struct map){0};
    arena_release(&self->inserts_arena);
}
