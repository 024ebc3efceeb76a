#include "server/feeds/ray_token.h"

#include <stdlib.h>

#include "api/json/json.h"
#include "store/base/text.h"

static bool read_token(const struct token_source *source, const char **token, struct arena *arena,
                       struct error *err)
{
    const char *text = source->token;
    if (source->path && !credentials_read(source->path, &text, arena, err))
        return error_wrap(err, "%s: ", source->label);
    if (source->is_rays_file)
        text = arena_copy(arena, text, strcspn(text, "\n"));
    return token_parse(text, token, arena, err) || error_wrap(err, "%s: ", source->label);
}

static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool token_source_find(struct token_source *source, const char *path, struct arena *arena,
                       struct error *err)
{
    const char *home = variable("HOME"), *unused;
    const struct token_source sources[] = {
        {"--poll-token-file", .path = path},
        {"RUNLEDGER_POLL_TOKEN", variable("RUNLEDGER_POLL_TOKEN")},
        {"RAY_AUTH_TOKEN", variable("RAY_AUTH_TOKEN")},
        {"RAY_AUTH_TOKEN_PATH", .path = variable("RAY_AUTH_TOKEN_PATH"), .is_rays_file = true},
        {"~/.ray/auth_token", .path = home ? arena_printf(arena, "%s/.ray/auth_token", home) : NULL,
         .is_rays_file = true, .is_a_guess = true},
    };
    *source = (struct token_source){0};
    for (size_t i = 0; i < COUNT(sources) && !source->label; i++)
        if (sources[i].token || sources[i].path)
            *source = sources[i];
    return !source->label || source->is_rays_file || read_token(source, &unused, arena, err);
}

/* An older Ray has no such route, and a proxy may want a token that the Ray behind it does not. */
static bool is_wanted(const struct ray_token *token, struct client *ray)
{
    SCOPED(client_reply) reply = {0};
    struct error ignored;
    json_auto_t *json =
        client_send(ray, &(struct client_request){"/api/authentication_mode"}, &reply, &ignored)
            ? json_parse(reply.body.data, reply.body.size, JSON_STRICT_NUMBERS, &ignored)
            : NULL;
    const char *mode = json_string_value(json_member(json, "authentication_mode"));
    if (mode && !text_equal(mode, "disabled"))
        return true;
    return !token->source->is_a_guess && (!mode || token->was_missed);
}

bool ray_token_settle(struct ray_token *token, struct client *ray)
{
    SCOPED(arena) arena = {0};
    const char *text = "";
    ray->bearer_token = NULL;
    token->unreadable.kind = ERROR_NONE;
    if (token->source->label && is_wanted(token, ray))
        read_token(token->source, &text, &arena, &token->unreadable);
    const bool has_changed = !text_equal(token->text, text);
    snprintf(token->text, sizeof token->text, "%s", text);
    ray->bearer_token = *text ? token->text : NULL;
    token->is_settled = true;
    return has_changed;
}

void ray_token_note_failure(struct ray_token *token, long status, struct error *err)
{
    token->is_settled = false;
    token->was_missed = status_is_refusal(status) && !*token->text;
    if (!status_is_refusal(status))
        return;
    SCOPED(buffer) message = {0};
    buffer_printf(&message, "%s; give Ray's token with --poll-token-file", err->message);
    if (*token->text)
        buffer_printf(&message, " (the one from %s was refused)", token->source->label);
    else if (token->unreadable.kind)
        buffer_printf(&message, " (%s)", token->unreadable.message);
    error_format(err, err->kind, "%s", buffer_text(&message));
}
