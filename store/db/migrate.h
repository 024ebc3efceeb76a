#pragma once

#include "store/db/db.h"

/* Applies the migrations that the database lacks. Each is all or nothing. */
bool migrate(struct db *db, const struct embedded_folder *migrations, struct error *err);
