/* Preparing statements, binding their arguments, and reading their rows. */
#include <stdio.h>

#include "store/postgres/connection.h"

/* Users' queries come in any number of shapes. Past this many, the cache starts over. */
enum { MAX_CACHED_STATEMENTS = 256 };

/* libpq keeps every reply until it is read. */
enum { MAX_QUEUED = 8192 };

/* A plan that suited a small table would otherwise be kept until the table is next analysed. */
enum { STATEMENTS_PER_PLAN = 8192 };

/* As in PostgreSQL's catalogue, pg_type. */
enum {
    BOOL = 16,
    BYTEA = 17,
    INT8 = 20,
    INT2 = 21,
    INT4 = 23,
    TEXT = 25,
    FLOAT8 = 701,
    NUMERIC = 1700
};
enum { AS_TEXT, AS_BINARY };

struct named_statement {
    char name[16];
    Oid *types; /* 0 where the first use had a null, and the server chose */
};

struct bound {
    Oid *types;
    const char **values;
    int *sizes, *formats;
};

static const char *spell(struct value value, struct buffer *scratch, struct arena *arena)
{
    scratch->size = 0;
    if (value.type == VALUE_INT)
        buffer_put_int(scratch, value.integer);
    else
        buffer_put_real(scratch, value.real);
    return arena_copy(arena, scratch->data, scratch->size);
}

/* Numbers go as text, which suits whichever type the server chose. */
static struct bound bind(struct postgres *self, struct args args)
{
    static const Oid types[] = {
        [VALUE_INT] = INT8, [VALUE_REAL] = FLOAT8, [VALUE_TEXT] = TEXT, [VALUE_BYTES] = BYTEA};
    struct arena *arena = &self->arguments;
    arena_reset(arena);
    const struct bound bound = {
        ARENA_NEW(arena, Oid, args.count), ARENA_NEW(arena, const char *, args.count),
        ARENA_NEW(arena, int, args.count), ARENA_NEW(arena, int, args.count)};
    for (size_t i = 0; i < args.count; i++) {
        const struct value value = args.values[i];
        const bool is_number = value.type == VALUE_INT || value.type == VALUE_REAL;
        if (!value_is_set(value))
            continue;
        bound.types[i] = types[value.type];
        bound.values[i] = is_number ? spell(value, &self->scratch, arena) : value.text;
        bound.sizes[i] = (int)value.size;
        bound.formats[i] = is_number ? AS_TEXT : AS_BINARY;
    }
    return bound;
}

/* ?1 is $1 here. No literal in our SQL has a question mark, since values are always bound. */
static const char *translate(struct postgres *self, const char *sql)
{
    self->scratch.size = 0;
    for (; *sql; sql++)
        buffer_put(&self->scratch, (char)(*sql == '?' ? '$' : *sql));
    return buffer_text(&self->scratch);
}

void postgres_forget_statements(struct postgres *self)
{
    self->statements = (struct map){0};
    self->has_stale_statements = false;
    arena_release(&self->arena);
}

static const struct named_statement *prepare(struct postgres *self, const char *sql,
                                             const Oid *types, size_t count)
{
    if (self->has_stale_statements || self->statements.count >= MAX_CACHED_STATEMENTS) {
        postgres_forget_statements(self);
        postgres_command(self, "DEALLOCATE ALL");
    }
    struct map_entry *entry = map_entry(&self->statements, &self->arena, sql, strlen(sql));
    if (!entry->value) {
        struct named_statement *prepared = entry->value =
            ARENA_NEW(&self->arena, struct named_statement, 1);
        snprintf(prepared->name, sizeof prepared->name, "s%zu", self->statements.count);
        prepared->types = memcpy(ARENA_NEW(&self->arena, Oid, count), types, count * sizeof *types);
        postgres_note_sent(self, PQsendPrepare(self->handle, prepared->name, translate(self, sql),
                                               (int)count, types));
    }
    return entry->value;
}

static bool fits(const struct named_statement *prepared, const Oid *types, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (types[i] && prepared->types[i] && types[i] != prepared->types[i])
            return false;
    return true;
}

void postgres_queue(struct postgres *self, const char *sql, struct args args)
{
    if (self->failure.kind)
        return;
    if (++self->statement_count % STATEMENTS_PER_PLAN == 0)
        postgres_command(self, "DISCARD PLANS");
    const struct bound bound = bind(self, args);
    const struct named_statement *prepared = prepare(self, sql, bound.types, args.count);
    postgres_note_sent(self, fits(prepared, bound.types, args.count)
                                 ? PQsendQueryPrepared(self->handle, prepared->name,
                                                       (int)args.count, bound.values, bound.sizes,
                                                       bound.formats, AS_BINARY)
                                 : PQsendQueryParams(self->handle, translate(self, sql),
                                                     (int)args.count, bound.types, bound.values,
                                                     bound.sizes, bound.formats, AS_BINARY));
}

bool postgres_run(struct db *db, const char *sql, struct args args, struct error *err)
{
    struct postgres *self = postgres_of(db);
    if (!postgres_hold_insert(self, sql, args)) {
        postgres_send_inserts(self, sql);
        postgres_queue(self, sql, args);
    }
    if (self->queued >= MAX_QUEUED || !self->is_in_transaction)
        PQclear(postgres_exchange(self));
    return postgres_is_well(self, err);
}

struct stmt postgres_start(struct db *db, const char *sql, struct args args)
{
    postgres_send_inserts(postgres_of(db), sql);
    postgres_queue(postgres_of(db), sql, args);
    return (struct stmt){db, postgres_exchange(postgres_of(db)), .row = -1};
}

bool postgres_next(struct stmt *stmt)
{
    return stmt->handle && ++stmt->row < PQntuples(stmt->handle);
}

static int64_t read_integer(const char *bytes, int size)
{
    uint64_t bits = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[i];
    return (int64_t)bits;
}

/* A sum of integers: a count of digits, the power of the first, a sign, a scale, and the digits, in
 * base 10,000. */
static int64_t read_whole_numeric(const char *bytes)
{
    const int64_t digits = read_integer(bytes, 2), power = read_integer(bytes + 2, 2);
    int64_t number = 0;
    for (int64_t i = 0; i <= power; i++)
        number = number * 10000 + (i < digits ? read_integer(bytes + 8 + 2 * i, 2) : 0);
    return read_integer(bytes + 4, 2) ? -number : number;
}

struct value postgres_value(struct stmt *stmt, int column)
{
    const PGresult *rows = stmt->handle;
    if (PQgetisnull(rows, stmt->row, column))
        return value_null();
    const char *bytes = PQgetvalue(rows, stmt->row, column);
    const int size = PQgetlength(rows, stmt->row, column);
    switch (PQftype(rows, column)) {
    case BOOL:
    case INT2:
    case INT4:
    case INT8:
        return value_int(read_integer(bytes, size));
    case FLOAT8:
        return (struct value){VALUE_REAL, .integer = read_integer(bytes, size)}; /* the same bits */
    case NUMERIC:
        return value_int(read_whole_numeric(bytes));
    case BYTEA:
        return value_bytes(bytes, (size_t)size);
    default:
        return (struct value){VALUE_TEXT, (uint32_t)size, .text = bytes};
    }
}

const char *postgres_column_name(struct stmt *stmt, int column)
{
    return column < PQnfields(stmt->handle) ? PQfname(stmt->handle, column) : NULL;
}

bool postgres_succeeded(struct stmt *stmt, struct error *err)
{
    return postgres_is_well(postgres_of(stmt->db), err);
}

void postgres_release(struct stmt *stmt)
{
    PQclear(stmt->handle);
}
