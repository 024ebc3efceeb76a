/* Secrets in text, found by their shape. It knows nothing of JSON; secrets.h walks that. */
#pragma once

#include <stdbool.h>

#include "store/base/buffer.h"
#include "store/model/secrets/redacted.h"

/* Variables whose names match one of these globs keep their values. All zeroes keeps none. */
struct kept_env {
    const char *const *globs;
    size_t count;
};

bool env_is_kept(const struct kept_env *kept, const char *name);

/* What is known of a text's surroundings. All zeroes is nothing. */
struct masking {
    const struct kept_env *kept; /* if given, the values of `-e KEY=VALUE` go too */
    const char *argument_before; /* in a list of arguments */
    bool is_channel;             /* of conda, whatever its host */
    bool may_be_cut;             /* it may end inside a password */
};

/* Appends the text without the passwords of its URLs and of `--proxy`, and conda's tokens. */
void mask_text(struct buffer *out, const char *text, size_t size, struct masking masking);

/* The same for text that was meant to have a structure, in which the end of a list of variables
 * cannot be found. It stops at the first such list, and says whether there was one. */
bool mask_and_cut(struct buffer *out, const char *text, size_t size, struct masking masking);

/* As mask_and_cut(), for what could not be parsed and may be only the start of something. */
bool secrets_put_unparsed(struct buffer *out, const char *text, size_t size);

/* Whether it gives `env_vars` some variables, as Python's repr of a dict does, or YAML. */
bool text_lists_env_vars(const char *text, size_t size);
