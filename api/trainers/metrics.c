#include "api/trainers/metrics.h"

#include "store/base/text.h"
#include "store/model/progress/reporter.h"
#include "store/model/secrets/line.h"

const char *text_fit_to_store(const char *text, size_t size, struct arena *arena)
{
    SCOPED(buffer) clean = {0};
    SCOPED(buffer) masked = {0};
    text_put_clean(&clean, text, size);
    line_put_masked(&masked, buffer_text(&clean), clean.size, false);
    return arena_string(arena, buffer_text(&masked));
}

const char *metric_name(const char *text, size_t size, struct arena *arena)
{
    if (!size || size > MAX_NAME_SIZE)
        return NULL;
    const char *name = text_fit_to_store(text, size, arena);
    return strlen(name) <= MAX_NAME_SIZE ? name : NULL;
}

void metrics_add(struct metrics *metrics, const struct buffer *name, double value,
                 struct arena *arena)
{
    const char *stored =
        metrics->count < MAX_SERIES_NAMES ? metric_name(name->data, name->size, arena) : NULL;
    if (stored)
        ARENA_PUSH(arena, metrics->items, metrics->count) = (struct reported_metric){stored, value};
}

static bool is_step(double value)
{
    return value >= 0 && value <= (double)MAX_STEP && value == (double)(int64_t)value;
}

int64_t metrics_step(const struct metrics *metrics, int64_t fallback)
{
    static const char *const names[] = {"step", "global_step"};
    for (size_t k = 0; k < COUNT(names); k++)
        for (size_t i = 0; i < metrics->count; i++)
            if (text_equal(metrics->items[i].name, names[k]) && is_step(metrics->items[i].value))
                return (int64_t)metrics->items[i].value;
    return fallback;
}

const char *metrics_to_json(const struct metrics *metrics, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    for (size_t i = 0; i < metrics->count; i++)
        jw_real(jw_key(&out, metrics->items[i].name), metrics->items[i].value);
    jw_end_object(&out);
    return arena_string(arena, buffer_text(&text));
}
