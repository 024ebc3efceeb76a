/* Counts by a word, such as failures by cause. They keep the order in which the words came. */
#pragma once

#include "store/base/json_writer.h"
#include "store/base/map.h"
#include "store/model/value.h"

/* A null is not counted. */
void word_counts_add(struct map *counts, struct value word, struct arena *arena);
void word_counts_render(struct jw *out, const struct map *counts);
