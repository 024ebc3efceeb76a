#include "tests/support/schemas.h"

#include "store/admin/copy.h"
#include "store/base/timestamp.h"
#include "store/db/db.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct test_schema {
    const char *name, *url;
    bool is_free;
    struct test_schema *next;
};

static struct test_schema *all;
static struct arena arena;

static void run_in_postgres(const char *sql)
{
    struct db *db;
    struct error err;
    assert_ok(db_open_writer(&db, getenv("TEST_POSTGRES"), &err), err);
    assert_ok(db_run(db, sql, NO_ARGS, &err), err);
    db_close(db);
}

static void drop_all(void)
{
    for (const struct test_schema *schema = all; schema; schema = schema->next)
        run_in_postgres(arena_printf(&arena, "DROP SCHEMA %s CASCADE", schema->name));
    arena_release(&arena);
}

struct test_schema *schema_take(void)
{
    struct test_schema *schema = all;
    while (schema && !schema->is_free)
        schema = schema->next;
    if (schema) {
        schema->is_free = false;
        return schema;
    }
    const char *name = arena_printf(&arena, "world_%d_%" PRId64, getpid(), time_now());
    run_in_postgres(arena_printf(&arena, "CREATE SCHEMA %s", name));
    if (!all)
        assert_int_equal(atexit(drop_all), 0);
    schema = ARENA_NEW(&arena, struct test_schema, 1);
    *schema = (struct test_schema){
        name, arena_printf(&arena, "%s?options=-csearch_path%%3D%s", getenv("TEST_POSTGRES"), name),
        .next = all};
    return all = schema;
}

const char *schema_url(const struct test_schema *schema)
{
    return schema->url;
}

void schema_give_back(struct test_schema *schema, bool is_sound)
{
    SCOPED(arena) scratch = {0};
    SCOPED(buffer) sql = {0};
    struct table *tables;
    const size_t count = copy_tables(&tables, &scratch);
    buffer_puts(&sql, "DO $$ BEGIN");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, " DELETE FROM %s.%s;", schema->name, tables[i].name);
    buffer_puts(&sql, " END $$");
    if (is_sound)
        run_in_postgres(buffer_text(&sql));
    schema->is_free = is_sound;
}
