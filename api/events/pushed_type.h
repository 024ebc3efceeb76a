/* One type of pushed event: its message, its kind, and what only it does. A definition says what a
 * thing is, and has no status. A lifecycle event lists transitions, each with its own exact time.
 * Either may come first. */
#pragma once

#include "api/events/source.h"
#include "pushed.pb-c.h"
#include "store/model/kinds.h"

struct pushed {
    const void *message; /* the payload, or one of its transitions */
    struct report *report;
    struct mapping *mapping;
    struct arena *arena;
};

struct pushed_type {
    const char *name;
    const char *payload, *snake_case_payload;
    const ProtobufCMessageDescriptor *descriptor;
    const struct kind *kind;
    struct bindings bindings;
    struct bindings transition_bindings;

    /* Optional: what the bindings cannot express. */
    void (*read)(const struct pushed *pushed);
    void (*read_transition)(const struct pushed *pushed);
    void (*read_last)(const struct pushed *pushed); /* the payload, with its last transition */
    struct report (*report_like)(const struct report *other, struct arena *arena);
    const char *id_member; /* from which `read` makes the id */

    const char *start_state; /* the transition to it is the record's start */
    bool brings_tasks;       /* so a poller need not list them */
};

#define PUSHED_TYPE(name, camel_case, snake_case) \
#name "_EVENT", #camel_case, #snake_case, &runledger__##snake_case##__descriptor

extern const struct pushed_type node_definition_type, node_lifecycle_type, actor_definition_type,
    actor_lifecycle_type, driver_definition_type, driver_lifecycle_type, submission_definition_type,
    submission_lifecycle_type, task_definition_type, actor_task_definition_type,
    task_lifecycle_type, task_profile_type, process_definition_type, process_lifecycle_type,
    group_definition_type, group_lifecycle_type;
