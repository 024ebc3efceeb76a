/* Folding: how a record's reports make its state. No I/O, no clock. */
#pragma once

#include "store/model/history.h"

/* These numbers are stored. */
enum phase { PHASE_OPEN, PHASE_CONCLUDED, PHASE_ENDED };

struct record {
    const struct kind *kind;
    struct value *values; /* by field */
    enum phase phase;
    int64_t sort_time;        /* its start, or else the first we heard of it */
    const char *damaged_part; /* "history" or a field's name, if that could not be read */

    /* The rest is empty unless the record was read with its history. */
    struct history history;
    const struct report **transitions; /* the reports that changed its status, in order */
    size_t transition_count;
    const struct report *last_event; /* with a status */
    int64_t ended_by; /* the latest instant at which it can have ended; 0 while it is open */
};

/* A record of which nothing is known yet. Borrows `cluster` and `id`. */
struct record record_new(const struct kind *kind, const char *cluster, const char *id,
                         struct arena *arena);

/* Computes everything else from the history. The old `values` array is left as it was. */
void record_fold(struct record *record, struct arena *arena);

/* One step of that fold, for replaying a history. False if the report is an end that is overruled.
 */
bool record_apply(struct record *record, const struct report *report, struct arena *arena);

/* Whether the report, if it were the latest, would say anything new. */
bool record_would_change(const struct record *record, const struct report *report);

/* Computes only the transitions and `ended_by`, for a record whose values were stored. */
void record_trace(struct record *record, struct arena *arena);

/* The report that gave the record its reported status, or NULL. */
const struct report *record_last_transition(const struct record *record);

/* The status that it was last reported to have; NULL if none, or if the record is. */
const struct state *record_reported_state(const struct record *record);

/* The last instant up to `until` at which it surely changed status or showed a sign of life. */
int64_t record_last_move(const struct record *record, int64_t until);

/* Whether there was one after `time`. */
bool record_moved_since(const struct record *record, int64_t time);

/* Seconds, never negative; so far, if it is open. Null if either end is unknown. */
struct value record_duration(const struct record *record, int64_t now);

struct moment {
    const struct report *report;
    int64_t time;
};

/* Its statuses in order, an inferred end included. Returns how many. */
size_t record_timeline(const struct record *record, struct moment **moments, struct arena *arena);

/* Whether it was open at that time, by its timeline. `state` is then the one that it was in, or
 * NULL if it had started but we were not yet told of it. */
bool record_was_open(const struct record *record, int64_t time, const struct state **state,
                     struct arena *arena);

static inline const char *record_text(const struct record *record, field_id field)
{
    return value_is_set(record->values[field]) ? record->values[field].text : NULL;
}

static inline const char *record_id(const struct record *record)
{
    return record->values[FIELD_ID].text;
}

static inline const char *record_cluster(const struct record *record)
{
    return record->values[FIELD_CLUSTER].text;
}
