/* Whose a database is, who may write it, and how it is migrated. */
#include "tests/support/events.h"

#include "store/admin/older.h"
#include "store/base/embedded.h"
#include "store/db/engine.h"
#include "store/db/migrate.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

static const char *path_of(struct world *world, const char *name)
{
    return text_of(world, "%s/%s", world->folder, name);
}

static void run_as_another_program(const char *path, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static const char *refusal(struct world *world, struct store_options options)
{
    struct store *store = NULL;
    struct error err;
    assert_false(store_open(&store, &options, &err));
    return text_of(world, "%s", err.message);
}

static void assert_refused_untouched(struct world *world, const char *path, const char *why)
{
    const struct bytes before = read_file(world, path);
    struct store *store;
    struct error err;

    assert_contains(refusal(world, (struct store_options){path}), why);
    assert_false(older_open_store(&store, path, NULL, &err));
    assert_contains(err.message, why);

    const struct bytes after = read_file(world, path);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
}

static void a_database_from_a_newer_version_is_refused_untouched(void **state)
{
    struct world *world = *state;
    stop_store(world);
    run_as_another_program(world->options.location, "PRAGMA user_version = 999");
    assert_refused_untouched(world, world->options.location,
                             "a newer runledger wrote it (schema 999");
}

static void a_database_of_another_program_is_refused_untouched(void **state)
{
    struct world *world = *state;
    const char *path = path_of(world, "theirs.db");
    run_as_another_program(path, "CREATE TABLE runs (id)");

    assert_refused_untouched(world, path, "not a runledger database");
    assert_int_equal(access(path_of(world, "theirs.db.lock"), F_OK), -1);
}

static void what_is_no_database_is_refused_untouched(void **state)
{
    struct world *world = *state;
    const char *path = path_of(world, "notes.txt");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("These are someone's notes, and must stay as they are.\n", file);
    fclose(file);

    assert_refused_untouched(world, path, "nor any SQLite file");
    assert_contains(refusal(world, (struct store_options){world->folder}), "it is not a file");
    assert_contains(refusal(world, (struct store_options){path_of(world, "no/such.db")}),
                    "No such file or directory");
}

static void a_second_writer_is_told_to_use_the_server_by_any_path(void **state)
{
    struct world *world = *state;
    assert_int_equal(symlink(world->options.location, path_of(world, "link.db")), 0);

    assert_contains(refusal(world, world->options), "use --server");
    assert_contains(refusal(world, (struct store_options){path_of(world, "link.db")}),
                    "use --server");
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);
}

static void a_reader_works_beside_the_writer_and_cannot_write(void **state)
{
    struct world *world = *state;
    struct db *db;
    struct error err;
    int64_t actors = 0;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);
    assert_ok(db_open_reader(&db, world->options.location, 0, &err), err);

    assert_ok(db_get_int(db, "SELECT count(*) FROM actors", NO_ARGS, &actors, &err), err);
    assert_int_equal(actors, 1);
    assert_false(db_run(db, "DELETE FROM actors", NO_ARGS, &err));
    assert_contains(err.message, "readonly");
    db_close(db);
}

static void the_writer_syncs_its_write_ahead_log_fully(void **state)
{
    struct world *world = *state;
    enum { FULL = 2 };
    struct db *db;
    struct error err;
    int64_t synchronous = 0;
    assert_string_equal(sql_column(world, "PRAGMA journal_mode"), "wal");
    stop_store(world);

    assert_ok(db_open_writer(&db, world->options.location, &err), err);
    assert_ok(db_get_int(db, "PRAGMA synchronous", NO_ARGS, &synchronous, &err), err);
    db_close(db);
    assert_int_equal(synchronous, FULL);
}

static void a_migration_that_fails_leaves_nothing_of_itself(void **state)
{
    struct world *world = *state;
    static const struct embedded_file files[] = {
        {"0001_good.sql", "CREATE TABLE one (a)"},
        {"0002_bad.sql", "CREATE TABLE two (a); SELECT * FROM absent"}};
    struct db *db;
    struct error err;
    int64_t version = 0, tables = 0;
    assert_ok(db_open_writer(&db, path_of(world, "new.db"), &err), err);

    assert_false(migrate(db, &(struct embedded_folder){SLICE(files)}, NULL, &err));

    assert_contains(err.message, "migration 0002_bad.sql: database error: no such table: absent");
    assert_ok(db_schema_version(db, &version, &err), err);
    assert_ok(db_get_int(db, "SELECT count(*) FROM sqlite_schema", NO_ARGS, &tables, &err), err);
    db_close(db);
    assert_int_equal(version, 1);
    assert_int_equal(tables, 1);
}

static void migrations_are_numbered_without_gaps_and_all_applied(void **state)
{
    struct world *world = *state;
    for (size_t i = 0; i < sqlite_engine.migrations->count; i++)
        assert_memory_equal(sqlite_engine.migrations->files[i].name,
                            text_of(world, "%04zu_", i + 1), 5);
    assert_string_equal(sql_column(world, "PRAGMA user_version"),
                        text_of(world, "%zu", sqlite_engine.migrations->count));
}

static void a_damaged_history_is_an_error_that_names_its_record(void **state)
{
    struct world *world = *state;
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1);
    stop_store(world);
    run_as_another_program(world->options.location, "UPDATE actors SET history = x'7f'");
    restart_store(world);

    assert_problem(get(world, "/api/v1/actors/a1"), 500,
                   "the stored history of actor 'a1' is damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_database_from_a_newer_version_is_refused_untouched),
        WORLD_TEST(a_database_of_another_program_is_refused_untouched),
        WORLD_TEST(what_is_no_database_is_refused_untouched),
        WORLD_TEST(a_second_writer_is_told_to_use_the_server_by_any_path),
        WORLD_TEST(a_reader_works_beside_the_writer_and_cannot_write),
        WORLD_TEST(the_writer_syncs_its_write_ahead_log_fully),
        WORLD_TEST(a_migration_that_fails_leaves_nothing_of_itself),
        WORLD_TEST(migrations_are_numbered_without_gaps_and_all_applied),
        WORLD_TEST(a_damaged_history_is_an_error_that_names_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
