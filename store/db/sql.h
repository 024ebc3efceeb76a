/* SQL under construction. Values are always bound; names come only from a kind's table. */
#pragma once

#include "store/base/buffer.h"
#include "store/db/db.h"

struct sql {
    struct buffer text;
    struct value *values;
    size_t count;
    struct arena arena; /* for the list of values, and any text that they need */
};

static inline void sql_add(struct sql *sql, const char *text)
{
    buffer_puts(&sql->text, text);
}

#define sql_format(sql, ...) buffer_printf(&(sql)->text, __VA_ARGS__)

/* Adds `before`, then a placeholder for `value`. */
void sql_bind(struct sql *sql, const char *before, struct value value);

static inline const char *sql_text(struct sql *sql)
{
    return buffer_text(&sql->text);
}

static inline struct args sql_args(const struct sql *sql)
{
    return (struct args){sql->values, sql->count};
}

void sql_reset(struct sql *sql);
void sql_release(struct sql *sql);
