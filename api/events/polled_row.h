/* What the readers of polled rows share. */
#pragma once

#include "api/events/binding.h"

struct polled {
    const json_t *row;
    const char *cluster;
    int64_t time;
    uint32_t window;
    struct mapping *mapping;
    struct batch *batch;
};

/* Which member of a row, or of an object in it, is which field. */
struct column {
    field_id field;
    const char *name, *inner;
    unsigned flags; /* as for a binding */
};

/* A polled report from those columns of `row`. Zero, "" and nil ids are read as unknown. */
bool polled_read(const struct polled *polled, const json_t *row, const struct kind *kind,
                 const struct column *columns, size_t count, struct report *report,
                 struct error *err);

/* Fails if the report has no id. */
bool polled_add(const struct polled *polled, struct report report, struct error *err);

typedef bool row_reader(const struct polled *polled, struct error *err);

/* polled_core.c */
row_reader read_job_row, read_actor_row, read_actor_times_row, read_node_row, read_host_row,
    read_task_row, read_placement_group_row, read_process_row, read_process_figures_row,
    read_object_row, read_released_object_row;

/* polled_train.c */
row_reader read_run_row, read_attempt_row, read_v1_run_row;

/* polled_data.c */
row_reader read_dataset_row;
