/* The open connections. Keeps their number under a cap, and hangs up on those that are overdue. */
#pragma once

#include <stdint.h>

#include "store/base/error.h"

/* Connections that are let in beyond the cap, to be told so or to ask for our health. */
enum { SURPLUS_CONNECTIONS = 256 };

struct connections;
struct connection;

struct connections *connections_new(size_t cap, int64_t timeout, int64_t (*clock)(void));

/* Every connection must have left. */
void connections_free(struct connections *connections);

void connections_dismiss_overdue(struct connections *connections);

/* Starts a thread that does that a few times a second. */
bool connections_watch(struct connections *connections, struct error *err);

/* libmicrohttpd does not watch a suspended connection. */
bool client_has_hung_up(int socket);

/* The rest is for the HTTP thread. The socket must stay open until its connection has left. */
struct connection *connections_join(struct connections *connections, int socket);
void connection_leave(struct connection *connection);

/* A request's headers have come. False if the connection is beyond the cap. */
bool connection_begin_request(struct connection *connection);
void connection_end_request(struct connection *connection);

/* Part of a body has come, which earns time for the next. */
void connection_note_received(struct connection *connection, size_t size);

/* It is our turn, so the client is not late, until it is given something to read. */
void connection_excuse(struct connection *connection);
void connection_expect_to_read(struct connection *connection, size_t size);
