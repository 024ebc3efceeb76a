/* Logs for a world, as a feed brings them, and their lines as a client reads them. */
#pragma once

#include "tests/support/requests.h"

/* Of run "r" in cluster "c". */
struct log_spec {
    const char *file; /* *.json is Train's JSON log, and *.err and *.out are a worker's */
    const char *text; /* is appended */
    int64_t found;    /* seconds after EPOCH; 0: NOW */
    int rank;         /* a process has one rank; -1: none */
    const char *source;
    int64_t lost; /* bytes before the text that never came */
};

/* Returns its id. */
const char *append_to_log(struct world *world, struct log_spec spec);
#define given_log(world, ...) append_to_log(world, (struct log_spec){__VA_ARGS__})

/* A line of Train's JSON log. `message` is written as in JSON. */
const char *logged(struct world *world, int64_t seconds, const char *level, const char *message);

/* Does all that the background would. */
void settle_logs(struct world *world);

/* One field of all the lines, through all pages, with '|' after each. */
const char *lines_field(struct world *world, const char *parameters, const char *field);
#define assert_lines(world, parameters, expected) \
    assert_string_equal(lines_field(world, parameters, "text"), expected)
