/* Any text gives metrics that can be stored. */
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

#include "api/json/json.h"
#include "api/trainers/python_repr.h"
#include "store/base/text.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    char *text = strndup(data, size); /* on the heap, where reading past it is caught */
    struct metrics metrics = {0};
    python_repr_read(text, &metrics, arena);
    free(text);
    for (size_t i = 0; i < metrics.count; i++) {
        assert_in_range(strlen(metrics.items[i].name), 1, MAX_NAME_SIZE);
        assert_true(text_is_clean(metrics.items[i].name, strlen(metrics.items[i].name)));
    }
    const char *object = metrics_to_json(&metrics, arena);
    struct error err;
    json_auto_t *json = json_parse(object, strlen(object), JSON_PYTHON_NUMBERS, &err);
    assert_ok(json, err);
}
