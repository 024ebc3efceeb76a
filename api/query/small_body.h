/* The members of a small JSON body, such as a token's. */
#pragma once

#include "api/http/call.h"
#include "api/json/json.h"

/* An object with no members but those in `names`, which is "a, b". NULL on failure. */
json_t *body_parse(const struct call *call, const char *names, struct error *err);

/* A string of 1 to `limit` bytes, copied to the arena. NULL if it is absent or null. */
bool body_text(const json_t *body, const char *name, size_t limit, const char **text,
               struct arena *arena, struct error *err);

/* The body's `team`, or else the caller's. Only one who has no team may name another. */
bool body_team(struct call *call, const json_t *body, const char **team, struct error *err);
