/* Points as bytes, for chunks and for events. Nothing is rounded. Pure. */
#pragma once

#include "store/model/progress/point.h"
#include "store/model/value.h"

enum { MAX_PACKED_POINTS = 2 * MAX_VALUES_OF_STEP };

/* Of up to MAX_PACKED_POINTS valid points, in order. */
struct value points_pack(struct points points, struct arena *arena);

/* False unless the bytes are what points_pack() gives. */
bool points_unpack(struct value packed, struct points *points, struct arena *arena);
