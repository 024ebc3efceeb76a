/* Inference: the ends that Ray never reports. Pure: the clock and other records are passed in. */
#pragma once

#include "store/model/record.h"

struct inference_context;

/* "When the record that `link` names has ended, so has this one." */
struct rule {
    const char *reason;
    const struct kind *evidence;
    field_id link;
    const char *status; /* NULL: that of the evidence, with its detail */
    const char *detail;
    bool at_once; /* no feed can still bring a better answer, so there is no grace */

    /* Optional: whether this ended evidence counts. */
    bool (*applies)(const struct record *record, const struct record *evidence,
                    const struct inference_context *context);
};

struct inference_context {
    /* Another record of the same cluster, with its history, or NULL. */
    const struct record *(*find)(void *finder, const struct kind *kind, const char *id);
    void *finder;
    int64_t now;
    int64_t listening_since; /* silence before this was our own */
};

struct verdict {
    const struct report *conclusion; /* NULL: leave it as it was reported */
    bool at_once;
    int64_t expires; /* when its lease runs out, if that is yet to come; else 0 */
};

/* What we should conclude now about a record that was not reported to have ended. */
struct verdict infer(const struct record *record, const struct inference_context *context,
                     struct arena *arena);

/* Whether the change can alter a verdict on the records that link to this one. */
bool evidence_changed(const struct record *before, const struct record *after);

/* The conclusion that a cluster or a feed is over, as of the last we heard from it. */
struct report conclude_from_silence(const struct record *record, const char *status,
                                    const char *reason, struct arena *arena);

#define REASON_DECLARED "declared_ended"

/* Ray's own words for an aborted run. */
#define DETAIL_INTERRUPTED "Run aborted due to user interrupt (SIGINT)."
#define DETAIL_DRIVER_DIED "Run aborted because the driver process exited unexpectedly."

bool cluster_has_ended(const struct record *record, const struct record *cluster,
                       const struct inference_context *context);
bool cluster_is_lost(const struct record *record, const struct record *cluster,
                     const struct inference_context *context);

/* Every kind that lives in a cluster starts its rules with these. */
#define CLUSTER_RULES(status, outcome)                                                    \
    {"cluster_ended",                                                                     \
     &cluster_kind,                                                                       \
     FIELD_CLUSTER,                                                                       \
     status,                                                                              \
     outcome " because its cluster ended.",                                               \
     .applies = cluster_has_ended},                                                       \
    {                                                                                     \
        "cluster_lost", &cluster_kind, FIELD_CLUSTER, status,                             \
            outcome " because its cluster stopped answering.", .applies = cluster_is_lost \
    }
