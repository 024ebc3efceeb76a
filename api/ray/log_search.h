/* Which log a request to Ray's log routes asks for. */
#pragma once

#include "api/ray/dialect.h"

struct wanted_log {
    const struct record *log; /* NULL if we do not have it */
    const struct record *job; /* if it is a known job's driver's */
    int64_t from, to;         /* source offsets */
};

/* By the parameters of /api/v0/logs/file. ERROR_NOT_FOUND says what record is missing. */
bool find_wanted_log(struct ray *ray, struct wanted_log *wanted, struct error *err);

bool find_driver_log(struct ray *ray, const char *submission_id, struct wanted_log *wanted,
                     struct error *err);

/* Passes the logs of the nodes that `node_id` or `node_ip` names, and those of no known node. */
bool filter_by_node(struct ray *ray, struct filter *filter, struct error *err);

/* Leaves `number` as it is if the parameter is not given. */
bool parse_log_number(const struct ray *ray, const char *name, int64_t least, int64_t *number,
                      struct error *err);
