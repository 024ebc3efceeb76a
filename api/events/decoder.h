/* Turns framed events into reports: repairs text, removes secrets, finds the cluster, and keeps
 * what it cannot use as unparsed. */
#pragma once

#include "api/events/neighbours.h"
#include "api/json/secrets.h"
#include "api/proto/mapping.h"
#include "store/base/map.h"
#include "store/model/report.h"

/* What the sender says about its events. */
struct sender {
    const char *cluster;      /* for those that name none; may be NULL */
    const char *cluster_name; /* for every cluster that they go to; may be NULL */
    struct kept_env kept_env;
    bool is_live;                  /* pushed events come from Ray itself, not from an archive */
    struct neighbours *neighbours; /* for pushed events, if `cluster` is NULL; may be NULL */
};

/* Call before the first event of a body or file. The sender borrows `neighbours`. */
void sender_find_neighbours(struct sender *sender, const struct framer *framer,
                            struct neighbours *neighbours);

struct decoder {
    struct sender sender;
    int64_t now;
    struct batch *batch;

    struct map clusters; /* in the batch's arena; those with a value have events in it */
    size_t unparsed_count;
    bool inside_secret; /* a broken event was cut at a secret, which may go on in the next line */
    struct arena scratch;
    struct mapping mapping;
};

enum outcome {
    EVENT_STORED,
    EVENT_UNKNOWN,    /* of a type that we do not store: kept as unparsed */
    EVENT_REJECTED,   /* unreadable: kept as unparsed, and the error says why */
    EVENT_NO_CLUSTER, /* nothing was added; never so for an event that Ray pushes */
};

/* Call before the first event, and whenever the batch changes. */
void decoder_use_batch(struct decoder *decoder, struct batch *batch);

enum outcome decoder_add(struct decoder *decoder, const struct frame *frame, struct error *err);

/* Adds nothing, and is false, unless it is an event of Ray Data's that can be read. */
bool decoder_add_if_of_datasets(struct decoder *decoder, const struct frame *frame);

/* Gives the sender's name to the cluster of a log, which tells nothing of when that was in use. */
void decoder_note_log(struct decoder *decoder, const struct report *log);

void decoder_release(struct decoder *decoder);
