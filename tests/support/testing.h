/* cmocka, and what tests need that has no use for a world. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdbool.h>

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);

/* For a call that fills `err`: shows the message if it failed. */
#define assert_ok(call, err) assert_string_equal((call) ? "ok" : (err).message, "ok")

/* The same numbers for the same seed, on any machine. */
struct dice {
    uint64_t state;
};

uint64_t dice_bits(struct dice *dice);
/* From 0 to sides - 1. */
size_t dice_roll(struct dice *dice, size_t sides);
void dice_shuffle(struct dice *dice, const char **items, size_t count);
