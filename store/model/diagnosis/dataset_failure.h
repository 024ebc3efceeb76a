/* Why a Ray Data pipeline failed, and in which operator. Pure. */
#pragma once

#include "store/model/diagnosis/diagnosis.h"

/* As failure_of_job(). An end that we inferred is no failure of the pipeline's. */
void failure_of_dataset(const struct record *dataset, struct value *failure, struct arena *arena);

struct diagnosis diagnose_dataset(const struct rulebook *book,
                                  const struct failure_evidence *evidence, struct arena *arena);

/* Whether the job died of its `failed_dataset`, given what it shows on its `own`. */
bool job_failed_with_its_dataset(const struct failure_evidence *evidence,
                                 const struct diagnosis *own);
