/* Asking a Ray dashboard for its lists. */
#pragma once

#include "api/json/json.h"
#include "server/client/client.h"
#include "server/feeds/job_watch.h"

/* What the lists of one cluster tell each other. */
struct ray_ids {
    json_t *live_nodes, *open_jobs; /* sets of strings */
    struct job_watch jobs;
    char data_actor[64]; /* the id of the living actor that keeps Ray Data's figures, or "" */
    const struct map_entry *last_data_job; /* that was asked for its datasets; may be NULL */
    bool has_asked_for_datasets;
};

/* One poll of one list. */
struct fetch {
    struct client *client;
    struct ray_ids *ids;
    void (*on_answer)(void *context); /* may be NULL */
    void *context;

    json_t *rows;      /* by "<the reader's name> <the row's id>"; see api/events/polled.h */
    bool is_partial;   /* so a row may have been there before, unseen */
    char missing[300]; /* what Ray left out, if it did */
    bool was_answered; /* at all, if only with an error */
    long status;       /* of the last request */
    int64_t cost;      /* the time that Ray took */
};

struct ray_list {
    const char *name;
    const char *path;
    bool (*fetch)(struct fetch *fetch, const struct ray_list *list, struct error *err);
    const char *id; /* the member that tells its rows apart */
};

/* In the order in which to poll them: later ones use the ids from earlier ones. */
enum { RAY_LIST_COUNT = 12 };
extern const struct ray_list ray_lists[RAY_LIST_COUNT];

/* Counts the request in the fetch's cost. */
bool ray_send(struct fetch *fetch, const struct client_request *request, struct client_reply *reply,
              struct error *err);

/* A GET whose reply is JSON. `reply` keeps its status and date. */
bool ray_get(struct fetch *fetch, const char *path, const struct pair *parameters, size_t count,
             struct client_reply *reply, json_t **json, struct error *err);
