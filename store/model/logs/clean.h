/* What is done to a log's text before it is stored: secrets are masked, and the middle of an
 * overlong line is dropped. Lines stay lines, and cleaning again changes nothing. Pure. */
#pragma once

#include "store/model/logs/text.h"

enum { MAX_LOG_LINE = 256 << 10 };

/* Starts each note of ours that stands where text was dropped. */
#define LOG_NOTE "[runledger: "

struct clean_log {
    struct log_text text;
    int64_t line_count; /* with an unfinished one */
    int64_t dropped_bytes;
};

/* The result may borrow the bytes. */
struct clean_log log_clean(const struct log_text *text, struct arena *arena);
