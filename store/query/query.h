/* Asking the store: lists of records, and counts of them. */
#pragma once

#include "store/base/error.h"
#include "store/model/field_set.h"
#include "store/model/record.h"

struct db;
struct past;

enum comparison { IS_ANY_OF, IS_NONE_OF, IS_AT_LEAST, IS_AT_MOST };

/* See relations.h. */
enum relation { RELATION_NONE, RELATION_HOST, RELATION_OPERATOR };

/* A null among the values stands for a field that is null or empty. A cluster is found by its name
 * too, and a job by its submission id. A metric or a setting is compared by member_key(). */
struct filter {
    field_id field;
    const char *member; /* compares this member of a JSON object, not the field; see members.h */
    enum comparison comparison;
    const struct value *values;
    size_t count;
    bool ignores_case;           /* of ASCII letters; only a group field's index can serve it */
    field_id fallback;           /* is compared where the field is null */
    const struct filter *except; /* a record that meets all of these has none of the values */
    size_t except_count;
    bool names_teams;       /* on the cluster: the values are teams, whose clusters match */
    bool only_checks;       /* another condition finds the records sooner */
    enum relation relation; /* on the id: the values are of something that the record is tied to */
};

struct order {
    field_id field; /* FIELD_START_TIME means `sort_time`. Nulls go last; ids break ties. */
    bool descending;
    const char *member; /* of that field, as in members.h; may be NULL */
};

/* As the `member` of an order by cluster: by its name if it has one, and then by its id. */
#define BY_CLUSTER_NAME "name"

#define NEWEST_FIRST ((struct order){FIELD_START_TIME, .descending = true})

/* Where a page ended. */
struct cursor {
    struct value place; /* what the last record was sorted by */
    const char *id, *cluster;
    int64_t last_move; /* when paging began; see the table `moves` */
};

/* All zeroes but the kind is every record, by id. */
struct query {
    const struct kind *kind;
    const char *cluster; /* exactly this id */
    struct filter *filters;
    size_t filter_count;
    struct value since, until; /* alive at some time in this span */
    const char *search;      /* in any searched field or owned record's detail, in any ASCII case */
    int64_t now;             /* for the duration of open records */
    const struct past *past; /* see past.h; NULL for the present */

    struct order order;
    const struct cursor *after;
    size_t limit;                 /* 0: none */
    size_t byte_limit;            /* ends the page early once it is this large; 0: none */
    const field_set *only_fields; /* the others may be left null; NULL for all */
    bool with_history;
    bool with_damaged;    /* gives what can be read of such a record, in place of ERROR_DAMAGED */
    bool in_any_order;    /* spares the sort; there is then no next page to ask for */
    bool with_first_ids;  /* for a summary, which must then read the records */
    bool has_few_matches; /* so that sorting them beats walking every id */
    const struct filter *one_index_range_of; /* the store's own: see where_add_index_ranges() */
};

void query_add(struct query *query, struct filter filter, struct arena *arena);
void query_where(struct query *query, field_id field, struct value value, struct arena *arena);

/* The records of `kind` in the parent's cluster whose `link` is the parent's id. */
struct query query_children(const struct record *parent, const struct kind *kind, field_id link,
                            struct arena *arena);

/* An attempt's workers, by rank; and the first parts of a task's profile, in order. */
struct query query_workers(const struct record *attempt, struct arena *arena);
struct query query_profiles(const struct record *task, struct arena *arena);

/* A dataset's operators, by position. */
struct query query_operators(const struct record *dataset, struct arena *arena);

/* Leaves the records that any of the job's drivers made. The query borrows from `job`. */
bool query_confine_to_job(struct db *db, struct query *query, const struct record *job,
                          struct arena *arena, struct error *err);

/* NULL for NULL. */
const struct cursor *cursor_copy(const struct cursor *cursor, struct arena *arena);

struct page {
    struct record *records;
    size_t count;
    const struct cursor *next; /* NULL on the last page */
};

bool select_page(struct db *db, const struct query *query, struct page *page, struct arena *arena,
                 struct error *err);

/* The id of the first match, or NULL. It may spare reading any record. */
bool select_first_id(struct db *db, const struct query *query, const char **id, struct arena *arena,
                     struct error *err);

/* Calls `visit` for every match, a page at a time. The record and `scratch` last only for the call.
 */
bool select_each(struct db *db, struct query query,
                 void (*visit)(void *context, const struct record *record, struct arena *scratch),
                 void *context, struct error *err);

/* One record with its history. `cluster` is an id, a name or NULL; if that leaves several records,
 * it is ERROR_CONFLICT. A job is found by any of its drivers' ids too, and the newest
 * of a name's clusters by that name. */
bool select_one(struct db *db, const struct kind *kind, const char *cluster, const char *id,
                struct record *record, struct arena *arena, struct error *err);

/* The record with exactly this cluster and id, with its history, or NULL. */
bool select_exactly(struct db *db, const struct kind *kind, const char *cluster, const char *id,
                    const struct record **record, struct arena *arena, struct error *err);

/* The same, with what can be read of it if it is damaged. */
bool select_even_if_damaged(struct db *db, const struct kind *kind, const char *cluster,
                            const char *id, const struct record **record, struct arena *arena,
                            struct error *err);

/* Gives records that were read with their histories every report that said something new. */
bool select_whole_histories(struct db *db, struct page *page, struct arena *arena,
                            struct error *err);

/* Whether more than `count` records match. It reads no more than that. */
bool select_has_more_than(struct db *db, struct query query, size_t count, bool *has_more,
                          struct error *err);

struct ranks {
    const int64_t *items; /* ascending */
    size_t count;
};

/* Those of an attempt's workers that have these ranks, in order and with their histories. */
bool select_workers_by_rank(struct db *db, const struct record *attempt, struct ranks ranks,
                            struct page *workers, struct arena *arena, struct error *err);

struct tally {
    int64_t total;
    int64_t by_state[MAX_STATES + 1]; /* as the kind lists them, then those with no status */
};

struct group {
    struct value key;
    struct value first_id; /* the least, if the query asks for it */
    struct tally tally;
};

struct summary {
    const struct kind *kind;
    field_id group_by;
    struct tally tally;
    struct group *groups; /* largest first */
    size_t group_count;
};

/* Exact. It reads only counters, unless the query or `group_by` needs a field they do not cover. */
bool select_summary(struct db *db, const struct query *query, field_id group_by,
                    struct summary *summary, struct arena *arena, struct error *err);
