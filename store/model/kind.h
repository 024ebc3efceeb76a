/* A kind of record is described once, as data. Storage, filters, rendering and export walk it.
 *
 * Stored histories name fields and states by position, so both tables only ever grow at the end. */
#pragma once

#include "store/model/value.h"

/* A position in a kind's `fields`. As an optional reference, 0 means none. */
typedef unsigned field_id;

enum {
    FIELD_ID,
    FIELD_CLUSTER,
    FIELD_STATUS,
    FIELD_START_TIME,
    FIELD_END_TIME,
    FIELD_DURATION, /* depends on the time of asking, so it is never stored */
    FIELD_INFERRED, /* the reason; the next two are shown inside it */
    FIELD_REPORTED_STATUS,
    FIELD_EVIDENCE,
    COMMON_FIELD_COUNT,
};

/* These only size arrays in memory: the stored format has no such limits. */
enum { MAX_FIELDS = 256, MAX_STATES = 15 };

/* In bytes. An entry of an index holds up to one of each, and PostgreSQL allows it 2,704. */
enum { MAX_ID_SIZE = 512, MAX_NAME_SIZE = 1024 };

enum field_type {
    TYPE_TEXT,
    TYPE_HEX,  /* one of Ray's binary ids, in lower case */
    TYPE_WORD, /* an enum name, in upper case */
    TYPE_INT,
    TYPE_REAL,
    TYPE_BOOL,
    TYPE_TIME,
    TYPE_JSON, /* compact JSON text, opaque to the store */
};

/* What a reported value does to the known one. A report that omits a field never changes it. */
enum merge {
    MERGE_LATEST,      /* replaces it, unless empty: protobuf cannot tell empty from omitted */
    MERGE_REPLACE,     /* replaces it, even if empty */
    MERGE_WITH_STATUS, /* describes the status it came with, and goes when that does */
    MERGE_LEAST,
    MERGE_GREATEST,
};

enum field_flag {
    IS_BRIEF = 1 << 0,      /* a column of the default table */
    IS_SEARCHED = 1 << 1,   /* by q= */
    IS_LINK = 1 << 2,       /* names another record, and has an index */
    IS_DERIVED = 1 << 3,    /* follows from other facts, so it is not exported */
    IS_HIDDEN = 1 << 4,     /* not shown or filtered under its own name */
    IS_LIVE = 1 << 5,       /* changes with the clock while its record is open; see live.h */
    IS_COMPRESSED = 1 << 6, /* bulky JSON that SQL never looks into; its column holds bytes */
    IS_NAME = 1 << 7,       /* free text in an index, or in the counters */
    IS_ABRIDGED = 1 << 8,   /* a long, random link, of which the index holds only the start */
    IS_INDEXED = 1 << 9,    /* has an index, though it is neither a link nor the group field */
};

struct field {
    const char *name;
    enum field_type type;
    unsigned flags;
    enum merge merge;
    field_id rate;  /* of a live field: what it gains in a second */
    field_id since; /* when it began to; if 0, the kind's `counted_until_field` says */
    field_id less; /* of a live field with no rate, which is a share of running: what is left out */
};

/* Whether a query can filter, sort and group by it. */
static inline bool field_is_comparable(const struct field *field)
{
    return field->type != TYPE_JSON && !(field->flags & IS_COMPRESSED);
}

/* The most bytes that its text may have. */
static inline size_t field_size_limit(const struct field *field)
{
    if (field->flags & IS_LINK)
        return MAX_ID_SIZE;
    return field->flags & IS_NAME ? MAX_NAME_SIZE : SIZE_MAX;
}

/* A kind lists its own fields once, as F(constant, the members of its struct field). These make the
 * constants and the table from that list. */
