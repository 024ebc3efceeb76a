/* One request on its way through the API: routed, handled, and perhaps committed. */
#pragma once

#include <semaphore.h>

#include "api/http/access.h"
#include "api/http/http.h"
#include "api/http/route.h"
#include "api/http/write_budget.h"
#include "api/json/secrets.h"
#include "store/base/json_writer.h"
#include "store/model/report.h"
#include "store/store.h"

struct request_times;

/* Of an hour of each resource. */
struct prices {
    struct price {
        const char *resource;
        double amount;
    } * items;
    size_t count;
};

struct api {
    struct store *store;
    struct kept_env kept_env;
    size_t max_body;
    const char *ray_ui;            /* the resolved folder of Ray's web front end; may be NULL */
    int64_t metrics_window;        /* how long an ended run stays in the metrics */
    struct request_times *timings; /* may be NULL */
    struct access access;
    const char *base_path;       /* such as "/a/b", before every route; may be NULL */
    struct write_budget *budget; /* may be NULL */
    const char *const *feed_ids; /* of the feeds that this server runs */
    size_t feed_count;
    sem_t *diagnoser; /* wakes the thread that diagnoses failures; NULL if there is none */
    struct prices prices;
    struct names webhook_hosts; /* globs */
    bool speaks_tls;
};

/* A handler or a stream that has nothing to say yet sets this. It is run again, with no thread held
 * meanwhile, once there is such a change or the time has come. */
struct wait {
    int64_t until; /* by the monotonic clock; 0: it is not waiting */
    struct change_mask interest;
};

struct call {
    /* Filled by the caller. */
    const struct api *api;
    struct request request;
    void (*finished)(struct call *call);  /* on any thread, once `response` or `wait` is set */
    void (*committed)(struct call *call); /* on the writer's thread; has another call_answer() */

    struct response response;
    struct wait wait;
    struct arena arena;

    const struct route *route;
    struct caller caller;
    const char *deed;        /* such as "deleted cluster x"; it is logged with the caller */
    const char *id;          /* from the path */
    struct pair *parameters; /* decoded; as many as the request has */
    struct db *db;           /* a snapshot, while a LANE_READ handler or an `answer` runs */
    struct batch batch;      /* these two pass from `handler` to `write` */
    void *parsed;
    void *written; /* passes from `write` to `answer` */
    struct write write;
    struct buffer inflated_body;
    size_t budget_share;
    bool has_stored_part;
    const char *unsatisfied_range; /* the Content-Range of an ERROR_OUT_OF_RANGE */
};

/* Runs a routed call, on a thread that suits its lane. */
void call_run(struct call *call);

/* Runs the route's `answer`, and finishes the call. It may block. */
void call_answer(struct call *call);

/* Back to an empty 200. */
void call_reset_response(struct call *call);

void call_fail(struct call *call, const struct error *err);
void call_release(struct call *call);

/* For handlers. */

/* The only way for a stream to get a snapshot, since it is confined to the caller's team. It fails
 * once the token is no longer good. */
bool call_snapshot(const struct call *call, struct snapshot *snapshot, struct error *err);

/* Such as "ci (token 1a2b)". */
const char *call_caller_name(struct call *call);

/* NULL if it was not given. */
const char *call_parameter(const struct call *call, const char *name);

/* Claims room in the write budget for the body, and for the batch as it has grown. If there is
 * none, the write must be given up. */
bool call_claim_room(struct call *call, struct error *err);

/* Whether the batch is large and has no room to grow. A handler that can write in parts then calls
 * call_store_part(), in place of call_claim_room(). */
bool call_batch_is_full(const struct call *call);

/* Waits until the batch is durable, and empties it. The later parts are sure of their room. */
bool call_store_part(struct call *call, int64_t *expired, struct error *err);

/* Such as "/a/b", or "". */
const char *call_base_path(const struct call *call);

/* A Location that starts with a slash is put under the base path. */
void call_add_header(struct call *call, const char *name, const char *value);

/* Has a browser save the body as WHAT-ID.EXTENSION. The id may be any text. */
void call_offer_download(struct call *call, const char *what, const char *id,
                         const char *extension);

/* To the request's path with a slash at its end, which a page's relative URLs need. */
void call_redirect_to_folder(struct call *call);

/* Starts a JSON body. */
struct jw call_json(struct call *call);
