/* Export events as Ray writes them, from the little that a test cares about. */
#pragma once

#include "tests/support/requests.h"

/* Times are seconds after EPOCH, and Ray's binary ids are hex. What is left out is not sent. */
struct event_spec {
    const char *id;
    const char *state;
    int64_t at;
    int64_t start, end;
    const char *cluster;
    const char *name;       /* an actor's class, a task's function, or a run's name */
    const char *job;        /* of an actor, task or run */
    const char *actor;      /* a task's, or a run's controller */
    const char *node;       /* of an actor or task */
    const char *run;        /* of an attempt */
    const char *submission; /* of a driver */
    const char *more;       /* further members of event_data, with ' for " */
};

/* Each is one line with its newline, and has an event id of its own. */
const char *actor_line(struct world *world, struct event_spec spec);
const char *node_line(struct world *world, struct event_spec spec);
const char *driver_line(struct world *world, struct event_spec spec); /* dead if it has an end */
const char *submission_line(struct world *world, struct event_spec spec);
const char *task_line(struct world *world, struct event_spec spec);
const char *run_line(struct world *world, struct event_spec spec);
const char *attempt_line(struct world *world, struct event_spec spec);

/* In place of the seconds since the poll before. */
enum { FIRST_POLL = -1 };

/* A row of one of Ray's lists, as a poll found it just before `at`. */
const char *row_line(struct world *world, const char *list, int64_t at, int window,
                     const char *members);

#define event_line(world, kind, ...) kind##_line(world, (struct event_spec){__VA_ARGS__})

/* Events that name no cluster go to "c1". */
const struct reply *post_events(struct world *world, const char *lines);

/* Fails the test if any is rejected. */
#define given(world, lines) assert_field(post_events(world, lines), "errors", "[]")

#define given_actor(world, ...) given(world, event_line(world, actor, __VA_ARGS__))
#define given_node(world, ...) given(world, event_line(world, node, __VA_ARGS__))
#define given_driver(world, ...) given(world, event_line(world, driver, __VA_ARGS__))
#define given_submission(world, ...) given(world, event_line(world, submission, __VA_ARGS__))
#define given_task(world, ...) given(world, event_line(world, task, __VA_ARGS__))
#define given_run(world, ...) given(world, event_line(world, run, __VA_ARGS__))
#define given_attempt(world, ...) given(world, event_line(world, attempt, __VA_ARGS__))
