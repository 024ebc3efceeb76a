/* A report is one statement about one record. Every feed is decoded into reports. */
#pragma once

#include "store/base/error.h"
#include "store/model/kind.h"

/* These numbers are stored. */
enum origin {
    ORIGIN_EVENT,      /* someone said so at `time` */
    ORIGIN_MERGED,     /* a running total, such as the last heartbeat: merged, not collected */
    ORIGIN_CONCLUSION, /* we inferred it from evidence as of `time` */
    ORIGIN_BORROWED,   /* restates another record, as a job does its drivers */
    ORIGIN_POLL,       /* a poll found it so at `time`; events count for more */
    ORIGIN_ANALYSIS,   /* we worked it out from the records around it; it has the last word */
    ORIGIN_REMOVAL,    /* it is gone; with an empty id, all of its kind in the cluster are */
};

#define UNKNOWN_WINDOW UINT32_MAX

struct report {
    const struct kind *kind;
    enum origin origin;
    bool leads_event; /* is the first that some event was decoded into; not stored */
    int64_t time;
    union {
        uint32_t event;  /* tells equal events within one second from a repeat of one */
        uint32_t window; /* a poll's: it became true within so many seconds before `time` */
    };
    const struct state *state; /* NULL if it says nothing of the status */
    struct value *values;      /* by field; null where it says nothing */
};

/* Borrows `cluster` and `id`. */
struct report report_new(const struct kind *kind, const char *cluster, const char *id, int64_t time,
                         struct arena *arena);

/* An empty report on the same record, at the same time. */
struct report report_like(const struct report *other, struct arena *arena);

/* Fails, naming the field, if a value is longer than its column's index allows. */
bool report_check_sizes(const struct report *report, struct error *err);

bool report_equal(const struct report *a, const struct report *b);

/* Ray's files give whole seconds. This is the latest instant that such a time can stand for. */
int64_t latest_instant(int64_t time);

/* The time by which it takes its place in a history. */
int64_t report_ordering_time(const struct report *report);

/* Negative if `a` comes first, 0 if only their order of arrival can tell. */
int report_compare(const struct report *a, const struct report *b);

/* What `known` becomes when `reported` arrives. */
struct value field_merge(const struct field *field, struct value known, struct value reported);

/* Reports that are stored in one transaction, and the memory they borrow from. */
struct batch {
    struct arena arena;
    struct report *reports;
    size_t count;
    struct log_piece *pieces; /* see store/chunks/log_piece.h; they are stored after the reports */
    size_t piece_count;
    struct point_piece *point_pieces; /* see progress/reporter.h; they are stored last */
    size_t point_piece_count;
    struct prepared_column *prepared; /* see store/rows/columns.h */
    size_t prepared_count;
    int64_t added_points;                /* those that were new */
    int64_t accepted, rejected, expired; /* events, for the metrics */
};

void batch_add(struct batch *batch, struct report report);
void batch_release(struct batch *batch);
