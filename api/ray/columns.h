/* A record as one of Ray's rows, described as data. */
#pragma once

#include "api/ray/dialect.h"

/* How Ray spells a field. Those without a note are null where we know nothing. */
enum spelling {
    AS_IS,
    OR_EMPTY,       /* "", 0, false or {} */
    OR_EMPTY_LIST,  /* [] */
    OR_NIL_ID,      /* as many f's as a node's or worker's id has */
    OR_FIRST_WORD,  /* of the column's `words` */
    STATE,          /* its kind's first, for a record that has only been defined */
    OBJECT_OR_NULL, /* null for JSON of another type too */
    DIGITS,         /* an integer in a string */
    MS,             /* a time */
    MS_OR_ZERO,
    MS_DIGITS, /* "0" */
    MS_DIGITS_OR_NULL,
    MS_FLOAT,
    NANOSECONDS,
    FLOATS, /* resources: {} */
    FLOATS_OR_NULL,
    CAMEL_CASE, /* a map, keys and all: {} */
    NOT_RECORDED,
};

enum column_flag {
    IN_DETAIL = 1 << 0,
    FILTERS = 1 << 1,
    NARROWS_TOTAL = 1 << 2, /* Ray applies its filter before it counts its `total` */
    OF_ITS_FIELD = 1 << 3,  /* its `write` looks at no other */
};

struct ray_column {
    const char *name;
    field_id field;
    enum spelling spelling;
    unsigned flags;
    record_visitor *write;    /* optional: in place of the spelling */
    field_id fallback;        /* what a filter compares where the field is null */
    const char *const *words; /* all that Ray's SDK accepts, up to a NULL; any other is unknown */
};

/* What a column that has `words` shows. */
const char *column_word(const struct ray_column *column, const struct record *record);

/* The fields that the columns show, for a query's `only_fields`. NULL if they may show any. */
const field_set *fields_of_columns(const struct ray_column *columns, size_t count, bool in_detail,
                                   struct arena *arena);

/* The members of a row's object; the caller begins and ends it. */
bool write_columns(struct ray *ray, const struct record *record, const struct ray_column *columns,
                   size_t count, bool in_detail, struct error *err);

/* The whole object, in detail. */
bool write_row(struct ray *ray, const struct record *record, const struct ray_column *columns,
               size_t count, struct error *err);

void write_spelt(struct jw *out, const struct record *record, field_id field,
                 enum spelling spelling);

/* Python keeps the point in a whole float, and Ray's clients print it. */
void write_float(struct jw *out, double number);
void write_floats(struct jw *out, const json_t *json);

/* "object_store_memory" as "objectStoreMemory". */
struct jw *write_camel_case_key(struct jw *out, const char *key, size_t size);

/* Pushes and some files name only the node that a process is on. NULL if neither is known. */
bool find_ip(struct ray *ray, const struct record *record, field_id ip, field_id node,
             const char **found, struct error *err);

/* NULL if the field is null. */
json_t *parse_json_field(const struct record *record, field_id field);
