/* libmicrohttpd, adapted to the API. Its one thread only moves bytes: whatever may block runs on a
 * pool while the connection is suspended. */
#pragma once

#include "api/http/call.h"

struct http_server;

struct http_options {
    const char *certificate, *key; /* PEM, or both NULL; borrowed */
    size_t max_connections;
    int64_t client_timeout;
    int64_t drain_time;
};

/* Takes over the listening socket. */
bool http_server_start(struct http_server **server, int socket, const struct api *api,
                       const struct http_options *options, struct error *err);

/* Refuses new requests, and gives those under way the `drain_time` to be answered. */
void http_server_stop(struct http_server *server);
