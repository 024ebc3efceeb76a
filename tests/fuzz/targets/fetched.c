/* A file's name on the first line, and then its contents: whatever is made of a reply that KubeRay
 * saved is events that the decoder stores, or rejects with a reason. */
#include "tests/fuzz/fuzz.h"

#include "api/events/decoder.h"
#include "api/events/fetched.h"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *end = memchr(data, '\n', size);
    const size_t name_size = end ? (size_t)(end - data) : size;
    const char *name = arena_copy(arena, data, name_size);
    if (!fetched_is_known(name))
        return;

    struct stream contents = {data + name_size, size - name_size};
    json_auto_t *events = json_array();
    int64_t latest = 0;
    struct error err = {0};
    if (!fetched_read(name, &contents, events, &latest, &err))
        assert_string_not_equal(err.message, "");
    assert_in_range(latest, 0, TIME_MAX);
    SCOPED(buffer) text = {0};
    fetched_put(events, "c1", MAX(latest, time_at(NOW)), &text);

    SCOPED(batch) batch = {0};
    SCOPED(decoder) decoder = {.now = time_at(NOW)};
    decoder_use_batch(&decoder, &batch);
    struct stream lines = {text.data, text.size};
    struct framer framer = framer_start(&lines);
    for (struct frame frame; framer_next(&framer, &frame);) {
        struct error why = {0};
        const enum outcome outcome = decoder_add(&decoder, &frame, &why);
        assert_true(outcome == EVENT_STORED || (outcome == EVENT_REJECTED && why.message[0]));
    }
}
