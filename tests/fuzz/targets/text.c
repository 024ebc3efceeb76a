/* Times, durations, numbers and encodings: what is read is in range, and survives a round trip. */
#include "tests/fuzz/fuzz.h"

#include "api/query/parameters.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

static void check_times(const char *text)
{
    int64_t time, again, duration;
    SCOPED(buffer) written = {0};
    if (time_parse(text, &time)) {
        assert_in_range(time, 0, TIME_MAX - 1);
        time_put(&written, time);
        assert_true(time_parse(buffer_text(&written), &again));
        assert_int_equal(again, time);
    }
    if (duration_parse(text, &duration))
        assert_in_range(duration, 0, DURATION_MAX);

    struct value moment;
    struct error err;
    if (parse_moment("since", text, time_at(NOW), &moment, &err))
        assert_in_range(moment.integer, 0, TIME_MAX - 1);
    else
        assert_contains(err.message, "since");
}

static void check_numbers(const char *text)
{
    SCOPED(buffer) written = {0};
    int64_t integer, same_integer;
    double real, same_real;
    if (text_to_int(text, &integer)) {
        buffer_put_int(&written, integer);
        assert_true(text_to_int(buffer_text(&written), &same_integer) && same_integer == integer);
    }
    written.size = 0;
    if (text_to_real(text, &real)) {
        buffer_put_real(&written, real);
        assert_true(text_to_real(buffer_text(&written), &same_real) && same_real == real);
    }
}

static void check_encoding(const char *data, size_t size,
                           void (*encode)(struct buffer *, const void *, size_t),
                           bool (*decode)(struct buffer *, const char *, size_t))
{
    SCOPED(buffer) encoded = {0};
    SCOPED(buffer) decoded = {0};
    if (decode(&decoded, data, size))
        assert_true(decoded.size <= size);
    decoded.size = 0;
    encode(&encoded, data, size);
    assert_true(decode(&decoded, buffer_text(&encoded), encoded.size));
    assert_int_equal(decoded.size, size);
    assert_memory_equal(buffer_text(&decoded), data, size);
}

static void check_urls(const char *data, size_t size, struct arena *arena)
{
    const char *decoded, *again;
    struct error err;
    if (!url_decode(data, size, &decoded, arena, &err))
        return;
    assert_true(text_is_clean(decoded, strlen(decoded)));
    SCOPED(buffer) encoded = {0};
    url_encode(&encoded, decoded);
    assert_ok(url_decode(buffer_text(&encoded), encoded.size, &again, arena, &err), err);
    assert_string_equal(again, decoded);
}

static void check_cleaning(const char *data, size_t size)
{
    SCOPED(buffer) clean = {0};
    SCOPED(buffer) printable = {0};
    text_put_clean(&clean, data, size);
    assert_true(text_is_clean(buffer_text(&clean), clean.size));
    text_put_printable(&printable, data, size);
    assert_true(text_is_clean(buffer_text(&printable), printable.size));
    assert_null(strpbrk(printable.data, "\a\b\n\r\x1b\x7f"));
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *text = arena_copy(arena, data, size);
    check_times(text);
    check_numbers(text);
    check_encoding(data, size, hex_encode, hex_decode);
    check_encoding(data, size, base64_encode, base64_decode);
    check_encoding(data, size, base64url_encode, base64_decode);
    check_urls(data, size, arena);
    check_cleaning(data, size);
}
