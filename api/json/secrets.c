#include "api/json/secrets.h"

#include "api/json/json.h"
#include "store/base/text.h"

/* Each level of JSON inside a string doubles its backslashes, so honest input never gets near. */
enum { MAX_STRING_NESTING = 8 };

static const char env_vars[] = "env_vars";

struct scope {
    struct masking masking;
    const struct kept_env *kept_env_vars;
    bool in_runtime_env, in_conda;
    bool in_labels; /* whose keys are the user's own words */
    int string_nesting;
};

static bool is_env_vars(const char *key)
{
    return text_equal(key, env_vars) || text_equal(key, "envVars");
}

static bool holds_labels(const char *key)
{
    return text_equal(key, "labels") || text_equal(key, "metadata") ||
           text_equal(key, "label_selector") || text_equal(key, "labelSelector");
}

bool names_runtime_env(const char *key)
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
        if (text_equal(key, keys[i]))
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

static bool redact_variables(json_t *object, const char *key, const struct kept_env *kept,
                             struct scope scope)
{
    json_t *variables = json_object_get(object, key), *value;
    if (!json_is_object(variables))
        return replace_member(object, key, variables);
    bool changed = false;
    const char *name;
    json_object_foreach (variables, name, value)
        changed |=
            env_is_kept(kept, name) ? redact(value, scope) : replace_member(variables, name, value);
    return changed;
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

/* Spares most strings a parse. An escape could spell anything. */
static bool may_hold_secret(const char *text, struct scope scope)
{
    if (strstr(text, "runtime_env"))
        return true;
    return scope.in_runtime_env && (scope.masking.is_channel || strpbrk(text, "@\\=") ||
                                    strstr(text, "t/") || strstr(text, "variables"));
}

static bool redact_string(json_t *string, struct scope scope)
{
    const char *text = json_string_value(string);
    const size_t size = json_string_length(string);
    if (!scope.in_runtime_env && size < strlen(env_vars))
        return false;
    const bool names_env = strstr(text, env_vars) || strstr(text, "envVars");
    if (!names_env && !may_hold_secret(text, scope))
        return false;

    SCOPED(buffer) safe = {0};
    json_auto_t *nested = parse_nested(text, size, scope);
    const bool is_suspect =
        names_env || strpbrk(text, "@=") || strstr(text, "variables") || strstr(text, "/t/");
    scope.string_nesting++;
    if (nested && (redact(nested, scope) || (is_suspect && may_repeat_a_key(text, size))))
        jw_tree(&(struct jw){&safe}, nested);
    else if (!nested && (scope.in_runtime_env || text_lists_env_vars(text, size)))
        mask_and_cut(&safe, text, size, scope.masking);
    if (!safe.size || text_equal(buffer_text(&safe), text))
        return false;
    json_string_setn_nocheck(string, safe.data, safe.size);
    return true;
}

/* Whether a key is only a word that the user chose, with a value that has no room for what Ray
 * would put under that word. */
static bool is_mere_name(const json_t *value, bool is_label)
{
    if (is_label)
        return !strpbrk(json_string_value(value), "{[=") &&
               !text_lists_env_vars(json_string_value(value), json_string_length(value));
    return json_is_number(value) || json_is_boolean(value);
}

/* Every spelling of `env_vars` and `runtime_env` has these letters, and most of an event has not.
 */
static bool is_plainly_harmless(const char *key, const json_t *value)
{
    const char *text = json_string_value(value);
    return text && !strstr(text, "nv") && !strstr(key, "nv");
}

static struct scope scope_under(const char *key, struct scope scope)
{
    scope.in_runtime_env = scope.in_runtime_env || names_runtime_env(key);
    scope.in_labels = holds_labels(key);
    scope.in_conda |= scope.in_runtime_env && text_equal(key, "conda");
    scope.masking.is_channel |= scope.in_conda && strstr(key, "channel");
    return scope;
}

static bool redact_object(json_t *object, struct scope scope)
{
    bool changed = false;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const bool is_label = scope.in_labels && json_is_string(value);
        if (!scope.in_runtime_env &&
            (is_plainly_harmless(key, value) || is_mere_name(value, is_label)))
            continue;
        /* Whatever its name, an object with variables is a runtime environment. */
        if (is_env_vars(key) && !scope.in_runtime_env && !is_label) {
            scope.in_runtime_env = true;
            return redact_object(object, scope) || changed;
        }
        if (is_env_vars(key)) {
            changed |= redact_variables(object, key, scope.kept_env_vars, scope);
        } else if (scope.in_conda && text_equal(key, "variables")) {
            changed |= redact_variables(object, key, scope.masking.kept, scope);
        } else if (!json_is_string(value) || scope.string_nesting || !is_kept_whole(key)) {
            changed |= redact(value, scope_under(key, scope));
        }
    }
    return changed;
}

static bool redact(json_t *json, struct scope scope)
{
    if (json_is_string(json))
        return redact_string(json, scope);
    scope.masking.argument_before = NULL;
    if (json_is_object(json))
        return redact_object(json, scope);
    bool changed = false;
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *item = json_array_get(json, i);
        changed |= redact(item, scope);
        scope.masking.argument_before = json_string_value(item);
    }
    return changed;
}

void secrets_redact(json_t *json, const struct kept_env *kept)
{
    redact(json, (struct scope){{kept}, kept});
}

bool secrets_redact_stored(json_t *json, const struct kept_env *kept)
{
    static const char *const every_name[] = {"*"};
    return redact(json, (struct scope){{kept}, &(const struct kept_env){SLICE(every_name)}});
}
