/* How a command's run ended, in words that the analysis of failures reads. No I/O. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"
#include "store/base/map.h"

struct command_exit {
    int code;        /* as a shell gives it: 128 and the number of a signal that ended it */
    int stop_signal; /* the last that asked it to stop, or 0 */
};

/* The end of what each rank wrote to stderr. All zeroes is nothing. */
struct last_words {
    struct map by_rank;
    int64_t writes;
    struct arena arena;
};

void last_words_add(struct last_words *words, int64_t rank, const char *text, size_t size);
void last_words_release(struct last_words *words);

struct run_ending {
    const char *status;
    const char *detail; /* with its secrets masked; NULL for a run that finished */
};

struct run_ending run_ending_of(struct command_exit exit, const struct last_words *words,
                                struct arena *arena);
