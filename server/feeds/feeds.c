#include <unistd.h>

#include "server/feeds/feed.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

enum { MAX_TARGET_SIZE = 512 };

/* Two collectors may each poll their own localhost, so the id says whose feed it is. */
static const char *identify(struct feeds *feeds, const char *option, const struct feed *feed)
{
    SCOPED(buffer) id = {0};
    buffer_printf(&id, "%s ", option);
    if (feeds->collector && feed->name)
        buffer_printf(&id, "%s=", feed->name);
    secrets_put_unparsed(&id, feed->target, strlen(feed->target));
    if (feeds->collector)
        buffer_printf(&id, " on %s", feeds->collector);
    return arena_copy(&feeds->arena, id.data, id.size);
}

static bool add_feed(struct feeds *feeds, const char *option, const char *given, struct error *err)
{
    const bool polls = text_equal(option, "poll");
    struct feed feed = {feeds, polls ? "POLL" : "FOLLOW", .target = given,
                        .run = polls ? poll_run : follow_run};
    const size_t name_size = strcspn(given, "=/:");
    if (given[name_size] == '=') {
        feed.name = arena_copy(&feeds->arena, given, name_size);
        feed.target = given + name_size + 1;
    }
    const bool has_other_scheme = strstr(feed.target, "://") &&
                                  !text_starts_with(feed.target, "http://") &&
                                  !text_starts_with(feed.target, "https://");
    if (!*feed.target || strlen(feed.target) > MAX_TARGET_SIZE || (polls && has_other_scheme))
        return error_invalid(err, "--%s: expected %s", option,
                             polls ? "[NAME=]URL, such as prod=http://ray-head:8265"
                                   : "[NAME=]DIR, such as prod=/tmp/ray");
    if (feed.name && !cluster_id_check("NAME", feed.name, err))
        return error_wrap(err, "--%s: ", option);
    feed.id = identify(feeds, option, &feed);
    size_t id_count = feeds->count;
    ARENA_PUSH(&feeds->arena, feeds->ids, id_count) = feed.id;
    ARENA_PUSH(&feeds->arena, feeds->items, feeds->count) = feed;
    return true;
}

/* The FILE of NAME=FILE or URL=FILE, if that means this feed. */
static const char *file_for(const struct feed *feed, const char *given)
{
    const char *const keys[] = {feed->name, feed->target};
    for (size_t i = 0; feed->run == poll_run && i < COUNT(keys); i++)
        if (keys[i] && text_starts_with(given, keys[i]) && given[strlen(keys[i])] == '=')
            return given + strlen(keys[i]) + 1;
    return NULL;
}

/* Never from the command line itself, which every user of the machine can read. */
static bool find_tokens(struct feeds *feeds, struct error *err)
{
    const struct texts *files = &feeds->options->poll_tokens;
    const char **paths = ARENA_NEW(&feeds->arena, const char *, feeds->count), *for_all = NULL;
    for (size_t i = 0; i < files->count; i++) {
        const char *given = files->items[i];
        bool is_for_some = false;
        for (size_t k = 0; k < feeds->count; k++) {
            const char *path = file_for(&feeds->items[k], given);
            paths[k] = path ? path : paths[k];
            is_for_some |= path != NULL;
        }
        if (!is_for_some && strchr(given, '=') && access(given, F_OK) != 0)
            return error_invalid(err, "--poll-token-file: no such file, and what is before its = "
                                      "is not the NAME or URL of a --poll");
        for_all = is_for_some ? for_all : given;
    }
    for (size_t k = 0; k < feeds->count; k++) {
        struct feed *feed = &feeds->items[k];
        if (feed->run == poll_run &&
            !token_source_find(&feed->token, paths[k] ? paths[k] : for_all, &feeds->arena, err))
            return error_wrap(err, "%s: ", feed->id);
    }
    return true;
}

bool feeds_configure(struct feeds *feeds, const struct options *options, struct error *err)
{
    *feeds = (struct feeds){options, .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (options->server)
        feeds->collector = arena_string(&feeds->arena, *host ? host : "unnamed");
    if (options->poll_interval < 10 * MILLISECOND)
        return error_invalid(err, "--poll-interval: expected 10ms or more");
    for (size_t i = 0; i < options->follow.count; i++)
        if (!add_feed(feeds, "follow", options->follow.items[i], err))
            return false;
    for (size_t i = 0; i < options->poll.count; i++)
        if (!add_feed(feeds, "poll", options->poll.items[i], err))
            return false;
    return !options->poll.count || find_tokens(feeds, err);
}

static void *run(void *context)
{
    struct feed *feed = context;
    struct feeds *feeds = feed->feeds;
    feed->is_drained = feed->run(feed);
    pthread_mutex_lock(&feeds->mutex);
    feeds->running--;
    pthread_cond_broadcast(&feeds->changed);
    pthread_mutex_unlock(&feeds->mutex);
    return NULL;
}

static bool start(struct feeds *feeds, struct feed *feed, struct store *store, struct error *err)
{
    const struct texts *kept = &feeds->options->keep_env;
    if (store)
        feed->sink = sink_to_store(store, false);
    else if (!sink_to_server(&feed->sink, feeds->options, &feeds->must_stop, err))
        return false;
    feed->sink->sender = (struct sender){NULL, feed->name, {kept->items, kept->count}};
    feed->sink->source = feed->sink->feed = feed->id;
    feed->sink->drops_log_text = feeds->options->logs == LOGS_NONE;

    pthread_mutex_lock(&feeds->mutex);
    const int failure = pthread_create(&feed->thread, NULL, run, feed);
    feed->is_started = !failure;
    feeds->running += feed->is_started;
    pthread_mutex_unlock(&feeds->mutex);
    return !failure || error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
}

bool feeds_start(struct feeds *feeds, struct store *store, struct error *err)
{
    feeds->store = store;
    for (size_t i = 0; i < feeds->count; i++) {
        log_info("%s: started", feeds->items[i].id);
        if (!start(feeds, &feeds->items[i], store, err))
            return false;
    }
    return true;
}

bool feeds_stop(struct feeds *feeds, int64_t drain_time)
{
    const int64_t until = time_monotonic() + drain_time;
    pthread_mutex_lock(&feeds->mutex);
    feeds->must_stop = !drain_time;
    feeds->is_stopping = true;
    pthread_cond_broadcast(&feeds->changed);
    while (feeds->running && time_wait_until(&feeds->changed, &feeds->mutex, until))
        continue;
    feeds->must_stop = true;
    pthread_cond_broadcast(&feeds->changed);
    pthread_mutex_unlock(&feeds->mutex);

    bool drained = true;
    for (struct feed *feed = feeds->items; feed && feed < feeds->items + feeds->count; feed++) {
        if (feed->is_started)
            pthread_join(feed->thread, NULL);
        sink_close(feed->sink);
        drained = drained && feed->is_drained;
    }
    return drained;
}

void feeds_release(struct feeds *feeds)
{
    arena_release(&feeds->arena);
}
