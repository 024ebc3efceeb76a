#include "server/client/log_store.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/client/s3.h"
#include "store/base/timestamp.h"
#include "store/chunks/object_store.h"

/* A service that hangs must not hold every reader, so after a slow failure it is left alone. */
#define SLOW (2 * SECOND)
#define LEFT_ALONE_FOR (10 * SECOND)

enum { TIMEOUT_S = 10 };

struct s3_connection {
    struct s3 s3;
    struct s3_connection *next;
    const char *key; /* of the request in hand */
    int64_t started;
    struct arena arena;
};

static struct {
    const struct options *options;
    pthread_mutex_t mutex; /* guards the rest */
    struct s3_connection *idle;
    int64_t left_alone_until;
    struct error slow_failure;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void disconnect(struct s3_connection *connection)
{
    s3_release(&connection->s3);
    arena_release(&connection->arena);
    free(connection);
}

static struct s3_connection *connect_anew(struct error *err)
{
    /* With this, a busy service is not waited for. */
    static const atomic_bool never;
    struct s3_connection *connection = heap_alloc(sizeof *connection);
    if (!s3_open(&connection->s3, pool.options->log_store, pool.options->s3_endpoint, err)) {
        disconnect(connection);
        return NULL;
    }
    connection->s3.client.timeout_s = TIMEOUT_S;
    connection->s3.client.give_up = &never;
    return connection;
}

/* NULL on failure. */
static struct s3_connection *take(const char *name, struct error *err)
{
    pthread_mutex_lock(&pool.mutex);
    const bool may_ask = time_monotonic() >= pool.left_alone_until;
    struct s3_connection *connection = may_ask ? pool.idle : NULL;
    if (connection)
        pool.idle = connection->next;
    if (!may_ask)
        *err = pool.slow_failure;
    pthread_mutex_unlock(&pool.mutex);
    if (!connection && (!may_ask || !(connection = connect_anew(err))))
        return NULL;
    arena_reset(&connection->arena);
    connection->key = arena_printf(&connection->arena, "%s%s", connection->s3.prefix, name);
    connection->started = time_monotonic();
    return connection;
}

/* Passes on `ok`. */
static bool give_back(struct s3_connection *connection, bool ok, const struct error *err)
{
    const int64_t now = time_monotonic();
    pthread_mutex_lock(&pool.mutex);
    if (!ok && err->kind != ERROR_NOT_FOUND && now - connection->started > SLOW) {
        pool.left_alone_until = now + LEFT_ALONE_FOR;
        pool.slow_failure = *err;
    }
    connection->next = pool.idle;
    pool.idle = connection;
    pthread_mutex_unlock(&pool.mutex);
    return ok;
}

static bool get(const char *name, struct buffer *bytes, struct error *err)
{
    struct s3_connection *it = take(name, err);
    return it && give_back(it, s3_get(&it->s3, it->key, bytes, err), err);
}

static bool put(const char *name, const char *bytes, size_t size, struct error *err)
{
    struct s3_connection *it = take(name, err);
    return it && give_back(it, s3_put(&it->s3, it->key, bytes, size, err), err);
}

static bool remove_object(const char *name, struct error *err)
{
    struct s3_connection *it = take(name, err);
    return it && give_back(it, s3_delete(&it->s3, it->key, err), err);
}

bool log_store_open(const struct options *options, struct error *err)
{
    static const struct object_store store = {get, put, remove_object};
    if (!options->log_store)
        return true;
    pool.options = options;
    pool.idle = connect_anew(err);
    object_store_use(&store);
    return pool.idle || error_wrap(err, "--log-store: ");
}

void log_store_close(void)
{
    for (struct s3_connection *next; pool.idle; pool.idle = next) {
        next = pool.idle->next;
        disconnect(pool.idle);
    }
}
