/* Reading the error texts of Ray and of Python. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/arena.h"

struct error_text {
    const char *text;    /* without colours; of several ranks' errors, the one that came first */
    int64_t rank;        /* whose it is, or -1 */
    const char *message; /* the line that says most; "" if there is none */
    bool is_exception;   /* the message is that of a Python exception */
    bool has_vanished;   /* the worker raised nothing, but stopped answering */
    bool blames_a_peer;  /* it only tells that talking to another worker failed */
    bool is_controllers; /* the controller failed, not a worker */
};

/* `raw` may be NULL. */
struct error_text error_text_read(const char *raw, struct arena *arena);

/* Of a job's message that quotes its log: how it exited, and then, if
 * `with_log`, the last line that it wrote. Of any other message, `error->message`. */
const char *error_of_entrypoint(const struct error_text *error, bool with_log, struct arena *arena);

/* The first line, with its secrets masked, and cut to a length that suits a table. */
const char *error_one_line(const char *text, struct arena *arena);

/* Twelve hex digits, the same for messages that differ only in their ids, numbers and paths. */
const char *error_signature(const char *cause, const char *message, struct arena *arena);
