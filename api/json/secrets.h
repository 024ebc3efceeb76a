/* Removes secrets before anything is stored or logged: the values of `env_vars`, and passwords in
 * the URLs of a runtime environment. Entrypoints and error messages are kept whole. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "store/base/buffer.h"

#define REDACTED "[redacted]"

/* Variables whose names match one of these globs keep their values. All zeroes keeps none. */
struct kept_env {
    const char *const *globs;
    size_t count;
};

/* Changes the tree in place, JSON inside its strings included. */
void secrets_redact(json_t *json, const struct kept_env *kept);

/* Appends text that could not be parsed, up to its first `env_vars`. Says whether it was cut. */
bool secrets_put_unparsed(struct buffer *out, const char *text, size_t size);
