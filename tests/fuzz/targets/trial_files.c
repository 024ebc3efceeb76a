/* Whatever is in a trial's folder, what is taken from it is fit to store. */
#include "tests/fuzz/fuzz.h"

#include "api/trainers/trial_files.h"
#include "store/base/text.h"

static void check_text(const char *text)
{
    assert_true(!text || text_is_clean(text, strlen(text)));
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    json_auto_t *json = json_parse(data, size, JSON_PYTHON_NUMBERS, &(struct error){0});
    struct trial_result result = {0};
    trial_result_read(json, &result, arena);
    for (size_t i = 0; i < result.metrics.count; i++)
        check_text(result.metrics.items[i].name);
    check_text(trial_error_parse(data, size, arena).text);
    check_text(trial_folder_name_parse(arena_copy(arena, data, MIN(size, 255)), arena).id);
}
