/* The stored form is base64 of varints: the closed gaps and their time, the bursts, and then for
 * each name its size and bytes, a step, a time and the bits of a value. */
#include "store/model/progress/digest.h"

#include <stdlib.h>

#include "store/base/encoding.h"
#include "store/base/json_writer.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

enum { MAX_PERIODS = 256 };

int64_t burst_slack(int64_t stall_after)
{
    return MAX((stall_after ? stall_after : 10 * MINUTE) / USUAL_GAPS_IN_A_STALL, 1);
}

static void note_point(struct digest *digest, const char *name, size_t size,
                       const struct point *point, struct arena *arena)
{
    struct map_entry *entry = map_entry(&digest->newest, arena, name, size);
    if (!entry->value)
        entry->value = ARENA_NEW(arena, struct point, 1);
    if (point_is_newer(point, entry->value))
        *(struct point *)entry->value = *point;
}

void digest_add(struct digest *digest, const char *name, struct points points, int64_t slack,
                struct arena *arena)
{
    struct periods *bursts = &digest->bursts;
    const struct point *newest = points.items;
    for (size_t i = 0; i < points.count; i++) {
        const struct point *point = &points.items[i];
        struct period *last = bursts->count ? &bursts->items[bursts->count - 1] : NULL;
        if (last && point->time >= last->start && point->time - last->end <= slack)
            last->end = MAX(last->end, point->time);
        else
            periods_add(bursts, (struct period){point->time, point->time}, arena);
        newest = point->time >= newest->time ? point : newest;
    }
    if (points.count)
        note_point(digest, name, strlen(name), newest, arena);
}

static struct scanner decode(struct buffer *bytes, struct value text)
{
    const bool is_base64 = text.size && base64_decode(bytes, text.text, text.size);
    const char *start = buffer_text(bytes);
    return (struct scanner){start, start + bytes->size, .failed = !is_base64};
}

static struct value encode(const struct buffer *bytes, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    base64_encode(&text, bytes->data, bytes->size);
    return value_text_copy(arena, text.data, text.size);
}

static void add_periods(struct periods *periods, struct scanner *in, struct arena *arena)
{
    const struct periods more = periods_unpack(in, arena);
    for (size_t i = 0; i < more.count; i++)
        periods_add(periods, more.items[i], arena);
}

void digest_read(struct digest *digest, const struct record *reporter, struct arena *arena)
{
    SCOPED(buffer) bytes = {0};
    struct scanner in = decode(&bytes, reporter->values[REPORTER_DIGEST]);
    const uint64_t gaps = varint_scan(&in), time = varint_scan(&in);
    digest->closed_gaps += (int64_t)MIN(gaps, INT32_MAX);
    digest->closed_time += (int64_t)MIN(time, (uint64_t)(TIME_MAX - digest->closed_time));
    add_periods(&digest->bursts, &in, arena);
    while (in.next < in.end && !in.failed) {
        const uint64_t size = varint_scan(&in);
        const char *name = bytes_scan(&in, size);
        struct point point;
        point.step = (int64_t)varint_scan(&in);
        point.time = (int64_t)varint_scan(&in);
        point.value = real_of_bits(varint_scan(&in));
        if (!in.failed && point_is_valid(&point))
            note_point(digest, name, size, &point, arena);
    }
}

int64_t digest_work_start(const struct record *reporter)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) bytes = {0};
    struct scanner in = decode(&bytes, reporter->values[REPORTER_DIGEST]);
    varint_scan(&in);
    varint_scan(&in);
    const struct periods bursts = periods_unpack(&in, &arena);
    if (!bursts.count)
        return 0;
    const struct period first = bursts.items[0];
    const bool is_alone = first.start == first.end && bursts.count > 1;
    return MAX(first.start - (is_alone ? bursts.items[1].start - first.start : 0), 1);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct map_entry *)left)->key, ((const struct map_entry *)right)->key);
}

/* They come in order from the stored form, so only a new name calls for a sort. */
static const struct map_entry *sorted_names(const struct digest *digest, struct arena *arena)
{
    struct map_entry *names = ARENA_NEW(arena, struct map_entry, digest->newest.count);
    size_t count = 0;
    bool is_sorted = true;
    for (const struct map_entry *entry = digest->newest.first; entry; entry = entry->next) {
        is_sorted &= !count || by_name(&names[count - 1], entry) < 0;
        names[count++] = *entry;
    }
    if (!is_sorted)
        qsort(names, count, sizeof *names, by_name);
    return names;
}

void digest_write(struct digest *digest, int64_t slack, struct value *values, struct arena *arena)
{
    periods_join(&digest->bursts, slack);
    const size_t before = digest->bursts.count;
    digest->closed_time += periods_limit(&digest->bursts, MAX_PERIODS);
    digest->closed_gaps += (int64_t)(before - digest->bursts.count);

    SCOPED(arena) scratch = {0};
    SCOPED(buffer) bytes = {0};
    varint_put(&bytes, (uint64_t)digest->closed_gaps);
    varint_put(&bytes, (uint64_t)digest->closed_time);
    periods_pack(&bytes, digest->bursts);
    const struct map_entry *names = sorted_names(digest, &scratch);
    for (size_t i = 0; i < digest->newest.count; i++) {
        const struct point *point = names[i].value;
        varint_put(&bytes, names[i].key_size);
        buffer_append(&bytes, names[i].key, names[i].key_size);
        varint_put(&bytes, (uint64_t)point->step);
        varint_put(&bytes, (uint64_t)point->time);
        varint_put(&bytes, bits_of_real(point->value));
    }
    values[REPORTER_DIGEST] = encode(&bytes, arena);
    const struct point *newest = digest_newest(digest);
    values[REPORTER_LAST_TIME] = newest ? value_int(newest->time) : value_null();
}

const struct point *digest_newest(const struct digest *digest)
{
    const struct point *newest = NULL;
    for (const struct map_entry *entry = digest->newest.first; entry; entry = entry->next)
        newest = !newest || point_is_newer(entry->value, newest) ? entry->value : newest;
    return newest;
}

struct value digest_metrics(const struct digest *digest, struct arena *arena)
{
    SCOPED(arena) scratch = {0};
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    const struct map_entry *names = sorted_names(digest, &scratch);
    jw_begin_object(&out);
    for (size_t i = 0; i < digest->newest.count; i++)
        jw_real(jw_key(&out, names[i].key), ((const struct point *)names[i].value)->value);
    jw_end_object(&out);
    return value_text_copy(arena, text.data, text.size);
}

void unwatched_read(struct periods *periods, const struct record *reporter, struct arena *arena)
{
    SCOPED(buffer) bytes = {0};
    struct scanner in = decode(&bytes, reporter->values[REPORTER_UNWATCHED]);
    add_periods(periods, &in, arena);
}

struct value unwatched_write(struct periods periods, struct arena *arena)
{
    SCOPED(buffer) bytes = {0};
    periods_join(&periods, 0);
    periods_limit(&periods, MAX_PERIODS);
    periods_pack(&bytes, periods);
    return encode(&bytes, arena);
}
