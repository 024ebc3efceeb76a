#include "api/render/record.h"

#include "api/json/field_json.h"
#include "store/model/live.h"
#include "store/model/members.h"

static void render_member(struct jw *out, const char *key, const struct record *record,
                          field_id field)
{
    field_write(jw_key(out, key), &record->kind->fields[field], record->values[field]);
}

void render_field(struct jw *out, const struct record *record, field_id field, int64_t now)
{
    SCOPED(arena) arena = {0};
    const struct value value = record_value(record, field, now, &arena);
    if (field != FIELD_INFERRED || !value_is_set(value)) {
        field_write(out, &record->kind->fields[field], value);
        return;
    }
    jw_begin_object(out);
    render_member(out, "reason", record, FIELD_INFERRED);
    render_member(out, "reported_status", record, FIELD_REPORTED_STATUS);
    render_member(out, "evidence", record, FIELD_EVIDENCE);
    jw_end_object(out);
}

struct token column_member(const struct record *record, const struct list_column *column)
{
    return member_find(record->values[column->field], members_root(record->kind, column->field),
                       column->member);
}

static void render_json(struct jw *out, struct token json)
{
    if (json.size)
        buffer_append(jw_raw(out), json.text, json.size);
    else
        jw_null(out);
}

void render_fields(struct jw *out, const struct record *record, const struct columns *columns,
                   int64_t now)
{
    const struct kind *kind = record->kind;
    for (size_t i = 0; i < (columns ? columns->count : kind->field_count); i++) {
        const struct list_column column =
            columns ? columns->items[i] : (struct list_column){kind->fields[i].name, (field_id)i};
        if (column.member)
            render_json(jw_key(out, column.name), column_member(record, &column));
        else if (!(kind->fields[column.field].flags & IS_HIDDEN))
            render_field((columns ? jw_key : jw_plain_key)(out, column.name), record, column.field,
                         now);
    }
}

void render_records(struct jw *out, const struct page *page, const struct columns *columns,
                    int64_t now)
{
    jw_begin_array(out);
    for (size_t i = 0; i < page->count; i++) {
        jw_begin_object(out);
        render_fields(out, &page->records[i], columns, now);
        jw_end_object(out);
    }
    jw_end_array(out);
}

void render_timeline(struct jw *out, const struct record *record, struct arena *arena)
{
    struct moment *moments;
    const size_t count = record_timeline(record, &moments, arena);
    jw_begin_array(out);
    for (size_t i = 0; i < count; i++) {
        jw_begin_object(out);
        jw_string(jw_key(out, "status"), moments[i].report->state->name);
        jw_time(jw_key(out, "time"), moments[i].time);
        jw_bool(jw_key(out, "inferred"), moments[i].report->origin == ORIGIN_CONCLUSION);
        jw_end_object(out);
    }
    jw_end_array(out);
}

const char *tally_state_name(const struct kind *kind, size_t position)
{
    return position < kind->state_count ? kind->states[position].name : "UNKNOWN";
}

void render_tally(struct jw *out, const struct kind *kind, const struct tally *tally)
{
    jw_int(jw_key(out, "total"), tally->total);
    jw_begin_object(jw_key(out, "by_status"));
    for (size_t i = 0; i <= kind->state_count; i++)
        if (tally->by_state[i])
            jw_int(jw_key(out, tally_state_name(kind, i)), tally->by_state[i]);
    jw_end_object(out);
}

void render_summary(struct jw *out, const struct summary *summary, bool with_groups)
{
    const struct kind *kind = summary->kind;
    jw_begin_object(out);
    render_tally(out, kind, &summary->tally);
    if (with_groups) {
        jw_string(jw_key(out, "group_by"), kind->fields[summary->group_by].name);
        jw_begin_array(jw_key(out, "groups"));
        for (size_t i = 0; i < summary->group_count; i++) {
            jw_begin_object(out);
            field_write(jw_key(out, "key"), &kind->fields[summary->group_by],
                        summary->groups[i].key);
            render_tally(out, kind, &summary->groups[i].tally);
            jw_end_object(out);
        }
        jw_end_array(out);
    }
    jw_end_object(out);
}
