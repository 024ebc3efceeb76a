/* What our exports add to Ray's events, so that importing them loses nothing. */
#include "api/events/source.h"
#include "api/json/field_json.h"
#include "store/base/timestamp.h"

static bool is_exported(const struct field *field)
{
    return !(field->flags & IS_DERIVED);
}

field_set fields_to_export(const struct report *report)
{
    field_set fields = {0};
    for (field_id i = FIELD_START_TIME; i < report->kind->field_count; i++)
        if (value_is_set(report->values[i]) && is_exported(&report->kind->fields[i]))
            field_set_add(&fields, i);
    return fields;
}

bool extra_read(struct report *report, const json_t *extra, bool *status_given, struct arena *arena,
                struct error *err)
{
    const struct kind *kind = report->kind;
    const json_t *status = json_object_get(extra, "status");
    *status_given = status;
    if (!extra)
        return true;
    if (!json_is_object(extra))
        return json_mismatch(extra, "an object", err);
    if (status && !status_read(report, status, arena, err))
        return error_in_member(err, "status");
    for (field_id i = FIELD_START_TIME; i < kind->field_count; i++) {
        const struct field *field = &kind->fields[i];
        const json_t *json = json_object_get(extra, field->name);
        if (json && is_exported(field) && !field_read(field, json, &report->values[i], arena, err))
            return error_in_member(err, field->name);
    }
    return true;
}

static Runledger__Json *embed(const char *text, struct arena *arena)
{
    Runledger__Json *json = message_new(&runledger__json__descriptor, arena);
    json->text = (char *)text;
    return json;
}

Runledger__Json *extra_write(const struct export_item *item, field_set fields, struct arena *arena)
{
    const struct report *report = &item->report;
    if (item->says_no_status)
        field_set_add(&fields, FIELD_STATUS);
    if (!field_set_end(&fields))
        return NULL;
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    for (field_id i = 0; i < report->kind->field_count; i++) {
        const struct field *field = &report->kind->fields[i];
        if (!field_set_has(&fields, i))
            continue;
        jw_key(&out, field->name);
        if (i == FIELD_STATUS)
            jw_string(&out, report->state && !item->says_no_status ? report->state->name : NULL);
        else
            field_write(&out, field, report->values[i]);
    }
    jw_end_object(&out);
    return embed(arena_copy(arena, text.data, text.size), arena);
}

static bool is_time(int64_t time)
{
    return time >= 0 && time < TIME_MAX;
}

static void move_value(struct report *from, struct report *to, field_id field)
{
    to->values[field] = from->values[field];
    from->values[field] = value_null();
}

bool inference_read(struct batch *batch, struct report report, const Runledger__Inference *inferred,
                    struct error *err)
{
    if (!inferred) {
        batch_add(batch, report);
        return true;
    }
    const struct state *reported = kind_state(report.kind, inferred->reported_status);
    if (!state_is_end(report.state) || state_is_end(reported) || !*inferred->reason ||
        !is_time(inferred->as_of_ns) || !is_time(inferred->reported_time_ns))
        return error_invalid(err, "inferred: expected a reason and times, for an end that replaces "
                                  "an open status");

    struct arena *arena = &batch->arena;
    struct report conclusion = report_like(&report, arena);
    conclusion.origin = ORIGIN_CONCLUSION;
    conclusion.time = inferred->as_of_ns;
    conclusion.state = report.state;
    conclusion.values[FIELD_INFERRED] = value_text(arena_string(arena, inferred->reason));
    if (inferred->evidence)
        conclusion.values[FIELD_EVIDENCE] =
            value_text(arena_string(arena, inferred->evidence->text));
    move_value(&report, &conclusion, FIELD_END_TIME);
    if (report.kind->detail_field)
        move_value(&report, &conclusion, report.kind->detail_field);

    report.state = reported;
    report.time = inferred->reported_time_ns;
    if (report.time)
        batch_add(batch, report);
    /* The reports before it may never come, and a task's id is made of two of these fields. */
    for (field_id i = COMMON_FIELD_COUNT; !report.time && i < report.kind->field_count; i++)
        conclusion.values[i] = value_or(conclusion.values[i], report.values[i]);
    batch_add(batch, conclusion);
    return true;
}

Runledger__Inference *inference_write(const struct export_item *item, struct arena *arena)
{
    const struct record *record = item->record;
    if (!record || record->phase != PHASE_CONCLUDED)
        return NULL;
    const struct report *reported = record_last_transition(record);
    const char *evidence = record_text(record, FIELD_EVIDENCE);

    Runledger__Inference *inferred = message_new(&runledger__inference__descriptor, arena);
    inferred->reason = (char *)record_text(record, FIELD_INFERRED);
    inferred->reported_status = (char *)(reported ? reported->state->name : "");
    inferred->evidence = evidence ? embed(evidence, arena) : NULL;
    inferred->as_of_ns = record->ended_by;
    if (item->restates_reported_status)
        inferred->reported_time_ns = reported ? reported->time : record->sort_time;
    return inferred;
}
