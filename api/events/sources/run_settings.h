/* A run's settings as Ray's protobuf message. */
#pragma once

#include "api/proto/mapping.h"
#include "run_settings.pb-c.h"

/* From stored settings, spelt as in Ray's events or as on its Train route. What the message cannot
 * hold is left out. NULL if they are no object. */
Runledger__RunSettings *run_settings_message(struct value settings, struct mapping *mapping);
