/* Builds jansson's tree several times faster than its own parser, which takes a call for each byte.
 * It reads only what is ordinary, and leaves the rest, with every error, to jansson. */
#pragma once

#include <jansson.h>

/* What json_loadb() gives, or NULL: for invalid JSON, a NUL or surrogate as an escape, a number
 * that is very long, or nesting beyond JSON_MAX_DEPTH. */
json_t *json_quick_parse(const char *text, size_t size);
