/* The thread that owns the writing connection. For the store's own use. */
#pragma once

#include "store/store.h"

struct writer;

bool writer_start(struct writer **writer, const struct store_options *options, struct error *err);
void writer_stop(struct writer *writer);

void writer_submit(struct writer *writer, struct write *write);
bool writer_write(struct writer *writer, write_function *apply, void *context, struct error *err);
bool writer_conclude_now(struct writer *writer, const char *cluster, struct error *err);
bool writer_check_health(struct writer *writer, struct error *err);
void writer_watch(struct writer *writer, void (*tell)(void *, const struct news *), void *context);
struct write_figures writer_figures(struct writer *writer);

/* Of other servers' commits: what they changed, and when the next review is due. */
void writer_hear(struct writer *writer, const struct news *news, int64_t next_review);
