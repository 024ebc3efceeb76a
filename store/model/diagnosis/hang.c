#include "store/model/diagnosis/hang.h"

#include "store/base/map.h"
#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"

struct hang {
    const struct process_error *ranks;
    size_t count;
    struct arena *arena;
    int64_t last_step, last_collective; /* of any rank */
    struct map usual_last_words;        /* the signatures of those of the ranks that complained */
    struct map ranks_by_operation;      /* how many */
    size_t complaints;
};

typedef bool suspicion(const struct hang *hang, const struct process_error *rank);

static int64_t collective_of(const struct failed_process *process)
{
    return MAX(process->stated->details.collective, process->logged->details.collective);
}

/* "OpType=ALLREDUCE", or "" */
static const char *operation_of(const struct failed_process *process, size_t *size)
{
    const char *text = process->logged->details.operation ? process->logged->details.operation
                                                          : process->stated->details.operation;
    *size = text ? strcspn(text, ",)") : 0;
    return text ? text : "";
}

static const char *last_words_of(const struct failed_process *process, struct arena *arena)
{
    const char *text = process->logged->last_words.text;
    return text ? error_signature("", text, arena) : NULL;
}

static struct hang survey(const struct process_error *ranks, size_t count, struct arena *arena)
{
    struct hang hang = {ranks, count, arena, -1, -1};
    for (const struct process_error *rank = ranks; rank < ranks + count; rank++) {
        hang.last_step = MAX(hang.last_step, rank->process->logged->step);
        hang.last_collective = MAX(hang.last_collective, collective_of(rank->process));
        if (!is_a_victims(rank->weight))
            continue;
        hang.complaints++;
        const char *words = last_words_of(rank->process, arena);
        if (words)
            map_entry(&hang.usual_last_words, arena, words, strlen(words));
        size_t size;
        const char *operation = operation_of(rank->process, &size);
        struct map_entry *entry =
            size ? map_entry(&hang.ranks_by_operation, arena, operation, size) : NULL;
        if (entry) {
            entry->value = entry->value ? entry->value : ARENA_NEW(arena, size_t, 1);
            ++*(size_t *)entry->value;
        }
    }
    return hang;
}

static bool is_silent(const struct hang *hang, const struct process_error *rank)
{
    return !is_a_victims(rank->weight);
}

static bool is_collectives_behind(const struct hang *hang, const struct process_error *rank)
{
    const int64_t collective = collective_of(rank->process);
    return collective >= 0 && collective < hang->last_collective;
}

static bool is_steps_behind(const struct hang *hang, const struct process_error *rank)
{
    const int64_t step = rank->process->logged->step;
    return step >= 0 && step < hang->last_step;
}

static bool is_silent_and_behind(const struct hang *hang, const struct process_error *rank)
{
    return is_silent(hang, rank) && is_steps_behind(hang, rank);
}

static bool fell_silent_elsewhere(const struct hang *hang, const struct process_error *rank)
{
    const char *words = is_silent(hang, rank) && hang->usual_last_words.count
                            ? last_words_of(rank->process, hang->arena)
                            : NULL;
    return words && !map_find(&hang->usual_last_words, words, strlen(words));
}

static bool is_in_another_operation(const struct hang *hang, const struct process_error *rank)
{
    size_t size;
    const char *operation = operation_of(rank->process, &size);
    const struct map_entry *entry =
        size ? map_find(&hang->ranks_by_operation, operation, size) : NULL;
    return entry && hang->ranks_by_operation.count == 2 && *(const size_t *)entry->value == 1;
}

/* It came late, and found the others gone. */
static bool never_waited(const struct hang *hang, const struct process_error *rank)
{
    return hang->complaints == hang->count && rank->weight != WEIGHT_WAITED;
}

/* The lowest of those that it fits, if they are one rank or no more than half, on one host. */
static const struct failed_process *single_out(const struct hang *hang, suspicion *fits,
                                               bool may_be_a_host)
{
    const struct failed_process *first = NULL;
    size_t count = 0;
    for (const struct process_error *rank = hang->ranks; rank < hang->ranks + hang->count; rank++) {
        if (!fits(hang, rank))
            continue;
        /* Without its log, a rank may only seem to be silent. */
        if (count++ && !(may_be_a_host && processes_share_a_host(first, rank->process) &&
                         rank->process->logged->first_words.text))
            return NULL;
        first = first ? first : rank->process;
    }
    return 2 * count <= hang->count ? first : NULL;
}

const struct failed_process *find_straggler(const struct process_error *ranks, size_t count,
                                            struct arena *arena)
{
    /* The surest first. */
    static const struct {
        suspicion *fits;
        bool may_be_a_host;
    } suspicions[] = {
        {is_silent, false},
        {is_collectives_behind, true},
        {is_silent_and_behind, true},
        {fell_silent_elsewhere, true},
        {is_steps_behind, true},
        {is_in_another_operation, false},
        {is_silent, true},
        {never_waited, false},
    };
    const struct hang hang = survey(ranks, count, arena);
    const struct failed_process *straggler = NULL;
    for (size_t i = 0; i < COUNT(suspicions) && !straggler; i++)
        straggler = single_out(&hang, suspicions[i].fits, suspicions[i].may_be_a_host);
    return straggler;
}