#define FIELD_ROW(constant, ...) [constant] = {__VA_ARGS__},
#define FIELD_CONSTANT(constant, ...) constant,
#define FIELD_CONSTANTS(KIND)                            \
    enum {                                               \
        KIND##_LAST_COMMON = COMMON_FIELD_COUNT - 1,     \
        KIND##_FIELDS(FIELD_CONSTANT) KIND##_FIELD_COUNT \
    };                                                   \
    _Static_assert(KIND##_FIELD_COUNT <= (int)MAX_FIELDS, "raise MAX_FIELDS")

#define COMMON_FIELDS(id_type, start_merge)                                           \
    [FIELD_ID] = {"id", id_type, IS_BRIEF | IS_SEARCHED | IS_DERIVED},                \
    [FIELD_CLUSTER] = {"cluster", TYPE_TEXT, IS_BRIEF | IS_DERIVED},                  \
    [FIELD_STATUS] = {"status", TYPE_WORD, IS_BRIEF},                                 \
    [FIELD_START_TIME] = {"start_time", TYPE_TIME, IS_BRIEF, start_merge},            \
    [FIELD_END_TIME] = {"end_time", TYPE_TIME, 0, MERGE_WITH_STATUS},                 \
    [FIELD_DURATION] = {"duration_s", TYPE_REAL, IS_BRIEF | IS_DERIVED | IS_LIVE},    \
    [FIELD_INFERRED] = {"inferred", TYPE_TEXT, IS_DERIVED},                           \
    [FIELD_REPORTED_STATUS] = {"reported_status", TYPE_WORD, IS_HIDDEN | IS_DERIVED}, \
    [FIELD_EVIDENCE] = {"evidence", TYPE_JSON, IS_HIDDEN | IS_DERIVED}

/* Orders reports that share a time. States that can follow each other both ways share a rank. */
enum { RANK_ENDED = 100 };

struct state {
    const char *name;
    int rank;
};

static inline bool state_is_end(const struct state *state)
{
    return state && state->rank >= RANK_ENDED;
}

/* What a record remembers of its reports. */
enum keeping {
    KEEP_HISTORY,
    KEEP_NEWEST, /* only the report with the highest `version_field` */
    KEEP_MERGED, /* one report, into which each new one merges */
};

/* When retention removes a record. */
enum lifetime {
    LIVES_AS_RECORD,  /* once it has ended, and is older than --retain */
    LIVES_AS_TASK,    /* the same, by --retain-tasks */
    LIVES_AS_LOG,     /* once its last write is older than --retain-logs, unless its run is open */
    LIVES_AS_CLUSTER, /* it has no end of its own, and goes when its cluster does */
    LIVES_APART, /* by when we received it; it may have no cluster, and proves nothing of one */
};

/* Which exports have it, unless they ask for it by name. */
enum exporting { EXPORT_ALWAYS, EXPORT_WITH_HISTORY, EXPORT_WITH_LOGS, EXPORT_WITH_PROGRESS };

struct record;
struct rule;

struct kind {
    const char *name; /* its table and its route */
    const char *singular;
    const struct field *fields;
    size_t field_count;
    const struct state *states;
    size_t state_count;
    const struct rule *rules; /* for inference.h */
    size_t rule_count;

    enum keeping keeps;
    enum lifetime lifetime;
    enum exporting exports;
    bool ordered_by_rank;   /* the highest state wins, whenever it was reported */
    bool timed_by_reports;  /* Ray gives no start or end, so the reports' own times serve */
    bool is_bookkeeping;    /* about our feeds, not about Ray: no sign of life, and not exported */
    bool groups_by_cluster; /* by default, although it has a group_field */
    bool has_span_indexes;  /* on the open records, and on how long the others lasted */
    bool has_status_index;
    bool has_chunks;      /* in store/chunks/, which go when it does */
    bool is_numerous;     /* so a change wakes those who wait for the kind, and not for one id */
    bool mirrors_a_list;  /* each poll replaces them all, so their changes are not logged */
    bool ends_by_silence; /* see store/write/silence.h */
    bool ends_at_last_report;       /* when its end is inferred, and not when the evidence ended */
    bool has_bare_message;          /* a GET can answer with Ray's protobuf message for it */
    const struct kind *travels_in;  /* has no events of its own, and is exported in this kind's */
    bool uncounted;                 /* has no summary, so no counters are kept */
    const struct kind *part_of;     /* is only ever shown inside records of this kind */
    const struct kind *owner;       /* is kept for as long as the record of this kind that ... */
    field_id owner_field;           /* ... this names, or else its own id up to the last dot */
    const struct kind *other_owner; /* takes that one's place ... */
    field_id other_owner_field;     /* ... where this is set */

    field_id stem_field;          /* the id is this, a dot and more, so the id's index finds it */
    field_id job_field;           /* counters are kept for each job ... */
    field_id group_field;         /* ... and each value of this, the default group_by */
    field_id detail_field;        /* says why it has its status */
    field_id counted_until_field; /* the time up to which its live fields are stored */
    field_id version_field;
    field_id alias_field;      /* another id that finds it, through its drivers */
    field_id submission_field; /* names its job where `job_field` cannot, for want of a driver */
    field_id evidence_field;   /* bears on other records' inference even while it is open */
    field_id lease_field;      /* the seconds that it may be silent for */
    field_id worker_link;      /* the field of the workers that it hosts which names it */
    field_id last_heard_field; /* the time of its last sign of life */
    field_id metrics_field;    /* JSON, whose members are `metric.NAME` ... */
    field_id config_field;     /* ... and `config.KEY`; see members.h */
    const char *config_root;   /* the member of that field in which they are, if any */
    field_id failure_field, culprit_field, diagnosis_field; /* see diagnosed.h */

    /* Fills in what follows from the reported fields and transitions. */
    void (*derive)(struct record *record, struct arena *arena);
};

/* The field with the time up to which a live field's value is stored. */
static inline field_id kind_counted_until(const struct kind *kind, field_id live)
{
    return kind->fields[live].since ? kind->fields[live].since : kind->counted_until_field;
}

/* These find nothing (NULL, false) for a name that the kind does not have. */
const struct state *kind_state(const struct kind *kind, const char *name);
bool kind_field(const struct kind *kind, const char *name, field_id *field);

/* Lists for error messages. */
const char *kind_state_names(const struct kind *kind, struct arena *arena);
const char *kind_field_names(const struct kind *kind, struct arena *arena);
