/* Removes secrets before anything is stored or logged: the variables of a runtime environment, and
 * the passwords and tokens in it. Entrypoints and error messages are kept whole. */
#pragma once

#include <jansson.h>

#include "api/json/masking.h"

/* Changes the tree in place, JSON inside its strings included. */
void secrets_redact(json_t *json, const struct kept_env *kept);

/* The same for what is stored already, where the values left in `env_vars` were kept on purpose.
 * Says whether anything changed. */
bool secrets_redact_stored(json_t *json, const struct kept_env *kept);

/* Whether what is under this key is a runtime environment. */
bool names_runtime_env(const char *key);
