/* Whatever is made of a Tune snapshot is events that the decoder takes. */
#include "tests/fuzz/fuzz.h"

#include "api/events/decoder.h"
#include "api/events/progress_events.h"
#include "api/events/tune.h"

static void check_reason(void *context, const struct error *why)
{
    assert_string_not_equal(why->message, "");
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    struct stream contents = {data, size};
    const struct tune_state_file saved = {"experiment_state-2026-01-31_09-30-00.json", "sweep",
                                          &contents, .reject = check_reason};
    SCOPED(buffer) events = {0};
    struct error err = {0};
    SCOPED(batch) trials = {0};
    if (!tune_read_state(&saved, &trials, &(int64_t){0}, &err)) {
        check_reason(NULL, &err);
        return;
    }
    progress_events_write(&trials, &events);

    SCOPED(batch) batch = {0};
    SCOPED(decoder) decoder = {{"c1"}, time_at(NOW)};
    decoder_use_batch(&decoder, &batch);
    struct stream lines = {events.data, events.size};
    struct framer framer = framer_start(&lines);
    for (struct frame frame; framer_next(&framer, &frame);)
        assert_ok(decoder_add(&decoder, &frame, &err) == EVENT_STORED, err);
}
