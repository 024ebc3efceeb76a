/* Keeps a history short, so that a write costs the same however many came before it.
 *
 * The older reports of a long history are set aside, and fewer stand for them, which fold to the
 * same record whatever comes later. Only a report that belongs among them, or an export of every
 * event, needs them back. Changes of status stay, since the timeline and goodput rest on them. So
 * do the newest polled rows that said nothing new, in case an older row is still on its way. */
#pragma once

#include "store/model/record.h"

struct reports {
    struct report *items;
    size_t count;
};

/* Condenses the history if that saves enough, and gives the reports to set aside: none if not. */
struct reports record_condense(struct record *record, struct arena *arena);

/* Whether the report belongs among those that were set aside, or may repeat one. */
bool history_needs_earlier(const struct history *history, const struct report *report);

/* Puts back all that were ever set aside, in their order. */
void record_restore(struct record *record, struct reports earlier, struct arena *arena);

/* A poll that found nothing new matters only if an older report is still on its way. This forgets
 * all such polls but the newest `kept`. The record must be folded or traced. */
void record_forget_idle_polls(struct record *record, size_t kept, struct arena *arena);
