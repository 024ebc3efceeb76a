/* A request and its response, with no socket in sight. */
#pragma once

#include "store/base/arena.h"
#include "store/base/buffer.h"
#include "store/base/error.h"

enum { MAX_PARAMETERS = 300 };

/* As they came, still percent-encoded. */
struct pair {
    const char *name, *value;
};

struct request {
    const char *method;
    const char *path;
    struct pair *parameters;
    size_t parameter_count;
    struct pair *headers;
    size_t header_count;
    const char *body;
    size_t body_size;
};

/* A body too long to hold. `produce` may block, and appends the next part, which may be empty. */
struct body_stream {
    bool (*produce)(void *context, struct buffer *out, bool *finished, struct error *err);
    void (*release)(void *context);
    void *context;
};

struct response {
    int status;
    const char *content_type;
    struct pair *headers;
    size_t header_count;
    struct buffer body;
    struct body_stream stream; /* follows `body`, if it has a `produce` */
};

#define TYPE_APPLICATION_JSON "application/json"
#define TYPE_APPLICATION_PROTOBUF "application/x-protobuf"

/* NULL if the request has none. */
const char *request_header(const struct request *request, const char *name);

/* Whether the Accept header names this type, and wants it more than JSON. */
bool request_prefers(const struct request *request, const char *type);

bool request_takes_gzip(const struct request *request);

/* With "false", pushed events are a replay, and no sign that their cluster is pushing. It is a
 * header because a server ignores one that it does not know, but refuses such a parameter. */
#define HEADER_LIVE "Runledger-Live"
bool request_is_live(const struct request *request, bool *is_live, struct error *err);

/* By a file name's extension. */
const char *content_type_of(const char *path);

/* Fails on a bad escape, and on text that is not UTF-8 or has a NUL. */
bool url_decode(const char *text, size_t size, const char **decoded, struct arena *arena,
                struct error *err);
void url_encode(struct buffer *out, const char *text);

/* Replaces whatever the response held with an RFC 9457 problem. */
void response_set_problem(struct response *response, const struct error *err);
void response_release(struct response *response);
