/* The open connections. Keeps their number under a cap, and hangs up on those that are overdue. */
#pragma once

#include <stdint.h>

#include "store/base/error.h"

/* Connections that are let in beyond the cap, to be told so or to ask for our health. */
enum { SURPLUS_CONNECTIONS = 256 };

struct peers;
struct peer;

bool peers_start(struct peers **peers, size_t cap, int64_t timeout, struct error *err);

/* Every peer must have left. */
void peers_stop(struct peers *peers);

/* The rest is for the HTTP thread. The socket must stay open until its peer has left. */
struct peer *peers_join(struct peers *peers, int socket);
void peer_leave(struct peer *peer);

/* A request's headers have come. False if the connection is beyond the cap. */
bool peer_begin_request(struct peer *peer);
void peer_end_request(struct peer *peer);

/* Part of a body has come, which earns time for the next. */
void peer_note_received(struct peer *peer, size_t size);

/* It is our turn, so the client is not late, until it is given something to read. */
void peer_excuse(struct peer *peer);
void peer_expect_to_read(struct peer *peer, size_t size);
