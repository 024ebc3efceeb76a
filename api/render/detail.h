/* One record in full: its fields, its timeline, and the records that belong to it. */
#pragma once

#include "store/base/json_writer.h"
#include "store/query/query.h"

struct detail {
    struct db *db;
    int64_t now;
    struct arena *arena;
    struct jw *out;
    struct ranks ranks; /* if any, then a large attempt lists only these of its workers */
    bool only_counts_workers;
};

/* The record must have its history. */
bool render_detail(const struct detail *detail, const struct record *record, struct error *err);
