/* A damaged history is refused or can be folded, and packing what was unpacked loses nothing. The
 * input's first byte picks the kind. */
#include "tests/fuzz/fuzz.h"

#include "store/model/kinds.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    if (!size)
        return;
    const struct kind *kind = all_kinds[(uint8_t)data[0] % kind_count];
    struct record record = record_new(kind, "c1", "id", arena);
    if (!history_unpack(&record.history, value_bytes(data + 1, size - 1), kind, record.values,
                        arena))
        return;

    SCOPED(buffer) packed = {0};
    struct history again;
    history_pack(&packed, &record.history, record.values);
    assert_true(history_unpack(&again, value_bytes(buffer_text(&packed), packed.size), kind,
                               record.values, arena));
    assert_int_equal(again.count, record.history.count);
    for (size_t i = 0; i < again.count; i++)
        assert_true(report_equal(&again.reports[i], &record.history.reports[i]));
    assert_true(report_equal(again.merged, record.history.merged));
    assert_true(report_equal(again.conclusion, record.history.conclusion));
    assert_true(report_equal(again.analysis, record.history.analysis));

    struct moment *moments;
    record_fold(&record, arena);
    assert_in_range(record_timeline(&record, &moments, arena), 0, again.count + 2);
}
