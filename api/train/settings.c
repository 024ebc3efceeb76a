#include "api/train/settings.h"

#include "store/base/text.h"
#include "store/model/kinds.h"

static bool is_word(const json_t *json, const char *word)
{
    return json_is_string(json) && text_equal(json_string_value(json), word);
}

static bool is_limit(const json_t *json, struct error *err)
{
    return (json_is_number(json) && json_number_value(json) >= 0) || json_is_null(json) ||
           is_word(json, "inf") || json_mismatch(json, "a number from 0, or \"inf\"", err);
}

static bool is_limits(const json_t *json, struct error *err)
{
    return is_map_of(is_limit, json, err);
}

static bool is_execution_options(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {
        {"resource_limits", is_limits},   {"exclude_resources", is_limits},
        {"preserve_order", is_boolean},   {"actor_locality_enabled", is_boolean},
        {"verbose_progress", is_boolean},
    };
    return has_members(SLICE(members), json, err);
}

static bool is_options_by_dataset(const json_t *json, struct error *err)
{
    return is_map_of(is_execution_options, json, err);
}

static bool is_data_execution_options(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {
        {"default", is_execution_options},
        {"per_dataset_execution_options", is_options_by_dataset},
    };
    return has_members(SLICE(members), json, err);
}

static bool is_names(const json_t *json, struct error *err)
{
    return is_list_of(is_string, json, err);
}

static bool is_all_or_names(const json_t *json, struct error *err)
{
    if (json_is_array(json))
        return is_names(json, err);
    return is_word(json, "all") || json_mismatch(json, "\"all\" or a list of names", err);
}

static bool is_wrapped_names(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {{"values", is_names}};
    return has_members(SLICE(members), json, err);
}

/* Ray's events spell `datasets_to_split` as a oneof: "all": {}, or "datasets": {"values": [...]}.
 */
static bool is_data_config(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {
        {"datasets_to_split", is_all_or_names},
        {"all", is_object},
        {"datasets", is_wrapped_names},
        {"enable_shard_locality", is_boolean},
        {"data_execution_options", is_data_execution_options},
    };
    const int spellings = !!json_member(json, "datasets_to_split") + !!json_member(json, "all") +
                          !!json_member(json, "datasets");
    return has_members(SLICE(members), json, err) &&
           (spellings <= 1 ||
            error_invalid(err, ": give only one of datasets_to_split, all and datasets"));
}

bool is_run_settings(const json_t *json, struct error *err)
{
    static const struct member_shape members[] = {{"datasets", is_names},
                                                  {"data_config", is_data_config}};
    return has_members(SLICE(members), json, err);
}

/* NULL if all are split, which is Ray's default. */
static const json_t *names_to_split(const json_t *config)
{
    const json_t *listed = json_member(config, "datasets_to_split");
    const json_t *wrapped = json_member(config, "datasets");
    if (json_is_array(listed))
        return listed;
    return json_member(wrapped, "values") ? json_member(wrapped, "values") : wrapped;
}

/* Each item is a name, or an object with one. */
static void add_names(json_t *set, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *name =
            json_string_value(json_is_object(item) ? json_member(item, "name") : item);
        if (name)
            json_object_set_new(set, name, json_null());
    }
}

static json_t *parse_field(const struct record *run, field_id field)
{
    struct error ignored;
    const struct value text = run->values[field];
    return value_is_set(text) ? json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored)
                              : NULL;
}

void render_dataset_options(struct jw *out, const struct record *run)
{
    json_auto_t *settings = parse_field(run, RUN_SETTINGS);
    json_auto_t *v1_datasets = parse_field(run, RUN_DATASETS);
    const json_t *config = json_member(settings, "data_config");
    const json_t *options = json_member(config, "data_execution_options");
    json_t *own_options = json_member(options, "per_dataset_execution_options");
    /* Some revisions of Ray have one set of options, under another name. */
    const json_t *fallback =
        options ? json_member(options, "default") : json_member(config, "execution_options");

    json_auto_t *split = json_object();
    json_auto_t *names = json_object();
    add_names(split, names_to_split(config));
    add_names(names, json_member(settings, "datasets"));
    add_names(names, v1_datasets);
    json_object_update(names, split);
    json_object_update(names, own_options);

    const char *name;
    json_t *unused;
    jw_begin_object(out);
    json_object_foreach (names, name, unused) {
        const json_t *own = json_member(own_options, name);
        jw_begin_object(jw_key(out, name));
        if (config)
            jw_bool(jw_key(out, "split"), !names_to_split(config) || json_object_get(split, name));
        else
            jw_null(jw_key(out, "split"));
        jw_tree(jw_key(out, "execution_options"), own ? own : fallback);
        jw_end_object(out);
    }
    jw_end_object(out);
}
