#include "store/rows/columns.h"

#include "store/rows/compression.h"

/* In place of a stem in hex: all the hex that the id starts with. It is part of the stored format.
 */
#define AS_IN_ID "."
#define HEX_DIGITS "0123456789abcdef"

struct prepared_column {
    const char *text;
    struct value stored;
};

static bool is_hex_stem(const struct kind *kind, field_id field)
{
    return field && field == kind->stem_field && kind->fields[field].type == TYPE_HEX;
}

/* Not terminated. */
static struct value hex_in_id(const struct record *record)
{
    const char *id = record_id(record);
    return (struct value){VALUE_TEXT, (uint32_t)strspn(id, HEX_DIGITS), .text = id};
}

/* Many reports have the same runtime environment, or the same resources. */
static struct value compress_once(struct value text, struct map *known, struct arena *scratch,
                                  struct arena *arena)
{
    struct map_entry *entry = map_entry(known, scratch, text.text, text.size);
    if (!entry->value) {
        struct value *stored = entry->value = ARENA_NEW(scratch, struct value, 1);
        *stored = value_copy(arena, value_compress(text, scratch));
    }
    return *(struct value *)entry->value;
}

void columns_prepare(struct batch *batch)
{
    SCOPED(arena) scratch = {0};
    struct map known = {0};
    for (const struct report *report = batch->reports; report < batch->reports + batch->count;
         report++) {
        for (field_id i = COMMON_FIELD_COUNT; i < report->kind->field_count; i++) {
            const struct value text = report->values[i];
            if (text.size >= SMALLEST_COMPRESSED && report->kind->fields[i].flags & IS_COMPRESSED)
                ARENA_PUSH(&batch->arena, batch->prepared, batch->prepared_count) =
                    (struct prepared_column){text.text,
                                             compress_once(text, &known, &scratch, &batch->arena)};
        }
    }
}

/* A record borrows its values from its reports, so their addresses find them. */
void columns_take_prepared(const struct batch *batch, struct map *compressed, struct arena *arena)
{
    for (size_t i = 0; i < batch->prepared_count; i++) {
        struct prepared_column *column = &batch->prepared[i];
        map_entry(compressed, arena, &column->text, sizeof column->text)->value = &column->stored;
    }
}

struct value column_of(const struct record *record, field_id field, const struct map *compressed,
                       struct arena *arena)
{
    const struct value value = record->values[field];
    if (record->kind->fields[field].flags & IS_COMPRESSED) {
        const struct map_entry *prepared = map_find(compressed, &value.text, sizeof value.text);
        return prepared ? *(const struct value *)prepared->value : value_compress(value, arena);
    }
    return is_hex_stem(record->kind, field) && value_equal(value, hex_in_id(record))
               ? value_text(AS_IN_ID)
               : value;
}

bool column_read(struct record *record, field_id field, struct value column, struct arena *arena)
{
    if (record->kind->fields[field].flags & IS_COMPRESSED) {
        const bool is_whole = value_decompress(&column, arena);
        record->values[field] = is_whole ? column : value_null();
        return is_whole;
    }
    if (is_hex_stem(record->kind, field) && value_equal(column, value_text(AS_IN_ID)))
        column = hex_in_id(record);
    record->values[field] = value_copy(arena, column);
    return true;
}

void column_add_sql(struct sql *sql, const struct kind *kind, field_id field)
{
    const char *name = kind->fields[field].name;
    if (is_hex_stem(kind, field)) {
        sql_format(sql,
                   "(CASE WHEN t.%s = '" AS_IN_ID "' THEN substr(t.id, 1, length(t.id) -"
                   " length(ltrim(t.id, '" HEX_DIGITS "'))) ELSE t.%s END)",
                   name, name);
    } else {
        sql_add(sql, "t.");
        sql_add(sql, name);
    }
}
