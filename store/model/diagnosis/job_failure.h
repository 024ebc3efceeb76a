/* What a job's error type, exit code and actors add to its log. Pure. */
#pragma once

#include "store/model/diagnosis/first_cause.h"

/* Whether the driver only passed on the error of the evidence's `failed_run`. */
bool job_failed_with_its_run(const struct failure_evidence *evidence,
                             const struct failed_processes *all, const struct first_cause *found);

void explain_job(const struct failure_evidence *evidence, const struct failed_processes *all,
                 struct first_cause *found, struct arena *arena);
