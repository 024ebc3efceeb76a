#include "store/write/lookups.h"

struct stmt lookup_start(struct db *db, struct sql *sql, const struct lookup_key *keys,
                         size_t count, const char *select)
{
    /* Keys in no cluster fill the list up to one of a few sizes that stay prepared. */
    const struct lookup_key none = {-1, value_text("-")};
    size_t size = KEYS_PER_LOOKUP;
    while (size / 8 >= count && size > 2)
        size /= 8;
    sql_reset(sql);
    sql_add(sql, "WITH k (place, cluster, text, number, time) AS (VALUES ");
    for (size_t i = 0; i < size; i++) {
        const struct lookup_key *key = i < count ? &keys[i] : &none;
        sql_add(sql, i ? ", (" : "(");
        buffer_put_int(&sql->text, (int64_t)i);
        sql_bind(sql, ", ", value_int(key->cluster));
        sql_bind(sql, ", ", key->text);
        sql_bind(sql, ", ", value_int(key->number));
        sql_bind(sql, ", ", value_int(key->time));
        sql_add(sql, ")");
    }
    sql_add(sql, ") ");
    sql_add(sql, select);
    return stmt_start(db, sql_text(sql), sql_args(sql));
}
