/* Schemas for worlds, in the database of TEST_POSTGRES. Migrating one takes longer than most tests
 * do, so they are emptied and used again, and dropped when the program ends. */
#pragma once

#include <stdbool.h>

struct test_schema;

/* It has no rows, and perhaps no tables. */
struct test_schema *schema_take(void);
const char *schema_url(const struct test_schema *schema);

/* One whose tables may not be as the migrations left them is not used again. */
void schema_give_back(struct test_schema *schema, bool is_sound);
