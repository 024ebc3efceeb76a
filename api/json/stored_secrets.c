#include "api/json/stored_secrets.h"

#include <inttypes.h>

#include "api/json/json.h"
#include "api/json/secrets.h"
#include "store/base/encoding.h"
#include "store/base/hash.h"
#include "store/model/kinds.h"

/* Few values have any of these, and the rest need no parse. */
static bool has_sign_of_secret(const char *text, size_t size)
{
    static const char *const signs[] = {"=", "t/", "variables", "run_options", "--prox", "\\u"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (memmem(text, size, signs[i], strlen(signs[i])))
            return true;
    return false;
}

static json_t *parse(struct value text)
{
    struct error ignored;
    return json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored);
}

/* Under its name, since that tells a runtime environment. */
static struct value scrub_field(const struct field *field, struct value value,
                                const struct kept_env *kept, struct arena *arena)
{
    const bool is_json = field->type == TYPE_JSON;
    if (!value_is_set(value) || field->flags & IS_DERIVED ||
        !(is_json || names_runtime_env(field->name)) || !has_sign_of_secret(value.text, value.size))
        return value;
    json_auto_t *holder = json_object();
    json_object_set_new(holder, field->name,
                        is_json ? parse(value) : json_stringn_nocheck(value.text, value.size));
    if (!secrets_redact_stored(holder, kept))
        return value;
    const json_t *safe = json_object_get(holder, field->name);
    return is_json ? json_to_text(safe, arena)
                   : value_text_copy(arena, json_string_value(safe), json_string_length(safe));
}

/* It is JSON, protobuf in base64, or anything else. */
static struct value scrub_event(struct value text, const struct kept_env *kept, struct arena *arena)
{
    json_auto_t *event = parse(text);
    if (json_is_object(event))
        return secrets_redact_stored(event, kept) ? json_to_text(event, arena) : text;

    SCOPED(buffer) decoded = {0};
    SCOPED(buffer) safe = {0};
    SCOPED(buffer) encoded = {0};
    const bool is_base64 = base64_decode(&decoded, text.text, text.size) && decoded.size;
    const struct value raw = is_base64 ? value_bytes(decoded.data, decoded.size) : text;
    if (!has_sign_of_secret(raw.text, raw.size))
        return text;
    secrets_put_unparsed(&safe, raw.text, raw.size);
    if (safe.size == raw.size && memcmp(safe.data, raw.text, raw.size) == 0)
        return text;
    if (!is_base64)
        return value_text_copy(arena, safe.data, safe.size);
    base64_encode(&encoded, safe.data, safe.size);
    return value_text_copy(arena, encoded.data, encoded.size);
}

/* Its id is a hash of its text, by which it is known if it comes again. */
static bool scrub_unparsed(struct value *values, const struct kept_env *kept, struct arena *arena)
{
    if (!value_is_set(values[UNPARSED_TEXT]))
        return false;
    const struct value text = scrub_event(values[UNPARSED_TEXT], kept, arena);
    if (value_equal(text, values[UNPARSED_TEXT]))
        return false;
    const char *reason = value_or(values[UNPARSED_REASON], value_text("")).text;
    values[UNPARSED_TEXT] = text;
    values[FIELD_ID] = value_text(
        arena_printf(arena, "%016" PRIx64, hash_bytes(hash_text(0, reason), text.text, text.size)));
    return true;
}

static bool scrub(const void *kept, struct report *report, struct arena *arena)
{
    const struct kind *kind = report->kind;
    if (kind == &unparsed_kind)
        return scrub_unparsed(report->values, kept, arena);
    bool changed = false;
    for (field_id i = COMMON_FIELD_COUNT; i < kind->field_count; i++) {
        const struct value safe = scrub_field(&kind->fields[i], report->values[i], kept, arena);
        changed |= !value_equal(safe, report->values[i]);
        report->values[i] = safe;
    }
    return changed;
}

struct scrubber secrets_scrubber(const struct kept_env *kept)
{
    static const struct kept_env none;
    return (struct scrubber){scrub, kept ? kept : &none};
}
