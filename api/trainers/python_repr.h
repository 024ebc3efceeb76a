/* The numbers in Python's repr of a dict. Nothing is evaluated. Pure, and linear in time. */
#pragma once

#include "api/trainers/metrics.h"

/* Adds those of the dict that `text` starts with: ints, floats, bools, and the scalars of NumPy,
 * PyTorch, JAX and TensorFlow. Any other value is skipped, whatever its repr. False if `text`
 * starts with no dict. */
bool python_repr_read(const char *text, struct metrics *metrics, struct arena *arena);
