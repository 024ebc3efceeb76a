/* An HTTP client for one server. It keeps its connection, and serves one thread at a time. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "api/http/http.h"
#include "server/config/options.h"

struct client {
    void *handle;
    char *base_url; /* with no slash at its end */

    /* Optional, and borrowed. */
    const char *bearer_token;
    const char *ca_file;
    const atomic_bool *give_up; /* ends a request within a second of being set */
    long timeout_s;             /* for a whole request */

    const char *aws_scope, *aws_keys; /* "aws:amz:REGION:s3" and "ID:SECRET", to sign with */

    bool is_runledger;
};

/* A URL without a scheme is taken as http. */
bool client_open(struct client *client, const char *url, struct error *err);

/* For the runledger that --server names, with the options' token and certificates. */
bool client_open_server(struct client *client, const struct options *options, struct error *err);
void client_release(struct client *client);

/* Appends its URL, without any password. */
void client_put_address(const struct client *client, struct buffer *out);

struct client_request {
    const char *path;
    const struct pair *parameters; /* not yet encoded; those with a NULL value are left out */
    size_t parameter_count;
    const char *content_type; /* with one, it is a POST */
    const char *body;
    size_t body_size;
    FILE *copy_to;      /* takes the body of a successful reply, in place of the reply's buffer */
    const char *method; /* if it is not the GET or the POST */
    const struct pair *headers; /* those with a NULL value are left out */
    size_t header_count;
    bool drops_reply; /* its body, which may be of any size */
};

struct client_reply {
    long status;  /* 0 if the server did not answer */
    int64_t date; /* the server's clock, to the second; 0 if it did not say */
    struct buffer body;
    int write_failure; /* an errno, if the body could not be taken */
};

/* Fails unless the status is 2xx, with the server's explanation if it gave one. Unless there is a
 * `give_up`, a server that is busy and says when to come back is asked again, for up to a minute.
 */
bool client_send(struct client *client, const struct client_request *request,
                 struct client_reply *reply, struct error *err);
void client_reply_release(struct client_reply *reply);

enum error_kind client_error_kind(long status);
