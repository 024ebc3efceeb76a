/* Worlds for the targets that go through the API to a real database. */
#pragma once

#include "tests/support/state.h"

/* Runs `visit` in an empty world. */
void in_empty_world(void (*visit)(struct world *world, struct bytes input), struct bytes input);

/* The same in one that holds recorded clusters. It is loaded once, so `visit` must only read. */
void in_recorded_world(void (*visit)(struct world *world, struct bytes input), struct bytes input);

/* The counters are exact, and an export of the history makes the same records elsewhere. */
void assert_world_is_sound(struct world *world);
