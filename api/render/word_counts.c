#include "api/render/word_counts.h"

void word_counts_add(struct map *counts, struct value word, struct arena *arena)
{
    if (!value_is_set(word))
        return;
    struct map_entry *entry = map_entry(counts, arena, word.text, word.size);
    if (!entry->value)
        entry->value = ARENA_NEW(arena, int64_t, 1);
    ++*(int64_t *)entry->value;
}

void word_counts_render(struct jw *out, const struct map *counts)
{
    jw_begin_object(out);
    for (const struct map_entry *entry = counts->first; entry; entry = entry->next)
        jw_int(jw_key(out, entry->key), *(int64_t *)entry->value);
    jw_end_object(out);
}
