/* Worlds for the targets that go through the API to a real database. */
#pragma once

#include "tests/support/state.h"

/* Runs `visit` in an empty world. */
void in_empty_world(void (*visit)(struct world *world, struct bytes input), struct bytes input);

/* The same in one that holds recorded clusters. It is loaded once, so `visit` must only read. */
void in_recorded_world(void (*visit)(struct world *world, struct bytes input), struct bytes input);

/* Another world, made by importing this one's history. Fails the test if an event is rejected. */
struct world *copy_by_export(struct world *world);
