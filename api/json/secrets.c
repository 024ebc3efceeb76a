#include "api/json/secrets.h"

#include <fnmatch.h>

#include "api/json/json.h"
#include "store/base/text.h"

/* Each level of JSON inside a string doubles its backslashes, so honest input never gets near. */
enum { MAX_STRING_NESTING = 8 };

static const char env_vars[] = "env_vars";

struct scope {
    const struct kept_env *kept;
    bool in_runtime_env;
    int string_nesting;
};

static bool is_env_vars(const char *key)
{
    return text_equal(key, env_vars) || text_equal(key, "envVars");
}

static bool is_runtime_env(const char *key)
{
    return strstr(key, "runtime_env") || strstr(key, "untimeEnv");
}

static bool is_kept_whole(const char *key)
{
    static const char *const keys[] = {
        "entrypoint",
        "message",
        "error_message",
        "errorMessage",
        "status_detail",
        "exit_detail",
        "reason_message",
        "reasonMessage",
        "formatted_exception_string",
        "formattedExceptionString",
    };
    for (size_t i = 0; i < COUNT(keys); i++)
        if (key[0] == keys[i][0] && text_equal(key, keys[i]))
            return true;
    return false;
}

static bool ends_authority(char c)
{
    return (unsigned char)c <= ' ' || strchr("/\"<>", c);
}

/* A cloud key is often pasted with its slashes unescaped, and then ends the authority early. Gives
 * the @ after such a password, which starts where a port would. */
static const char *at_after_slashes(const char *user, const char *slash, const char *end)
{
    enum { MAX_PASSWORD_SIZE = 256 };
    const char *colon = memchr(user, ':', (size_t)(slash - user));
    if (!colon || *user == '[')
        return NULL;
    const char *c = colon + 1;
    while (c < slash && *c >= '0' && *c <= '9')
        c++;
    if (c == slash && c > colon + 1)
        return NULL;
    for (c = slash; c < end && c - colon <= MAX_PASSWORD_SIZE && (*c == '/' || !ends_authority(*c));
         c++)
        if (*c == '@')
            return c;
    return NULL;
}

/* The last @ of the authority that starts or goes on at `user`, or NULL. */
static const char *find_at(const char *user, const char *end)
{
    const char *at = NULL, *c = user;
    for (; c < end && !ends_authority(*c); c++)
        at = *c == '@' ? c : at;
    if (at)
        return at;
    at = at_after_slashes(user, c, end);
    return at ? find_at(at, end) : NULL;
}

/* A user name with no password is, in practice, a token: except for ssh's "git@". */
static void put_without_passwords(struct buffer *out, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *mark; (mark = memmem(text, (size_t)(end - text), "://", 3));) {
        const char *user = mark + 3, *at = find_at(user, end);
        const char *colon = at ? memchr(user, ':', (size_t)(at - user)) : NULL;
        const bool is_web = (mark - text >= 4 && memcmp(mark - 4, "http", 4) == 0) ||
                            (mark - text >= 5 && memcmp(mark - 5, "https", 5) == 0);
        const char *secret = colon ? colon + 1 : user;
        buffer_append(out, text, (size_t)(secret - text));
        text = secret;
        if (colon || (at && is_web)) {
            buffer_puts(out, REDACTED);
            text = at;
        }
    }
    buffer_append(out, text, (size_t)(end - text));
}

/* In either spelling; NULL if there is none. */
static const char *find_env_vars(const char *text, size_t size)
{
    const char *found = memmem(text, size, env_vars, strlen(env_vars));
    const char *camel = memmem(text, found ? (size_t)(found - text) : size, "envVars", 7);
    return camel ? camel : found;
}

static bool put_up_to_env_vars(struct buffer *out, const char *text, size_t size)
{
    const char *found = find_env_vars(text, size);
    put_without_passwords(out, text, found ? (size_t)(found - text) : size);
    if (found)
        buffer_puts(out, "env_vars " REDACTED);
    return found;
}

/* Text that ends inside a URL may end inside its password, before the @ that would show it. Gives
 * the size without what follows that URL's scheme. A URL that stands alone was not cut from an
 * event. */
static size_t size_without_cut_url(const char *text, size_t size)
{
    size_t start = size;
    while (start && (text[start - 1] == '/' || !ends_authority(text[start - 1])))
        start--;
    const char *mark = memmem(text + start, size - start, "://", 3);
    return mark && start ? (size_t)(mark + 3 - text) : size;
}

