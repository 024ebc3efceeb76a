/* A run's `run_settings`. They are stored as they were given; only `data_config` is interpreted. */
#pragma once

#include "api/json/shape.h"
#include "store/model/record.h"

shape is_run_settings;

/* For each dataset that the run names: whether it is split, and the execution options in effect. */
void render_dataset_options(struct jw *out, const struct record *run);
