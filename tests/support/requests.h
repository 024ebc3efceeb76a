/* Requests to a world, and assertions on the replies. A reply in JSON must be strict JSON. */
#pragma once

#include "tests/support/world.h"

struct reply {
    struct world *world;
    int status;
    const char *content_type;
    struct pair *headers;
    size_t header_count;
    struct bytes body; /* a streamed one is read to its end */
    json_t *json;      /* JSON Lines are read as an array; NULL for other types */
};

struct request_spec {
    const char *method;
    const char *target; /* a path and perhaps a query, percent-encoded */
    struct bytes body;
    struct pair header;
};

const struct reply *send_request(struct world *world, struct request_spec spec);
#define request(world, ...) send_request(world, (struct request_spec){__VA_ARGS__})

/* Bodies are JSON with ' for ". */
const struct reply *get(struct world *world, const char *target);
const struct reply *post(struct world *world, const char *target, const char *body);
const struct reply *patch(struct world *world, const char *target, const char *body);

/* "(missing)" if there is none. */
const char *reply_header(const struct reply *reply, const char *name);

/* What is at a path such as "attempts.0.status": a string as it is, "(missing)", or else compact
 * JSON with ' for ". A "*" stands for each item of a list, and the results are joined with spaces.
 */
const char *reply_field(const struct reply *reply, const char *path);

/* These take a reply that succeeded. */
#define assert_field(reply, path, expected) check_field(reply, path, expected, __FILE__, __LINE__)
#define assert_time(reply, path, seconds) check_time(reply, path, seconds, __FILE__, __LINE__)
#define assert_ids(reply, expected) assert_field(reply, "items.*.id", expected)

#define assert_status(reply, status) check_status(reply, status, __FILE__, __LINE__)
/* An RFC 9457 problem whose detail contains `detail`. */
#define assert_problem(reply, status, detail) \
    check_problem(reply, status, detail, __FILE__, __LINE__)

void check_field(const struct reply *reply, const char *path, const char *expected,
                 const char *file, int line);
void check_time(const struct reply *reply, const char *path, int64_t seconds, const char *file,
                int line);
void check_status(const struct reply *reply, int status, const char *file, int line);
void check_problem(const struct reply *reply, int status, const char *detail, const char *file,
                   int line);
