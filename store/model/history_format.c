/* The stored form of a history. Each report is a run of varints:
 *
 *   origin, state (its position + 1, or 0), time (zigzag, since the previous report), event,
 *   a bit for each field that equals the record's, a bit for each field that differs,
 *   and then the differing values.
 *
 * END_OF_CONDENSED, alone in place of a report, follows those that stand for earlier ones.
 *
 * A varint has seven bits to a byte, and those of the fields have as many bytes as they need. */
#include <math.h>

#include "store/base/encoding.h"
#include "store/base/timestamp.h"
#include "store/model/field_set.h"
#include "store/model/history.h"

enum { BITS_PER_BYTE = 7, MORE_FOLLOWS = 0x80, END_OF_CONDENSED = 0x7f };

static void pack_fields(struct buffer *out, const field_set *fields)
{
    const field_id end = field_set_end(fields);
    field_id first = 0;
    do {
        unsigned byte = first + BITS_PER_BYTE < end ? MORE_FOLLOWS : 0;
        for (field_id i = first; i < MIN(first + BITS_PER_BYTE, end); i++)
            byte |= (unsigned)field_set_has(fields, i) << (i - first);
        buffer_put(out, (char)byte);
        first += BITS_PER_BYTE;
    } while (first < end);
}

static field_set unpack_fields(struct scanner *in, const struct kind *kind)
{
    field_set fields = {0};
    const char *byte;
    for (size_t first = 0; (byte = bytes_scan(in, 1)); first += BITS_PER_BYTE) {
        for (unsigned bits = (uint8_t)*byte & ~MORE_FOLLOWS; bits; bits &= bits - 1) {
            const size_t field = first + (size_t)__builtin_ctz(bits);
            if (field < kind->field_count)
                field_set_add(&fields, (field_id)field);
            else
                in->failed = true;
        }
        if (!(*byte & MORE_FOLLOWS))
            break;
    }
    return fields;
}

static void pack_report(struct buffer *out, const struct report *report,
                        const struct value *current, int64_t *previous_time)
{
    if (!report)
        return;
    const struct kind *kind = report->kind;
    field_set equal = {0}, different = {0};
    for (field_id i = 0; i < kind->field_count; i++)
        if (value_is_set(report->values[i]))
            field_set_add(value_equal(report->values[i], current[i]) ? &equal : &different, i);

    varint_put(out, report->origin);
    varint_put(out, report->state ? (uint64_t)(report->state - kind->states) + 1 : 0);
    zigzag_put(out, report->time - *previous_time);
    varint_put(out, report->event);
    pack_fields(out, &equal);
    pack_fields(out, &different);
    for (field_id i = 0; i < kind->field_count; i++)
        if (field_set_has(&different, i))
            value_pack(out, report->values[i]);
    *previous_time = report->time;
}

void history_pack(struct buffer *out, const struct history *history, const struct value *current)
{
    int64_t time = 0;
    pack_report(out, history->merged, current, &time);
    for (size_t i = 0; i < history->count; i++) {
        pack_report(out, &history->reports[i], current, &time);
        if (i + 1 == history->condensed_count)
            buffer_put(out, END_OF_CONDENSED);
    }
    pack_report(out, history->conclusion, current, &time);
    pack_report(out, history->analysis, current, &time);
}

/* A report that must follow others can be dated a little past the last time that we accept. */
static bool is_time(int64_t time)
{
    return time >= 0 && time <= TIME_MAX + DAY;
}

/* The fold trusts a field's type, so a damaged number must not reach it as a pointer. */
static bool suits(const struct field *field, struct value value)
{
    switch (field->type) {
    case TYPE_INT:
    case TYPE_BOOL:
        return value.type == VALUE_INT;
    case TYPE_TIME:
        return value.type == VALUE_INT && is_time(value.integer);
    case TYPE_REAL:
        return value.type == VALUE_REAL && isfinite(value.real);
    default:
        return value.type == VALUE_TEXT;
    }
}

static bool unpack_report(struct report *report, struct scanner *in, const struct value *current,
                          struct arena *arena)
{
    const struct kind *kind = report->kind;
    const uint64_t origin = varint_scan(in);
    const uint64_t state = varint_scan(in);
    if (origin > ORIGIN_ANALYSIS || state > kind->state_count ||
        (origin == ORIGIN_CONCLUSION && !state))
        return false;
    report->origin = (enum origin)origin;
    report->state = state ? &kind->states[state - 1] : NULL;
    in->failed |= __builtin_add_overflow(report->time, zigzag_scan(in), &report->time);
    report->event = (uint32_t)varint_scan(in);

    const field_set equal = unpack_fields(in, kind);
    const field_set different = unpack_fields(in, kind);
    report->values = ARENA_NEW(arena, struct value, kind->field_count);
    for (field_id i = 0; i < kind->field_count; i++) {
        if (field_set_has(&equal, i)) {
            report->values[i] = current[i];
        } else if (field_set_has(&different, i)) {
            report->values[i] = value_unpack(in, arena);
            in->failed |= !suits(&kind->fields[i], report->values[i]);
        }
    }
    return !in->failed && is_time(report->time);
}

bool history_unpack(struct history *history, struct value packed, const struct kind *kind,
                    const struct value *current, struct arena *arena)
{
    *history = (struct history){0};
    struct scanner in = {packed.text, packed.text + packed.size};
    struct report report = {.kind = kind};
    while (in.next < in.end) {
        if (*in.next == END_OF_CONDENSED) {
            history->condensed_count = history->count;
            in.next++;
            continue;
        }
        if (!unpack_report(&report, &in, current, arena))
            return false;
        if (report.origin == ORIGIN_MERGED || report.origin == ORIGIN_CONCLUSION ||
            report.origin == ORIGIN_ANALYSIS)
            history_add(history, &report, arena);
        else
            ARENA_PUSH(arena, history->reports, history->count) = report;
    }
    return true;
}