bool secrets_put_unparsed(struct buffer *out, const char *text, size_t size)
{
    if (!size)
        return false;
    const size_t kept = find_env_vars(text, size) ? size : size_without_cut_url(text, size);
    const bool was_cut = put_up_to_env_vars(out, text, kept);
    buffer_puts(out, kept < size ? REDACTED : "");
    return was_cut;
}

static bool is_kept(const char *name, const struct kept_env *kept)
{
    for (size_t i = 0; i < kept->count; i++)
        if (fnmatch(kept->globs[i], name, 0) == 0)
            return true;
    return false;
}

static bool redact(json_t *json, struct scope scope);

static bool replace_member(json_t *object, const char *key, const json_t *value)
{
    if (json_is_null(value) ||
        (json_is_string(value) && text_equal(json_string_value(value), REDACTED)))
        return false;
    json_object_set_new_nocheck(object, key, json_string_nocheck(REDACTED));
    return true;
}

static bool redact_variables(json_t *variables, struct scope scope)
{
    bool changed = false;
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        changed |= is_kept(name, scope.kept) ? redact(value, scope)
                                             : replace_member(variables, name, value);
    return changed;
}

/* As in Python's repr of a dict, or in YAML. */
static bool assigns(const char *text, const char *name)
{
    while ((text = strstr(text, name))) {
        text += strlen(name);
        const char next = text[strspn(text, "'\"\\ ")];
        if (next == ':' || next == '=')
            return true;
    }
    return false;
}

static json_t *parse_nested(const char *text, size_t size, struct scope scope)
{
    const char first = text[strspn(text, " \t\r\n")];
    struct error ignored;
    if (!first || !strchr("{[\"", first) || scope.string_nesting >= MAX_STRING_NESTING)
        return NULL;
    return json_parse(text, size, JSON_PYTHON_NUMBERS, &ignored);
}

/* Of a key that is repeated, the tree has only the last value, while the text has them all. */
static bool may_repeat_a_key(const char *text, size_t size)
{
    json_auto_t *strict = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    return !strict;
}

static bool redact_string(json_t *string, struct scope scope)
{
    const char *text = json_string_value(string);
    const size_t size = json_string_length(string);
    if (size < strlen("a://b@"))
        return false;
    /* An escape could spell anything. */
    const bool names_env = strstr(text, env_vars) || strstr(text, "envVars");
    if (!names_env && !strstr(text, "runtime_env") &&
        !(scope.in_runtime_env && strpbrk(text, "@\\")))
        return false;

    SCOPED(buffer) safe = {0};
    json_auto_t *nested = parse_nested(text, size, scope);
    scope.string_nesting++;
    if (nested && (redact(nested, scope) ||
                   ((names_env || strchr(text, '@')) && may_repeat_a_key(text, size))))
        jw_tree(&(struct jw){&safe}, nested);
    else if (!nested &&
             (scope.in_runtime_env || assigns(text, env_vars) || assigns(text, "envVars")))
        put_up_to_env_vars(&safe, text, size);
    if (!safe.size || text_equal(buffer_text(&safe), text))
        return false;
    json_string_setn_nocheck(string, safe.data, safe.size);
    return true;
}

static bool redact_object(json_t *object, struct scope scope)
{
    bool changed = false;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        /* Whatever its name, an object with variables is a runtime environment. */
        if (is_env_vars(key) && !scope.in_runtime_env) {
            scope.in_runtime_env = true;
            return redact_object(object, scope) || changed;
        }
        struct scope inner = scope;
        inner.in_runtime_env = scope.in_runtime_env || is_runtime_env(key);
        if (is_env_vars(key))
            changed |= json_is_object(value) ? redact_variables(value, scope)
                                             : replace_member(object, key, value);
        else if (!json_is_string(value) || scope.string_nesting || !is_kept_whole(key))
            changed |= redact(value, inner);
    }
    return changed;
}

static bool redact(json_t *json, struct scope scope)
{
    if (json_is_string(json))
        return redact_string(json, scope);
    if (json_is_object(json))
        return redact_object(json, scope);
    bool changed = false;
    for (size_t i = 0; i < json_array_size(json); i++)
        changed |= redact(json_array_get(json, i), scope);
    return changed;
}

void secrets_redact(json_t *json, const struct kept_env *kept)
{
    redact(json, (struct scope){kept});
}
