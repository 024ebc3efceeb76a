/* A request's parameters, as a query and the options beside it. */
#pragma once

#include "api/http/call.h"
#include "store/query/query.h"

enum { DEFAULT_LIMIT = 100, MAX_LIMIT = 1000 };

/* Splits at commas; "\," is a comma and "\\" a backslash. Gives at least one item. */
size_t split_list(const char *text, struct value **items, struct arena *arena);

/* Gives the filter the distinct items of a parameter that is a list, but for any empty one. */
bool parse_list(struct call *call, const char *name, size_t limit, struct filter *filter,
                struct error *err);

/* RFC 3339, a date, or a duration ago. `name` is for the error. */
bool parse_moment(const char *name, const char *text, int64_t now, struct value *time,
                  struct error *err);

/* The filters, since, until and q. */
bool parse_conditions(struct call *call, struct query *query, struct error *err);

/* sort, limit and after. */
bool parse_paging(struct call *call, struct query *query, struct error *err);

/* A parameter that names one field that is not JSON. If absent, `field` is left as it is. */
bool parse_scalar_field(struct call *call, const char *name, field_id *field, struct error *err);

struct list_column {
    const char *name;
    field_id field;
    const char *member; /* of that field, as in store/model/members.h; may be NULL */
};

struct columns {
    struct list_column *items;
    size_t count;
};

/* `fields=`; without it, every field that has all of `default_flags`. */
bool parse_columns(struct call *call, unsigned default_flags, struct columns *columns,
                   struct error *err);

enum reply_format { REPLY_JSON, REPLY_TABLE, REPLY_CSV, REPLY_PROTOBUF };
#define FORMATS_OF_ROWS (1U << REPLY_JSON | 1U << REPLY_TABLE | 1U << REPLY_CSV)
#define FORMATS_OF_EVENTS (1U << REPLY_JSON | 1U << REPLY_PROTOBUF)

/* `format=`, or else the Accept header, among those `offered`. */
bool parse_format(struct call *call, unsigned offered, enum reply_format *format,
                  struct error *err);

/* If absent, `truth` is left as it is. */
bool parse_flag(struct call *call, const char *name, bool *truth, struct error *err);
