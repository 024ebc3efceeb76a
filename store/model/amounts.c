#include "store/model/amounts.h"

#include <math.h>
#include <stdlib.h>

#include "store/base/buffer.h"
#include "store/base/text.h"

/* No real amount is beyond these. Within them, no sum or product leaves the range of a double,
 * which PostgreSQL takes for an error. */
#define SMALLEST 1e-9
#define LARGEST 1e18

#define PARTS_OF_A_UNIT 1e4

static double *amount_of(struct amounts *amounts, const char *name, size_t size,
                         struct arena *arena)
{
    struct map_entry *entry = map_entry(&amounts->by_name, arena, name, size);
    if (!entry->value)
        entry->value = ARENA_NEW(arena, double, 1);
    return entry->value;
}

/* Stored JSON is compact and valid, so a string, a colon and a number can only be such a member. */
void amounts_add(struct amounts *amounts, struct value json, double factor, struct arena *arena)
{
    for (const char *name = json.size ? json.text : ""; (name = strchr(name, '"'));) {
        const char *end = name + text_quoted_size(name);
        const double number = *end == ':' ? strtod(end + 1, NULL) : 0;
        if (number >= SMALLEST)
            *amount_of(amounts, name, (size_t)(end - name), arena) += MIN(number, LARGEST) * factor;
        name = end;
    }
}

static double rounded(double amount)
{
    return round(amount * PARTS_OF_A_UNIT) / PARTS_OF_A_UNIT;
}

void amounts_tally(struct amounts *amounts, struct value json, double factor, struct arena *arena)
{
    struct amounts given = {0};
    amounts_add(&given, json, 1, arena);
    for (const struct map_entry *entry = given.by_name.first; entry; entry = entry->next) {
        double *sum = amount_of(amounts, entry->key, strlen(entry->key), arena);
        *sum = rounded(*sum + factor * rounded(*(double *)entry->value));
    }
}

double amounts_get(struct amounts *amounts, const char *plain_name, struct arena *arena)
{
    const char *name = arena_printf(arena, "\"%s\"", plain_name);
    for (const struct map_entry *entry = amounts->by_name.first; entry; entry = entry->next)
        if (strcmp(entry->key, name) == 0)
            return *(double *)entry->value;
    return 0;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct map_entry *)left)->key, ((const struct map_entry *)right)->key);
}

struct value amounts_as_json(const struct amounts *amounts, struct arena *arena)
{
    struct map_entry *sorted = ARENA_NEW(arena, struct map_entry, amounts->by_name.count);
    size_t count = 0;
    for (const struct map_entry *entry = amounts->by_name.first; entry; entry = entry->next)
        sorted[count++] = *entry;
    qsort(sorted, count, sizeof *sorted, by_name);

    SCOPED(buffer) text = {0};
    buffer_put(&text, '{');
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s%s:", i ? "," : "", sorted[i].key);
        buffer_put_real(&text, *(double *)sorted[i].value);
    }
    buffer_put(&text, '}');
    return value_text_copy(arena, text.data, text.size);
}
