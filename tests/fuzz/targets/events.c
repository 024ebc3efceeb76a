/* Exported, pushed and polled events, in JSON or protobuf, decode into reports that are fit to
 * store, or else come with a reason. */
#include "tests/fuzz/fuzz.h"

#include "api/events/decoder.h"
#include "store/base/text.h"

#include <math.h>

static bool is_json(struct value value)
{
    json_auto_t *json = json_loadb(value.text, value.size, JSON_DECODE_ANY, NULL);
    return json;
}

static bool suits(const struct field *field, struct value value)
{
    switch (field->type) {
    case TYPE_INT:
    case TYPE_BOOL:
        return value.type == VALUE_INT;
    case TYPE_TIME:
        return value.type == VALUE_INT && value.integer >= 0 && value.integer < TIME_MAX;
    case TYPE_REAL:
        return value.type == VALUE_REAL && isfinite(value.real);
    case TYPE_JSON:
        return value.type == VALUE_TEXT && is_json(value);
    default:
        return value.type == VALUE_TEXT && text_is_clean(value.text, value.size);
    }
}

static void check_report(const struct report *report)
{
    const struct kind *kind = report->kind;
    assert_in_range(report->time, 0, TIME_MAX);
    assert_in_range(report->values[FIELD_ID].size, report->origin != ORIGIN_REMOVAL, KIB(1));
    for (field_id i = 0; i < kind->field_count; i++)
        if (value_is_set(report->values[i]) && !suits(&kind->fields[i], report->values[i]))
            fail_msg("%s.%s does not suit its type", kind->name, kind->fields[i].name);
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    SCOPED(batch) batch = {0};
    SCOPED(decoder) decoder = {{NULL, "name", .is_live = true}, time_at(NOW)};
    decoder_use_batch(&decoder, &batch);

    struct stream stream = {data, size};
    struct framer framer = framer_start(&stream);
    struct neighbours neighbours;
    sender_find_neighbours(&decoder.sender, &framer, &neighbours);
    decoder.sender.cluster = *neighbours.cluster ? NULL : "c1";
    for (struct frame frame; framer_next(&framer, &frame);) {
        struct error why = {0};
        const enum outcome outcome = decoder_add(&decoder, &frame, &why);
        if (outcome == EVENT_NO_CLUSTER)
            assert_null(decoder.sender.cluster);
        else
            assert_true(outcome == EVENT_STORED || why.message[0]);
    }
    for (size_t i = 0; i < batch.count; i++)
        check_report(&batch.reports[i]);
}
