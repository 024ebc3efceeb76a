/* The evidence that Ray Data leaves of a failure. */
#pragma once

#include "store/diagnosis/evidence.h"

/* As evidence_gather(), for a dataset. */
bool dataset_evidence_gather(struct db *db, const struct record *dataset,
                             struct gathered_evidence *evidence, struct arena *arena,
                             struct error *err);

/* Adds the last of a job's datasets to have failed, if that has been diagnosed. */
bool dataset_evidence_add_to_job(struct db *db, const struct record *job,
                                 struct gathered_evidence *evidence, struct arena *arena,
                                 struct error *err);
