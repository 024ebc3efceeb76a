/* Ray's token for one polled URL: where it is, and whether to send it. No error shows it. */
#pragma once

#include "server/client/client.h"
#include "server/config/credentials.h"

/* All zeroes is none. */
struct token_source {
    const char *label; /* for messages */
    const char *token; /* from the environment, or else ... */
    const char *path;  /* ... in this file */
    bool is_rays_file; /* only its first line counts, and it may come later */
    bool is_a_guess;   /* nobody asked for it to be used */
};

/* `path` is that of --poll-token-file, or NULL. What we were given must be usable at once. */
bool token_source_find(struct token_source *source, const char *path, struct arena *arena,
                       struct error *err);

struct ray_token {
    const struct token_source *source;
    bool is_settled;
    bool was_missed; /* a request without it was refused */
    char text[MAX_TOKEN_SIZE + 1];
    struct error unreadable;
};

/* Asks the dashboard for its mode, reads the token, and gives it to the client if it is wanted.
 * Says whether that changes what the client sends. */
bool ray_token_settle(struct ray_token *token, struct client *ray);

static inline bool status_is_refusal(long status)
{
    return status == 401 || status == 403;
}

/* Unsettles the token, and adds advice to the error of a refusal. */
void ray_token_note_failure(struct ray_token *token, long status, struct error *err);
