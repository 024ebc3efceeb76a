/* The parts of the dashboard's rows that the classic job summary has too. */
#pragma once

#include "api/ray/columns.h"

/* The actor must have its history. */
record_visitor write_actor_timestamp;

record_visitor write_process;
