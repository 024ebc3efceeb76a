#pragma once

#include "server/background/periodic.h"
#include "store/diagnosis/diagnoser.h"

/* The diagnoser must last until periodic_stop(). */
bool diagnosis_start(struct periodic *thread, struct diagnoser *diagnoser, struct error *err);
