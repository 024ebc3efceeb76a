/* Reads what is known about a failure: the records around it, and the ends of its logs. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"
#include "store/query/query.h"

struct gathered_evidence {
    struct failure_evidence found;
    int64_t
        size; /* the records, and the lines of whole logs; it shrinks only when they are pruned */
};

/* Of an attempt, a run or a job that failed, and has its history. */
bool evidence_gather(struct db *db, const struct record *record, struct gathered_evidence *evidence,
                     struct arena *arena, struct error *err);
