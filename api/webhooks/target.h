/* Where a webhook may go, and how its requests are signed. */
#pragma once

#include "api/http/access.h"

/* Takes only URLs so plain that no parser can find another host in them. */
bool webhook_url_check(const char *url, const struct names *allowed, struct error *err);

const char *webhook_secret_new(struct arena *arena);
bool webhook_secret_check(const char *secret, struct error *err);

/* The value of the header webhook-signature, as Standard Webhooks has it. */
const char *webhook_sign(const char *secret, const char *id, const char *timestamp,
                         const char *body, struct arena *arena);
