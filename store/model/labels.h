/* A job's metadata as labels of its runs. Both are compact JSON objects of strings. Pure. */
#pragma once

#include "store/model/value.h"

/* Without what Ray itself puts there. Null if that leaves none. */
struct value labels_of_metadata(struct value metadata, struct arena *arena);

/* All of `own`, and those of `inherited` whose keys it lacks. */
struct value labels_join(struct value own, struct value inherited, struct arena *arena);
