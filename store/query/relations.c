#include "store/query/relations.h"

#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/query/where.h"

const char *relation_name_of(const struct kind *kind)
{
    if (kind == &attempt_kind)
        return "host";
    return kind == &task_kind ? "of_operator" : NULL;
}

enum relation relation_named(const struct kind *kind, const char *name)
{
    const char *its_own = relation_name_of(kind);
    if (!its_own || !text_equal(its_own, name))
        return RELATION_NONE;
    return kind == &attempt_kind ? RELATION_HOST : RELATION_OPERATOR;
}

void relation_add_match(struct sql *sql, const struct filter *filter)
{
    if (filter->relation == RELATION_HOST) {
        sql_add(sql, "EXISTS (SELECT 1 FROM " SQL_WORKERS_ON_NODES " WHERE " SQL_WORKER_OF("t"));
        where_add_list(sql, " AND " SQL_HOST, filter);
    } else {
        where_add_list(sql, "t.serial IN (SELECT serial FROM tasks WHERE operator_id", filter);
        where_add_list(sql,
                       " UNION ALL SELECT called.serial FROM (SELECT DISTINCT actor_id, cluster"
                       " FROM tasks WHERE actor_id IS NOT NULL AND operator_id",
                       filter);
        sql_add(sql, ") AS pool CROSS JOIN tasks called WHERE " SQL_CALL_TO_POOL("called"));
    }
    sql_add(sql, ")");
}
