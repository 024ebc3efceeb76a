/* Sends the metrics and checkpoints that Ray Train notes in a worker's log, as that is read. */
#pragma once

#include "server/ingest/sink.h"

enum { MAX_REPORT_LINE = 4 << 20 };

/* Every rank may report the same checkpoint, and the receiver need hear of it only once. All zeroes
 * is none. */
struct sent_checkpoints {
    uint64_t hashes[256];
};

struct train_reports {
    struct sent_checkpoints *sent; /* of the cluster */
    struct buffer open_line;       /* the unfinished end of the text so far */
};

bool log_holds_reports(const struct report *log);

/* For text whose whole lines were read at an earlier time. */
void train_reports_pass(struct train_reports *reports, const char *text, size_t size);

/* The text follows that of the last call of either. If it fails, forget what was `sent`. */
bool train_reports_send(struct train_reports *reports, struct sink *sink, const struct report *log,
                        const char *text, size_t size, struct error *err);
void train_reports_release(struct train_reports *reports);
