/* A source is one type of export event: its message, its kind, and what only it does. */
#pragma once

#include "api/events/binding.h"
#include "export_event.pb-c.h"
#include "store/model/record.h"

/* An event on its way to becoming reports. */
struct reading {
    const Runledger__ExportEvent *event;
    const json_t *json; /* the same, as it was parsed */
    const void *payload;
    struct report report; /* its main one, filled from the bindings and from `extra` */
    bool status_given;    /* by `extra`, so the payload's does not count */
    bool is_empty;        /* set this if the main report turns out to say nothing */
    struct mapping *mapping;
    struct batch *batch;
};

/* What one event is to say about one record. */
struct export_item {
    struct report report;
    bool says_no_status;           /* its state is shown for Ray's readers, but was not reported */
    const struct record *record;   /* set if the item is of its present state */
    bool restates_reported_status; /* no earlier event tells what was reported */
    struct export_item *workers;
    size_t worker_count;
    const struct chunk *chunk; /* of a kind that has them */
    const char *feed;          /* that read a series' chunk; may be NULL */
};

/* An item on its way to becoming an event. */
struct writing {
    const struct export_item *item;
    Runledger__ExportEvent *event;
    void *payload;
    field_set left_over; /* the fields that go in `extra` */
    struct mapping *mapping;
};

struct source {
    Runledger__ExportEvent__SourceType type;
    const char *payload; /* its member of ExportEvent */
    const struct kind *kind;
    struct bindings bindings;

    /* Optional: what the bindings cannot express. */
    bool (*read)(struct reading *reading, struct error *err);
    void (*write)(struct writing *writing);

    bool may_lack_cluster;
};

extern const struct source node_source, driver_source, submission_source, actor_source, run_source,
    attempt_source, task_source, profile_source, log_source, series_source, checkpoint_source,
    dataset_source, operator_warning_source, operator_schema_source;

/* NULL for a type that we do not store, or a kind that travels inside another. */
const struct source *source_of_type(int type);
const struct source *source_of_kind(const struct kind *kind);

/* Whether its payload is our own JSON rather than a message of Ray's. */
static inline bool source_is_ours(const struct source *source)
{
    return !source->bindings.count;
}

/* Sets the report's fields from `extra`, and says whether that gave a status. */
bool extra_read(struct report *report, const json_t *extra, bool *status_given, struct arena *arena,
                struct error *err);

/* NULL if there are no such fields. */
Runledger__Json *extra_write(const struct export_item *item, field_set fields, struct arena *arena);

/* The report's fields that an export must carry, in one way or another. */
field_set fields_to_export(const struct report *report);

/* Adds the report to the batch, split in two if its end was `inferred` (which may be NULL). */
bool inference_read(struct batch *batch, struct report report, const Runledger__Inference *inferred,
                    struct error *err);

/* NULL unless the item is of an inferred end. */
Runledger__Inference *inference_write(const struct export_item *item, struct arena *arena);

/* Unsets the log offsets of 0 that only fill Ray's message, unless `extra` has them. `log_info` and
 * `extra` may be NULL. */
void task_drop_unsaid_offsets(struct report *task, const ProtobufCMessage *log_info,
                              const json_t *extra);

/* Ray's sentence for a node's death, and for an actor's. Null if there is none. */
struct value describe_node_death(int reason, const char *message, struct arena *arena);
struct value describe_actor_death(const Runledger__ActorDeathCause *cause, struct arena *arena);
