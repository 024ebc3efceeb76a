#include "server/wrapper/ending.h"

#include <inttypes.h>
#include <signal.h>

#include "server/wrapper/ranks.h"
#include "store/base/text.h"
#include "store/model/diagnosis/first_cause.h"
#include "store/model/secrets/line.h"

#define TRACEBACK "Traceback (most recent call last)"

enum { KEPT_SIZE = 8 << 10, SIGNALLED = 128 };

struct rank_words {
    int64_t rank;
    int64_t last_write;
    bool is_cut;
    struct buffer text;
};

void last_words_add(struct last_words *words, int64_t rank, const char *text, size_t size)
{
    struct map_entry *entry = map_entry(&words->by_rank, &words->arena, &rank, sizeof rank);
    if (!entry->value)
        entry->value = ARENA_NEW(&words->arena, struct rank_words, 1);
    struct rank_words *own = entry->value;
    own->rank = rank;
    own->last_write = ++words->writes;
    if (own->text.size + size > 2L * KEPT_SIZE) {
        const size_t of_new = MIN(size, KEPT_SIZE), of_old = KEPT_SIZE - of_new;
        if (of_old)
            memmove(own->text.data, own->text.data + own->text.size - of_old, of_old);
        own->text.size = of_old;
        own->is_cut = true;
        text += size - of_new;
        size = of_new;
    }
    buffer_append(&own->text, text, size);
}

void last_words_release(struct last_words *words)
{
    for (const struct map_entry *entry = words->by_rank.first; entry; entry = entry->next)
        buffer_release(&((struct rank_words *)entry->value)->text);
    arena_release(&words->arena);
}

/* Its whole lines from the last traceback on, or all of them. They are masked here, since the
 * server stores a status_detail as it comes. */
static const char *quote(const struct rank_words *own, struct arena *arena)
{
    SCOPED(buffer) clean = {0};
    SCOPED(buffer) masked = {0};
    text_put_clean(&clean, own->text.data, own->text.size);
    const char *line = buffer_text(&clean);
    if (own->is_cut)
        line += strcspn(line, "\n");
    for (const char *found = line; (found = strstr(found, TRACEBACK)); found++)
        line = found;
    for (line += strspn(line, "\n"); *line;) {
        const size_t size = strcspn(line, "\n");
        buffer_put(&masked, '\n');
        line_put_masked(&masked, line, size, !line[size]);
        line += size + (line[size] != '\0');
    }
    return arena_string(arena, buffer_text(&masked));
}

static int weigh(const char *text, struct arena *arena)
{
    const struct failed_processes all = processes_of_text(rulebook_built_in(), text, arena);
    const struct first_cause found = find_first_cause(&all, NULL, arena);
    return !found.was_raised ? 0 : is_a_victims(found.weight) ? 2 : 3;
}

/* A launcher's own exception says only that a rank failed, and one rank's failure breaks its
 * peers' connections. Among equals, the culprit is the first to have fallen silent. */
static const char *quote_culprit(const struct last_words *words, struct arena *arena)
{
    const struct rank_words *culprit = NULL;
    int highest = 0;
    for (const struct map_entry *entry = words->by_rank.first; entry; entry = entry->next) {
        SCOPED(arena) scratch = {0};
        const struct rank_words *own = entry->value;
        const int weight = own->rank == NO_RANK ? 1 : weigh(quote(own, &scratch), &scratch);
        if (weight > highest ||
            (culprit && weight == highest && own->last_write < culprit->last_write)) {
            culprit = own;
            highest = weight;
        }
    }
    if (!culprit)
        return "";
    const char *text = quote(culprit, arena);
    return culprit->rank == NO_RANK
               ? text
               : arena_printf(arena, "\n[Rank %" PRId64 " Error Snippet]:%s", culprit->rank, text);
}

struct run_ending run_ending_of(struct command_exit exit, const struct last_words *words,
                                struct arena *arena)
{
    if (!exit.code)
        return (struct run_ending){"FINISHED"};
    const int fatal =
        exit.code > SIGNALLED && sigabbrev_np(exit.code - SIGNALLED) ? exit.code - SIGNALLED : 0;
    const int stop =
        fatal == SIGINT || fatal == SIGTERM || fatal == SIGHUP ? fatal : exit.stop_signal;
    if (stop)
        return (struct run_ending){
            "ABORTED", arena_printf(arena, DETAIL_COMMAND_STOPPED "%s.", sigabbrev_np(stop))};
    /* It had survived whatever it printed. */
    if (fatal)
        return (struct run_ending){
            "ERRORED", arena_printf(arena, DETAIL_COMMAND_KILLED "%s.", sigabbrev_np(fatal))};
    return (struct run_ending){"ERRORED",
                               arena_printf(arena, "The command exited with status %d.%s",
                                            exit.code, quote_culprit(words, arena))};
}
