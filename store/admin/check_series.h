/* Whether a series' chunks are whole, and agree with its record. */
#pragma once

#include "store/db/db.h"
#include "store/model/record.h"

bool check_series(struct db *db, const struct record *series, struct error *err);
