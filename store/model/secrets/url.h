/* The secret in a URL's authority. */
#pragma once

#include <stdbool.h>

#include "store/model/secrets/redacted.h"

bool url_ends_authority(char c);

/* The password of the URL whose "://" is at `mark` in `text`, or a user's name that is a token. */
struct stretch url_secret(struct stretch text, const char *mark);
