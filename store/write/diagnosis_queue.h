/* Which failures must be diagnosed, or diagnosed again. They are queued in the transaction that
 * brings their evidence, so a restart forgets none. For the store's own use. */
#pragma once

#include "store/base/map.h"
#include "store/db/db.h"
#include "store/model/record.h"

/* The records that have new evidence, whether or not they failed. All zeroes is none. */
struct new_evidence {
    struct map subjects;
    struct arena arena;
};

/* Of a run or an attempt that has been analysed. */
void new_evidence_note_failure(struct new_evidence *evidence, const struct record *record);

/* Of the job that has this driver, which may be null. */
void new_evidence_note_driver(struct new_evidence *evidence, const char *cluster,
                              struct value driver);

/* Of whatever a saved record bears on. */
void new_evidence_note_change(struct new_evidence *evidence, const struct record *before,
                              const struct record *after);

/* Queues those of them that have failed, and forgets them all. */
bool new_evidence_queue(struct new_evidence *evidence, struct db *db, int64_t now,
                        struct error *err);

void new_evidence_release(struct new_evidence *evidence);
