#include "store/db/sql.h"

void sql_bind(struct sql *sql, const char *before, struct value value)
{
    ARENA_PUSH(&sql->arena, sql->values, sql->count) = value;
    sql_add(sql, before);
    buffer_put(&sql->text, '?');
    buffer_put_int(&sql->text, (int64_t)sql->count);
}

void sql_reset(struct sql *sql)
{
    sql->text.size = 0;
    sql->values = NULL;
    sql->count = 0;
    arena_reset(&sql->arena);
}

void sql_release(struct sql *sql)
{
    buffer_release(&sql->text);
    arena_release(&sql->arena);
}
