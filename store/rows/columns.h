/* A field's value as its column holds it. Most are as they are, but bulky JSON is compressed, and a
 * task's id is not kept a second time beside the id of its attempt, which starts with it. */
#pragma once

#include "store/base/map.h"
#include "store/db/sql.h"
#include "store/model/record.h"

/* Compresses the batch's values now, so that the writer need not. Any thread may. */
void columns_prepare(struct batch *batch);

/* Adds those values to `compressed`, which must be emptied before the batch is released. */
void columns_take_prepared(const struct batch *batch, struct map *compressed, struct arena *arena);

/* The result may borrow from the record. */
struct value column_of(const struct record *record, field_id field, const struct map *compressed,
                       struct arena *arena);

/* Sets the field from its column, once the record has its id. False if that is damaged. */
bool column_read(struct record *record, field_id field, struct value column, struct arena *arena);

/* Adds the value of a field that is not compressed, from the table `t`. */
void column_add_sql(struct sql *sql, const struct kind *kind, field_id field);
