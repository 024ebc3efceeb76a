/* A record as a row of its kind's table. */
#pragma once

#include "store/base/map.h"
#include "store/db/sql.h"
#include "store/model/field_set.h"
#include "store/model/record.h"

/* The id of the row's cluster. */
#define SQL_CLUSTER_ID "(SELECT k.id FROM cluster_keys k WHERE k.key = t.cluster)"

struct row_key {
    int64_t serial; /* 0 until it is stored */
    int64_t cluster;
};

/* How much of a row is read. */
struct row_part {
    bool with_history;
    const field_set *only; /* beside the id and the cluster; NULL for all, as a history needs */
};

#define WHOLE_ROW ((struct row_part){.with_history = true})

/* Adds the columns that row_read() takes, from the table `t`. */
void row_add_columns(struct sql *sql, const struct kind *kind, bool with_cluster,
                     struct row_part part);

/* Reads those columns, from `column` on. `cluster` is borrowed, and null if it is among them. A
 * damaged record gets the values that can be read, and no history. */
void row_read(struct stmt *row, int column, struct value cluster, struct row_part part,
              struct record *record, struct arena *arena);

/* ERROR_DAMAGED, with the record's name, if part of it could not be read. */
bool row_check_whole(const struct record *record, struct error *err);

/* Fills a record that has only its kind, cluster and id; the serial stays 0 if there is no row. */
bool row_load(struct db *db, struct row_key *key, struct record *record, struct arena *arena,
              struct error *err);

/* Those that follow build their statements in `sql`, which is scratch space. */

enum { ROWS_PER_FETCH = 128 };

struct wanted_row {
    struct row_key *key;
    struct record *record;
};

/* As row_load(), for up to ROWS_PER_FETCH records of one kind, which need have no cluster. */
bool rows_load(struct db *db, struct sql *sql, const struct wanted_row *wanted, size_t count,
               struct arena *arena, struct error *err);

/* Inserts, or updates what differs from `stored`, or deletes a record with no history left.
 * `compressed` is as column_of() takes it. */
bool row_save(struct db *db, struct sql *sql, struct row_key *key, const struct record *stored,
              const struct record *record, const struct map *compressed, struct error *err);

/* Forgets the oldest moves and unparsed events, so that neither table grows for ever. */
bool rows_trim_moves(struct db *db, struct error *err);
bool rows_trim_unparsed(struct db *db, struct error *err);
