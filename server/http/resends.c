#include "server/http/resends.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/http/connections.h"
#include "store/base/timestamp.h"

/* Ray waits 5 s at most between two tries. */
#define KEPT_FOR MINUTE

enum { MAX_KEPT_BYTES = 32 << 20 };

/* The response to a committed write, which no client was there to take. */
struct kept {
    uint8_t digest[SHA256_DIGEST_SIZE];
    int64_t expiry; /* by the monotonic clock */
    struct response response;
    struct arena arena;
    TAILQ_ENTRY(kept) link;
};

struct resends {
    pthread_mutex_t mutex; /* guards what follows */
    LIST_HEAD(, resendable) in_hand;
    TAILQ_HEAD(, kept) kept; /* oldest first */
    size_t kept_bytes;
};

static void copy_response(struct response *to, const struct response *from, struct arena *arena)
{
    response_release(to);
    *to = (struct response){from->status, from->content_type};
    buffer_append(&to->body, from->body.data, from->body.size);
    for (size_t i = 0; i < from->header_count; i++)
        ARENA_PUSH(arena, to->headers, to->header_count) =
            (struct pair){arena_string(arena, from->headers[i].name),
                          arena_string(arena, from->headers[i].value)};
}

static size_t size_of(const struct kept *kept)
{
    return sizeof *kept + kept->response.body.capacity + kept->arena.size;
}

static void drop(struct resends *resends, struct kept *kept)
{
    TAILQ_REMOVE(&resends->kept, kept, link);
    resends->kept_bytes -= size_of(kept);
    response_release(&kept->response);
    arena_release(&kept->arena);
    free(kept);
}

static void drop_until(struct resends *resends, int64_t time)
{
    for (struct kept *kept = TAILQ_FIRST(&resends->kept), *next;
         kept && (kept->expiry <= time || resends->kept_bytes > MAX_KEPT_BYTES); kept = next) {
        next = TAILQ_NEXT(kept, link);
        drop(resends, kept);
    }
}

static void keep(struct resends *resends, const struct resendable *request, int64_t now)
{
    struct kept *kept = heap_alloc(sizeof *kept);
    memcpy(kept->digest, request->digest, sizeof kept->digest);
    kept->expiry = now + KEPT_FOR;
    copy_response(&kept->response, &request->call->response, &kept->arena);
    TAILQ_INSERT_TAIL(&resends->kept, kept, link);
    resends->kept_bytes += size_of(kept);
}

struct resends *resends_new(void)
{
    struct resends *resends = heap_alloc(sizeof *resends);
    pthread_mutex_init(&resends->mutex, NULL);
    TAILQ_INIT(&resends->kept);
    return resends;
}

void resends_forget(struct resends *resends)
{
    pthread_mutex_lock(&resends->mutex);
    drop_until(resends, INT64_MAX);
    pthread_mutex_unlock(&resends->mutex);
}

void resends_free(struct resends *resends)
{
    resends_forget(resends);
    free(resends);
}

void resendable_add(struct resendable *request, const char *bytes, size_t size)
{
    sha256_update(&request->hash, size, (const uint8_t *)bytes);
}

static void add_text(struct resendable *request, const char *text)
{
    resendable_add(request, text ? text : "", text ? strlen(text) + 1 : 1);
}

void resendable_begin(struct resendable *request, struct call *call, int socket)
{
    /* Not all headers, since a proxy gives each request an id of its own. */
    static const char *const headers[] = {"Content-Type", "Content-Encoding", "User-Agent",
                                          "Origin", HEADER_LIVE};
    *request = (struct resendable){call, socket};
    sha256_init(&request->hash);
    add_text(request, call->caller.token_id);
    add_text(request, call->request.path);
    for (size_t i = 0; i < COUNT(headers); i++)
        add_text(request, request_header(&call->request, headers[i]));
    for (size_t i = 0; i < call->request.parameter_count; i++) {
        add_text(request, call->parameters[i].name);
        add_text(request, call->parameters[i].value);
    }
    add_text(request, NULL);
}

static bool take_kept(struct resends *resends, struct resendable *request, int64_t now)
{
    for (struct kept *kept = TAILQ_FIRST(&resends->kept); kept; kept = TAILQ_NEXT(kept, link)) {
        if (kept->expiry <= now || memcmp(kept->digest, request->digest, sizeof kept->digest) != 0)
            continue;
        copy_response(&request->call->response, &kept->response, &request->call->arena);
        if (!client_has_hung_up(request->socket))
            drop(resends, kept);
        return true;
    }
    return false;
}

static bool join_abandoned(struct resends *resends, struct resendable *request)
{
    for (struct resendable *first = LIST_FIRST(&resends->in_hand); first;
         first = LIST_NEXT(first, link)) {
        if (memcmp(first->digest, request->digest, sizeof first->digest) == 0 &&
            (client_has_hung_up(first->socket) || client_has_hung_up(request->socket))) {
            request->next_repeat = first->next_repeat;
            first->next_repeat = request;
            return true;
        }
    }
    return false;
}

bool resends_match(struct resends *resends, struct resendable *request, bool will_run, int64_t now)
{
    sha256_digest(&request->hash, sizeof request->digest, request->digest);
    pthread_mutex_lock(&resends->mutex);
    const bool is_answered = take_kept(resends, request, now);
    const bool is_repeat = is_answered || join_abandoned(resends, request);
    if (!is_repeat && will_run) {
        request->is_in_hand = true;
        LIST_INSERT_HEAD(&resends->in_hand, request, link);
    }
    pthread_mutex_unlock(&resends->mutex);
    if (is_answered)
        request->call->finished(request->call);
    return is_repeat;
}

static bool has_listener(const struct resendable *request)
{
    while (request && client_has_hung_up(request->socket))
        request = request->next_repeat;
    return request;
}

void resends_finish(struct resends *resends, struct resendable *request, int64_t now)
{
    if (!request->is_in_hand)
        return;
    const struct response *response = &request->call->response;
    pthread_mutex_lock(&resends->mutex);
    LIST_REMOVE(request, link);
    if (response->status == 200 && !has_listener(request))
        keep(resends, request, now);
    drop_until(resends, now);
    pthread_mutex_unlock(&resends->mutex);
    for (struct resendable *repeat = request->next_repeat, *next; repeat; repeat = next) {
        next = repeat->next_repeat; /* finishing it may free it */
        copy_response(&repeat->call->response, response, &repeat->call->arena);
        repeat->call->finished(repeat->call);
    }
}
