/* The seven lists of Ray's state API. */
#pragma once

#include "api/ray/columns.h"

struct ray_table {
    const struct kind *kind;
    const struct ray_column *columns;
    size_t column_count;

    /* The rest is optional. */
    bool (*read_status)(const char *text, struct filter *filter, struct arena *arena,
                        struct error *err); /* in place of filter_by_state() */
    bool refuses_unknown_status;            /* in a filter */
    field_id defining_field;                /* Ray lists no record that lacks it */
    const char *of_driver;                  /* its value for what `exclude_driver` leaves out */
    field_id order;                         /* in place of the id; those without it come first */
    bool details_need_history;
    bool (*find_warning)(struct ray *ray, const char **warning, struct error *err);
    bool warns_with_null; /* Ray has null for no warning here, and "" elsewhere */
};

extern const struct ray_table actor_table, job_table, node_table, placement_group_table,
    process_table, task_table, object_table;

/* The request's filters as a query, and the part of it by which Ray counts its `total`. */
struct selection {
    struct query all, matching;
};

/* For the records that the spelling STATE shows so. */
struct filter filter_by_state(const struct kind *kind, const char *name, struct arena *arena);

bool parse_selection(struct ray *ray, const struct ray_table *table, struct selection *selection,
                     struct error *err);

/* Begins the state API's reply, up to the value of its "result". End it with STATE_CLOSING. */
void state_begin(struct jw *out, int64_t total, int64_t matching, bool warns_with_null,
                 const char *warning);
#define STATE_CLOSING "}}}"

/* As Ray's list of objects shows it. */
const char *object_reference_type(const struct record *object);

#define NO_CALL_SITE "disabled"

/* What Ray warns of with objects, when it has not recorded where they were made; else NULL. */
bool find_objects_warning(struct ray *ray, const char **warning, struct error *err);

struct actor_names {
    struct value name, repr_name, class_name;
};

/* Of the task's actor; all null if it has none that we know. */
bool find_actor_names(struct ray *ray, const struct record *task, struct actor_names *names,
                      struct error *err);

/* The name that Ray would list. */
const char *task_name(const struct record *task, const struct actor_names *actor,
                      struct arena *arena);

/* Its "profiling_data". */
record_visitor write_task_profile;
