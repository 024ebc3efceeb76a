#include "api/render/grid.h"

#include "api/json/field_json.h"
#include "api/render/cells.h"
#include "api/render/record.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "store/model/live.h"

struct builder {
    struct grid grid;
    bool for_people; /* a table: rounded, and headed in capitals */
    struct arena *arena;
};

static void add(struct builder *builder, struct cell cell)
{
    ARENA_PUSH(builder->arena, builder->grid.cells, builder->grid.count) = cell;
}

static void add_heading(struct builder *builder, const char *name)
{
    add(builder,
        (struct cell){builder->for_people ? value_in_case(name, true, builder->arena).text : name});
    builder->grid.column_count++;
}

static void add_value(struct builder *builder, const struct field *field, struct value value)
{
    if (!value_is_set(value) || value.type == VALUE_TEXT) {
        const bool is_id = field->type == TYPE_HEX || field->flags & IS_LINK;
        add(builder, (struct cell){value_is_set(value) ? value.text : NULL, .may_be_cut = !is_id});
        return;
    }
    SCOPED(buffer) text = {0};
    if (field->type == TYPE_TIME)
        time_put(&text, value.integer);
    else if (field->type == TYPE_REAL && builder->for_people)
        buffer_printf(&text, value.real < 1 && value.real > 0 ? "%.2f" : "%.1f", value.real);
    else
        field_write(&(struct jw){&text}, field, value);
    if (field->type == TYPE_TIME && builder->for_people) {
        text.size = strlen("2026-01-31T09:30:00");
        buffer_put(&text, 'Z');
    }
    add(builder, (struct cell){arena_copy(builder->arena, text.data, text.size),
                               .is_number = field->type == TYPE_INT || field->type == TYPE_REAL});
}

/* A loss of 0.0003 must not be rounded as seconds are. */
static void add_json(struct builder *builder, struct token text)
{
    struct error ignored;
    json_auto_t *json =
        text.size ? json_parse(text.text, text.size, JSON_STRICT_NUMBERS, &ignored) : NULL;
    struct cell cell = {.is_number = json_is_number(json) || token_is(text, "\"-Infinity\""),
                        .may_be_cut = true};
    if (json_is_string(json))
        cell.text = arena_string(builder->arena, json_string_value(json));
    else if (json_is_real(json) && builder->for_people)
        cell.text = arena_printf(builder->arena, "%.6g", json_real_value(json));
    else if (json && !json_is_null(json))
        cell.text = arena_copy(builder->arena, text.text, text.size);
    add(builder, cell);
}

static void add_column(struct builder *builder, const struct record *record,
                       const struct list_column *column, int64_t now)
{
    const field_id field = column->field;
    if (column->member)
        add_json(builder, column_member(record, column));
    else if (field == FIELD_ID)
        add(builder, (struct cell){record_id(record)});
    else if (field == FIELD_STATUS && builder->for_people && record->phase == PHASE_CONCLUDED)
        add(builder, (struct cell){arena_printf(builder->arena, "%s (inferred)",
                                                record_text(record, FIELD_STATUS))});
    else if (field == FIELD_STATUS && builder->for_people && record->kind == &run_kind &&
             record->values[RUN_STALLED].integer)
        add(builder, (struct cell){"RUNNING (stalled)"});
    else
        add_value(builder, &record->kind->fields[field],
                  record_value(record, field, now, builder->arena));
}

static void finish(const struct builder *builder, struct response *response)
{
    if (builder->for_people) {
        response->content_type = "text/plain; charset=utf-8";
        grid_write_table(&builder->grid, &response->body, builder->arena);
    } else {
        response->content_type = "text/csv; charset=utf-8";
        grid_write_csv(&builder->grid, &response->body);
    }
}

void render_page_grid(struct call *call, enum reply_format format, const struct page *page,
                      const struct columns *columns, int64_t now)
{
    struct builder builder = {.for_people = format == REPLY_TABLE, .arena = &call->arena};
    for (size_t i = 0; i < columns->count; i++)
        add_heading(&builder, columns->items[i].name);
    for (size_t row = 0; row < page->count; row++)
        for (size_t i = 0; i < columns->count; i++)
            add_column(&builder, &page->records[row], &columns->items[i], now);
    finish(&builder, &call->response);
}

static void add_tally(struct builder *builder, const struct summary *summary,
                      const struct tally *tally)
{
    static const struct field count = {.type = TYPE_INT};
    add_value(builder, &count, value_int(tally->total));
    for (size_t i = 0; i <= summary->kind->state_count; i++)
        if (summary->tally.by_state[i])
            add_value(builder, &count, value_int(tally->by_state[i]));
}

void render_summary_grid(struct call *call, enum reply_format format, const struct summary *summary)
{
    struct builder builder = {.for_people = format == REPLY_TABLE, .arena = &call->arena};
    const struct field *key = &summary->kind->fields[summary->group_by];
    add_heading(&builder, key->name);
    add_heading(&builder, "total");
    for (size_t i = 0; i <= summary->kind->state_count; i++)
        if (summary->tally.by_state[i])
            add_heading(&builder, tally_state_name(summary->kind, i));
    for (size_t i = 0; i < summary->group_count; i++) {
        add_value(&builder, key, summary->groups[i].key);
        add_tally(&builder, summary, &summary->groups[i].tally);
    }
    if (builder.for_people) {
        add(&builder, (struct cell){"(all)"});
        add_tally(&builder, summary, &summary->tally);
    }
    finish(&builder, &call->response);
}

void render_value_grid(struct call *call, enum reply_format format, const char *const *headings,
                       size_t width, const struct value *values, size_t row_count)
{
    struct builder builder = {.for_people = format == REPLY_TABLE, .arena = &call->arena};
    for (size_t i = 0; i < width; i++)
        add_heading(&builder, headings[i]);
    for (const struct value *value = values; value < values + width * row_count; value++) {
        const enum field_type type = value->type == VALUE_INT    ? TYPE_INT
                                     : value->type == VALUE_REAL ? TYPE_REAL
                                                                 : TYPE_TEXT;
        add_value(&builder, &(struct field){"", type}, *value);
    }
    finish(&builder, &call->response);
}
