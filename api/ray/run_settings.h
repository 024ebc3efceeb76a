/* A Train run's settings, as Ray's dashboard serves them. */
#pragma once

#include <jansson.h>

/* Respells, in place, what Ray's events spell otherwise. All else is left as it is. */
void run_settings_as_served(json_t *settings);
