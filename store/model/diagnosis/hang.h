/* Whom the others were waiting for. Pure. */
#pragma once

#include "store/model/diagnosis/process_error.h"

/* The rank that is silent, behind or in another collective. NULL if none stands out, or if several
 * do on different hosts. */
const struct failed_process *find_straggler(const struct process_error *ranks, size_t count,
                                            struct arena *arena);
