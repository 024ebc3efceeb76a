#pragma once

/* What stands in a secret's place. */
#define REDACTED "[redacted]"

/* The bytes from `start` up to `end`. All zeroes is none. */
struct stretch {
    const char *start, *end;
};
