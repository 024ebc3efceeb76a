/* Masking a line adds no newline, keeps JSON valid, and leaves nothing for a second time. */
#include "tests/fuzz/fuzz.h"

#include <jansson.h>

#include "store/model/logs/secrets.h"

static bool is_json_object(const char *text, size_t size)
{
    json_auto_t *json = json_loadb(text, size, 0, NULL);
    return json && memcmp(text, "{\"", 2) == 0;
}

static void check_line(const char *line, size_t size, bool may_be_cut)
{
    SCOPED(buffer) once = {0};
    SCOPED(buffer) twice = {0};
    log_mask_line(&once, line, size, may_be_cut);
    const char *masked = buffer_text(&once);
    assert_null(memchr(masked, '\n', once.size));
    if (once.size != size || memcmp(masked, line, size) != 0)
        assert_int_equal(log_find_secret(line, size), 0);
    if (is_json_object(line, size))
        assert_true(is_json_object(masked, once.size));
    log_mask_line(&twice, masked, once.size, may_be_cut);
    assert_int_equal(twice.size, once.size);
    assert_memory_equal(buffer_text(&twice), masked, once.size);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const size_t found = log_find_secret(data, size);
    assert_true(found == size || found == 0 || data[found - 1] == '\n');
    const char *newline = memchr(data, '\n', size);
    const size_t line_size = newline ? (size_t)(newline - data) : size;
    check_line(data, line_size, false);
    check_line(data, line_size, true);
}
