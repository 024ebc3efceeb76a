#include "tests/support/world.h"

#include "store/base/encoding.h"
#include "store/db/db.h"
#include "store/db/migrate.h"
#include "store/write/rechecks.h"
#include "tests/support/schemas.h"

#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static _Atomic int64_t clock_time;

static int64_t read_clock(void)
{
    return clock_time;
}

/* Migrating takes longer than most tests do, so only the first file is, and the others are copies.
 */
static const char *make_file(struct world *world)
{
    static struct buffer migrated;
    const char *path = text_of(world, "%s/test.db", world->folder);
    if (migrated.size) {
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        assert_int_equal(fwrite(migrated.data, 1, migrated.size, file), migrated.size);
        assert_int_equal(fclose(file), 0);
        return path;
    }
    struct db *db;
    struct error err;
    assert_ok(db_open_writer(&db, path, &err), err);
    assert_ok(migrate(db, db_migrations(db), NULL, &err), err);
    db_close(db);
    const struct bytes contents = read_file(world, path);
    buffer_append(&migrated, contents.data, contents.size);
    return path;
}

static struct world *create(void)
{
    struct world *world = heap_alloc(sizeof *world);
    const char *temporary = getenv("TMPDIR");
    world->folder = mkdtemp(text_of(world, "%s/runledger-XXXXXX", temporary ? temporary : "/tmp"));
    assert_non_null(world->folder);
    world->schema = getenv("TEST_POSTGRES") ? schema_take() : NULL;
    world->options = (struct store_options){.location = world->schema ? schema_url(world->schema)
                                                                      : make_file(world),
                                            .grace = GRACE * SECOND,
                                            .stall_after = STALL_AFTER * SECOND,
                                            .lost_after = LOST_AFTER * SECOND,
                                            .clock = read_clock};
    world->api.max_body = MIB(128);
    world->trees = json_array();
    restart_store(world);
    return world;
}

int world_setup(void **state)
{
    clock_time = time_at(NOW);
    *state = create();
    return 0;
}

struct world *another_world(struct world *world)
{
    struct world *other = create();
    other->other = world->other;
    world->other = other;
    return other;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    return remove(path);
}

void close_world(struct world *world)
{
    stop_store(world);
    if (world->schema)
        schema_give_back(world->schema, !world->was_tampered_with);
    world->schema = NULL;
}

int world_teardown(void **state)
{
    int failed = 0;
    for (struct world *world = *state, *next; world; world = next) {
        next = world->other;
        close_world(world);
        failed |= nftw(world->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
        json_decref(world->trees);
        arena_release(&world->arena);
        free(world);
    }
    return failed;
}

void stop_store(struct world *world)
{
    store_close(world->api.store);
    world->api.store = NULL;
}

void restart_store(struct world *world)
{
    struct error err;
    stop_store(world);
    assert_ok(store_open(&world->api.store, &world->options, &err), err);
}

static bool await_rechecks(void *context, struct txn *txn, struct error *err)
{
    struct db *db;
    int64_t due;
    if (!txn_reader(txn, &db, err) || !rechecks_next_due(db, &due, err))
        return false;
    if (due <= txn_now(txn))
        txn_continue_later(txn);
    return true;
}

void pass_seconds(struct world *world, int64_t seconds)
{
    struct error err;
    clock_time += seconds * SECOND;
    if (world->api.store)
        assert_ok(store_write(world->api.store, await_rechecks, NULL, &err), err);
}

int64_t time_at(int64_t seconds)
{
    return (EPOCH + seconds) * SECOND;
}

const char *time_text(struct world *world, int64_t seconds)
{
    SCOPED(buffer) text = {0};
    time_put(&text, time_at(seconds));
    return arena_copy(&world->arena, text.data, text.size);
}

const char *repeated(struct world *world, const char *text, size_t times)
{
    const size_t size = strlen(text);
    char *result = arena_alloc(&world->arena, size * times + 1);
    for (size_t i = 0; i < size * times; i++)
        result[i] = text[i % size];
    return result;
}

const char *double_quoted(struct world *world, const char *text)
{
    char *copy = arena_string(&world->arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

json_t *strict_json(struct world *world, const char *text, size_t size)
{
    json_error_t why;
    json_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &why);
    if (!json)
        fail_msg("not strict JSON (%s): %.*s", why.text, (int)MIN(size, 900), text);
    json_array_append_new(world->trees, json);
    return json;
}

struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

struct bytes read_file(struct world *world, const char *path)
{
    enum { CHUNK = 1 << 16 };
    SCOPED(buffer) contents = {0};
    gzFile file = gzopen(path, "rb");
    if (!file)
        fail_msg("cannot open %s", path);
    for (int size; (size = gzread(file, buffer_reserve(&contents, CHUNK), CHUNK)) > 0;)
        contents.size += (size_t)size;
    assert_int_equal(gzclose(file), Z_OK);
    return (struct bytes){arena_copy(&world->arena, contents.data, contents.size), contents.size};
}

struct bytes gzipped(struct world *world, struct bytes plain)
{
    const size_t room = compressBound(plain.size) + 32;
    char *zipped = arena_alloc(&world->arena, room + 1);
    z_stream zlib = {.next_in = (Bytef *)plain.data,
                     .avail_in = (uInt)plain.size,
                     .next_out = (Bytef *)zipped,
                     .avail_out = (uInt)room};
    assert_int_equal(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return (struct bytes){zipped, room - zlib.avail_out};
}

bool bytes_contain(struct bytes bytes, const char *text)
{
    return memmem(bytes.data, bytes.size, text, strlen(text));
}

const char *sql_column(struct world *world, const char *sql)
{
    struct error err;
    SCOPED(buffer) cells = {0};
    SCOPED(snapshot) snapshot = {0};
    assert_ok(snapshot_take(&snapshot, world->api.store, &err), err);
    SCOPED(stmt) row = stmt_start(snapshot.db, sql, NO_ARGS);
    while (stmt_next(&row)) {
        const struct value cell = stmt_value(&row, 0);
        buffer_puts(&cells, cells.size ? " " : "");
        if (cell.type == VALUE_INT)
            buffer_put_int(&cells, cell.integer);
        else if (cell.type == VALUE_BYTES)
            hex_encode(&cells, cell.text, cell.size);
        else
            buffer_puts(&cells, cell.type == VALUE_TEXT ? cell.text : "null");
    }
    assert_ok(stmt_finish(&row, &err), err);
    return arena_string(&world->arena, buffer_text(&cells));
}

struct statement {
    const char *sql;
    struct value value;
};

static bool run_statement(void *context, struct txn *txn, struct error *err)
{
    const struct statement *statement = context;
    struct db *db;
    return txn_reader(txn, &db, err) && db_run(db, statement->sql, ARGS(statement->value), err);
}

void sql_write(struct world *world, const char *sql, struct value value)
{
    struct error err;
    world->was_tampered_with = true;
    assert_ok(store_write(world->api.store, run_statement, &(struct statement){sql, value}, &err),
              err);
}
