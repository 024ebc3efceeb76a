#include "api/query/small_body.h"

#include "store/base/text.h"
#include "store/model/teams.h"

enum { MAX_BODY_SIZE = 64 << 10 };

json_t *body_parse(const struct call *call, const char *names, struct error *err)
{
    const struct request *request = &call->request;
    if (request->body_size > MAX_BODY_SIZE) {
        error_format(err, ERROR_TOO_LARGE, "the body is larger than the limit of 64 KiB");
        return NULL;
    }
    const size_t mark =
        request->body_size >= 3 && memcmp(request->body, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_auto_t *body =
        request->body_size
            ? json_parse(request->body + mark, request->body_size - mark, JSON_STRICT_NUMBERS, err)
            : json_null();
    if (body && !json_is_object(body))
        error_format(err, ERROR_INVALID, "expected a JSON object with the members %s", names);
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        if (!text_lists(names, json_object_iter_key(at))) {
            error_format(err, ERROR_INVALID, "unknown member '%.100s'; the body takes %s",
                         json_object_iter_key(at), names);
            return NULL;
        }
    }
    return json_is_object(body) ? json_incref(body) : NULL;
}

bool body_text(const json_t *body, const char *name, size_t limit, const char **text,
               struct arena *arena, struct error *err)
{
    const json_t *member = json_member(body, name);
    const size_t size = json_string_length(member);
    *text = size ? arena_string(arena, json_string_value(member)) : NULL;
    return !member || (size && size <= limit) ||
           error_invalid(err, "%s: expected a string of 1 to %zu bytes", name, limit);
}

bool body_team(struct call *call, const json_t *body, const char **team, struct error *err)
{
    const char *own = call->caller.team;
    if (!body_text(body, "team", MAX_TEAM_SIZE, team, &call->arena, err))
        return false;
    *team = *team ? *team : own;
    return !own || text_equal(*team, own) ||
           error_set(err, ERROR_FORBIDDEN, "team: this token is only of team '%s'", own);
}
