/* Ray gives up on a push after 3 s, and sends the same bytes again. Under a backlog no push is that
 * quick, so one whose client has hung up is carried through, and its answer goes to the resend. */
#pragma once

#include <nettle/sha2.h>
#include <sys/queue.h>

#include "api/http/call.h"

struct resends;

/* A request that may be sent again, or may be a resend. */
struct resendable {
    struct call *call;
    int socket;

    /* The rest is the module's own. */
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    bool is_in_hand;
    LIST_ENTRY(resendable) link;
    struct resendable *next_repeat; /* they wait for this one's answer */
};

struct resends *resends_new(void);
void resends_free(struct resends *resends);

/* Call these once the request is routed, and then with each part of its body. */
void resendable_begin(struct resendable *request, struct call *call, int socket);
void resendable_add(struct resendable *request, const char *bytes, size_t size);

/* After the whole body. True if it repeats a request that was abandoned: the call is then finished
 * with that one's response, now or later. Otherwise, if it `will_run`, call resends_finish(). */
bool resends_match(struct resends *resends, struct resendable *request, bool will_run, int64_t now);

/* Passes the call's response to its resends, or keeps it for one to come. */
void resends_finish(struct resends *resends, struct resendable *request, int64_t now);

/* After a deletion, the same body has to be stored afresh. */
void resends_forget(struct resends *resends);
