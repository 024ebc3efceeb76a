/* One request on its way through the API: routed, handled, and perhaps committed. */
#pragma once

#include "api/access.h"
#include "api/backlog.h"
#include "api/http.h"
#include "api/secrets.h"
#include "store/base/json_writer.h"
#include "store/model/report.h"
#include "store/store.h"

struct request_times;

struct api {
    struct store *store;
    struct kept_env kept_env;
    size_t max_body;
    const char *ray_ui;            /* the resolved folder of Ray's web front end; may be NULL */
    int64_t metrics_window;        /* how long an ended run stays in the metrics */
    struct request_times *timings; /* may be NULL */
    struct access access;
    const char *base_path;       /* such as "/a/b", before every route; may be NULL */
    struct backlog *backlog;     /* may be NULL */
    const char *const *feed_ids; /* of the feeds that this server runs */
    size_t feed_count;
};

/* Where a handler may run. Writes have threads of their own, so parsing never starves queries. */
enum lane { LANE_INSTANT, LANE_READ, LANE_WRITE };

struct call;

struct route {
    const char *method;
    const char *pattern; /* may have one segment "{id}", or end in "{path}" */
    enum lane lane;

    /* Reads the request. Unless there is a `write`, it answers too. */
    bool (*handler)(struct call *call, struct error *err);

    /* Runs in the writer's transaction and answers; the answer goes out once that is durable. */
    bool (*write)(struct call *call, struct txn *txn, struct error *err);

    const struct kind *kind;
    const char *parameters; /* those it takes, as "a, b"; NULL for none */
    bool takes_filters;     /* on its kind's fields, too */
    bool takes_anything;    /* as Ray's routes do */
    bool is_open;           /* needs no token */
    bool is_probe; /* is also served outside the base path, and beyond the cap on connections */
    bool asks_for_password; /* its 401 makes a browser prompt for the token */
    bool may_wait;          /* for news, so it can hold a connection for long */
};

extern const struct route routes[];
extern const size_t route_count;

/* A handler or a stream that has nothing to say yet sets this. It is run again, with no thread held
 * meanwhile, once there is such news or the time has come. */
struct wait {
    int64_t until; /* by the monotonic clock; 0: it is not waiting */
    struct news interest;
};

struct call {
    /* Filled by the caller. */
    const struct api *api;
    struct request request;
    void (*finished)(struct call *call); /* on any thread, once `response` or `wait` is set */

    struct response response;
    struct wait wait;
    struct arena arena;

    const struct route *route;
    const char *id;          /* from the path */
    struct pair *parameters; /* decoded; as many as the request has */
    struct db *db;           /* a snapshot, while a LANE_READ handler runs */
    struct batch batch;      /* these two pass from `handler` to `write` */
    void *parsed;
    struct write write;
    size_t backlog_share;
};

/* Takes the base path off the request, finds the route, and checks access and the parameters.
 * False if that has settled the response. */
bool call_route(struct call *call);

/* Runs a routed call, on a thread that suits its lane. */
void call_run(struct call *call);

void call_fail(struct call *call, const struct error *err);
void call_release(struct call *call);

/* Whether a path fits a route's pattern. One slash at its end is let pass. `id` is the part that
 * stands for the braces, still encoded. */
bool path_matches(const char *pattern, const char *path, const char **id, size_t *id_size);

/* For handlers. */

/* NULL if it was not given. */
const char *call_parameter(const struct call *call, const char *name);

/* Claims room in the backlog for the body, and for the batch as it has grown. If there is none, the
 * write must be given up. */
bool call_claim_room(struct call *call, struct error *err);

/* Whether the route names this parameter, as opposed to taking it as a filter. */
bool route_takes(const struct route *route, const char *name);

/* A Location that starts with a slash is put under the base path. */
void call_add_header(struct call *call, const char *name, const char *value);

/* To the request's path with a slash at its end, which a page's relative URLs need. */
void call_redirect_to_folder(struct call *call);

/* Starts a JSON body. */
struct jw call_json(struct call *call);
