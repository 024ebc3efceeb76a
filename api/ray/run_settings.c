#include "api/ray/run_settings.h"

#include "api/json/field_json.h"
#include "api/json/json.h"
#include "store/base/text.h"

/* Takes over `value`. NULL changes nothing. */
static void replace(json_t *object, const char *key, const char *new_key, json_t *value)
{
    if (!value)
        return;
    if (!text_equal(key, new_key))
        json_object_del(object, key);
    json_object_set_new(object, new_key, value);
}

/* Protobuf wraps a map or a list in {"values": ...}, and may leave an empty one out. Gives a new
 * reference, or NULL if it is not wrapped. */
static json_t *unwrapped(const json_t *wrapper, json_t *(*empty)(void))
{
    json_t *values = json_member(wrapper, "values");
    if (json_is_object(wrapper) && !json_object_size(wrapper))
        return empty();
    return json_is_object(values) || json_is_array(values) ? json_incref(values) : NULL;
}

static json_t *worker_range(const json_t *range)
{
    return json_is_object(range) ? json_pack("[II]", json_integer_value(json_member(range, "min")),
                                             json_integer_value(json_member(range, "max")))
                                 : NULL;
}

static void respell_scaling(json_t *config)
{
    replace(config, "num_workers_fixed", "num_workers",
            json_incref(json_member(config, "num_workers_fixed")));
    replace(config, "num_workers_range", "num_workers",
            worker_range(json_member(config, "num_workers_range")));
    replace(config, "resources_per_worker", "resources_per_worker",
            unwrapped(json_member(config, "resources_per_worker"), json_object));
    replace(config, "label_selector_single", "bundle_label_selector",
            unwrapped(json_member(config, "label_selector_single"), json_object));

    json_t *selectors = unwrapped(json_member(config, "label_selector_list"), json_array);
    for (size_t i = 0; i < json_array_size(selectors); i++)
        json_array_set_new(selectors, i, unwrapped(json_array_get(selectors, i), json_object));
    replace(config, "label_selector_list", "bundle_label_selector", selectors);
}

static void respell_data(json_t *config)
{
    if (json_member(config, "all"))
        replace(config, "all", "datasets_to_split", json_string("all"));
    replace(config, "datasets", "datasets_to_split",
            unwrapped(json_member(config, "datasets"), json_array));
}

static void respell_checkpoints(json_t *config)
{
    static const char order_key[] = "checkpoint_score_order";
    SCOPED(arena) arena = {0};
    int64_t count;
    if (json_to_int(json_member(config, "num_to_keep"), &count))
        json_object_set_new(config, "num_to_keep", json_integer(count));
    const char *order = json_string_value(json_member(config, order_key));
    if (order)
        json_object_set_new(config, order_key,
                            text_equal(order, "SCORE_ORDER_UNSPECIFIED")
                                ? json_null()
                                : json_string(value_in_case(order, false, &arena).text));
}

void run_settings_as_served(json_t *settings)
{
    respell_scaling(json_member(settings, "scaling_config"));
    respell_data(json_member(settings, "data_config"));
    respell_checkpoints(json_member(json_member(settings, "run_config"), "checkpoint_config"));
}
