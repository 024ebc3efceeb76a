#include "store/model/kind.h"

#include <strings.h>

#include "store/base/text.h"

const struct state *kind_state(const struct kind *kind, const char *name)
{
    for (size_t i = 0; name && i < kind->state_count; i++)
        if (strcasecmp(kind->states[i].name, name) == 0)
            return &kind->states[i];
    return NULL;
}

bool kind_field(const struct kind *kind, const char *name, field_id *field)
{
    for (field_id i = 0; i < kind->field_count; i++) {
        if (!(kind->fields[i].flags & IS_HIDDEN) && text_equal(kind->fields[i].name, name)) {
            *field = i;
            return true;
        }
    }
    return false;
}

const char *kind_state_names(const struct kind *kind, struct arena *arena)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0; i < kind->state_count; i++)
        buffer_put_listed(&names, kind->states[i].name);
    return arena_copy(arena, names.data, names.size);
}

const char *kind_field_names(const struct kind *kind, struct arena *arena)
{
    SCOPED(buffer) names = {0};
    for (field_id i = 0; i < kind->field_count; i++)
        if (!(kind->fields[i].flags & IS_HIDDEN))
            buffer_put_listed(&names, kind->fields[i].name);
    return arena_copy(arena, names.data, names.size);
}
