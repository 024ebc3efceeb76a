/* What store/sqlite/ and store/postgres/ each supply. db.h says what the functions do. */
#pragma once

#include "store/base/map.h"
#include "store/db/db.h"

/* An engine's connection starts with this. */
struct db {
    const struct engine *engine;
    bool writes;
    bool precedes_writer;
    int64_t time_limit;
    enum arrival arrival;
    bool uses_reserve;
    const char *team;

    struct map serials; /* the last of each table, in this transaction */
    struct arena arena;
};

struct engine {
    const struct embedded_folder *migrations;
    bool is_shared;

    const char *(*name)(const char *location, struct arena *arena);

    /* Gives a connection like `model` even if it fails, for closing. */
    bool (*open)(struct db **db, struct db model, const char *location, struct error *err);
    void (*close)(struct db *db);

    bool (*begin)(struct db *db, struct error *err);
    bool (*commit)(struct db *db, struct error *err);
    void (*rollback)(struct db *db);
    bool (*recover)(struct db *db, const struct error *failure);

    bool (*schema_version)(struct db *db, int64_t *version, struct error *err);
    bool (*migrate_to)(struct db *db, int64_t version, const char *script, struct error *err);
    bool (*backup)(const char *location, const char *path, struct error *err);

    bool (*run)(struct db *db, const char *sql, struct args args, struct error *err);
    struct stmt (*start)(struct db *db, const char *sql, struct args args);
    bool (*next)(struct stmt *stmt);
    struct value (*value)(struct stmt *stmt, int column);
    const char *(*column_name)(struct stmt *stmt, int column);
    bool (*succeeded)(struct stmt *stmt, struct error *err);
    void (*release)(struct stmt *stmt);
    bool (*expect_bulk)(struct db *db, struct error *err);

    /* NULL where the engine has nothing to do. */
    bool (*probe)(struct db *db, struct error *err);
    bool (*claim)(struct db *db, const char *name, bool *is_ours, struct error *err);
    bool (*check)(struct db *db, fault_function *tell, void *context, struct error *err);
    struct disk_use (*disk_use)(const char *location);
};

extern const struct engine sqlite_engine, postgres_engine;

/* Refusals that read the same from either. */
bool engine_check_version(int64_t version, struct error *err);
bool engine_timed_out(struct error *err);
