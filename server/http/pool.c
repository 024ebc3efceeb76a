#include "server/http/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "store/base/arena.h"

struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    struct job *first, *last;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

static struct job *take_job(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    while (!pool->first && !pool->stopping)
        pthread_cond_wait(&pool->has_work, &pool->mutex);
    struct job *job = pool->first;
    if (job)
        pool->first = job->next;
    const bool has_more = pool->first;
    pthread_mutex_unlock(&pool->mutex);
    if (has_more)
        pthread_cond_signal(&pool->has_work);
    return job;
}

static void *work(void *pool)
{
    for (struct job *job; (job = take_job(pool));)
        job->run(job->context);
    return NULL;
}

bool pool_start(struct pool **started, size_t threads, struct error *err)
{
    struct pool *pool = heap_alloc(sizeof *pool + threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        const int failure = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
        if (failure) {
            pool_stop(pool);
            return error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
        }
    }
    *started = pool;
    return true;
}

void pool_submit(struct pool *pool, struct job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&pool->mutex);
    const bool was_empty = !pool->first;
    *(was_empty ? &pool->first : &pool->last->next) = job;
    pool->last = job;
    /* Otherwise whoever takes the job ahead passes the word on, which spares this thread. */
    if (was_empty)
        pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(
        &pool->mutex); /* the last job may be done, and the pool freed, after this */
}

void pool_stop(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->has_work);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}
