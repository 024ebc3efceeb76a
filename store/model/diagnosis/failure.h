/* Why an attempt, a run, a job or a trial failed, as far as the records alone tell. Pure. */
#pragma once

#include "store/model/diagnosis/deaths.h"

/* How `runledger run` starts the status_detail of a command that a signal ended. */
#define DETAIL_COMMAND_STOPPED "The command was stopped by SIG"
#define DETAIL_COMMAND_KILLED "The command was killed by SIG"

/* Of a run or an attempt. */
bool has_failed(const struct record *record);
bool was_aborted(const struct record *record);

/* Fills the failure fields among an attempt's `values`. `job` is that of its run, or NULL.
 * The suspects are in the order of their ranks. */
void failure_of_attempt(const struct record *attempt, const struct record *job,
                        const struct suspect *suspects, size_t count, struct value *values,
                        struct arena *arena);

/* These fill three fields from `failure` on: the failure, its cause and its signature. They leave
 * them alone if it did not fail. */
void failure_of_run(const struct record *run, const struct record *job,
                    const struct record *last_attempt, struct value *failure, struct arena *arena);
void failure_of_job(const struct record *job, struct value *failure, struct arena *arena);
void failure_of_trial(const struct record *trial, struct value *failure, struct arena *arena);

/* Why there was an attempt after this one. */
struct value restart_cause(const struct record *previous);
