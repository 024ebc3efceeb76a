/* The parts of the dashboard's rows that several routes have. */
#pragma once

#include "api/ray/columns.h"

/* The actor must have its history. */
record_visitor write_actor_timestamp;

record_visitor write_process;

/* Begins the member "actors", and gives the rest of it: all of them, by id. */
struct rest keyed_actors(const struct ray *ray, const char *closing);
