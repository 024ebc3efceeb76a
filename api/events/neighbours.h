/* Which cluster an event is of. Ray pushes some with no session's name, among others with one. */
#pragma once

#include "api/events/framer.h"
#include "api/json/json.h"

enum { MAX_CLUSTER_ID_SIZE = 256 };

/* Whether the text can be a cluster's id or name. `what` names it in the error. */
bool cluster_id_check(const char *what, const char *text, struct error *err);

/* Whether it has the form of those that Ray's aggregator pushes, whatever is in it. */
bool event_is_pushed(const json_t *event);

/* NULL if it names none. What cannot be an id counts as none in a pushed event. */
const char *event_cluster(const json_t *event);

/* The cluster that the events of one body or file named last, or else will name first. */
struct neighbours {
    char cluster[MAX_CLUSTER_ID_SIZE + 1]; /* "" if there is none */
};

/* Reads ahead of a framer that has just started, and leaves its events to be framed. */
struct neighbours neighbours_look_ahead(const struct framer *framer);
void neighbours_note(struct neighbours *neighbours, const char *cluster);
