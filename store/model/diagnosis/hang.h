/* Whom the others were waiting for. Pure. */
#pragma once

#include "store/model/diagnosis/testimony.h"

/* The rank that is silent, behind or in another collective. NULL if none stands out, or if several
 * do on different hosts. */
const struct witness *find_straggler(const struct testimony *ranks, size_t count,
                                     struct arena *arena);
