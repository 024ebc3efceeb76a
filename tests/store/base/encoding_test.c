#include "tests/support/testing.h"

#include "store/base/buffer.h"
#include "store/base/encoding.h"

typedef void encoder(struct buffer *out, const void *bytes, size_t size);
typedef bool decoder(struct buffer *out, const char *text, size_t size);

static void assert_encodes(encoder *encode, const char *bytes, const char *expected)
{
    SCOPED(buffer) text = {0};
    encode(&text, bytes, strlen(bytes));
    assert_string_equal(buffer_text(&text), expected);
}

static void assert_round_trips(encoder *encode, decoder *decode)
{
    struct dice dice = {1};
    char bytes[64];
    for (size_t size = 0; size < sizeof bytes; size++) {
        SCOPED(buffer) text = {0};
        SCOPED(buffer) back = {0};
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)dice_bits(&dice);
        encode(&text, bytes, size);
        assert_true(decode(&back, buffer_text(&text), text.size));
        assert_int_equal(back.size, size);
        assert_memory_equal(buffer_text(&back), bytes, size);
    }
}

static void encodings_follow_rfc_4648(void **state)
{

    assert_encodes(base64_encode, "f", "Zg==");
    assert_encodes(base64_encode, "fo", "Zm8=");
    assert_encodes(base64_encode, "foo", "Zm9v");
    assert_encodes(base64_encode, "\xfb\xff", "+/8=");
    assert_encodes(base64url_encode, "\xfb\xff", "-_8");
    assert_encodes(hex_encode, "\x01\xab", "01ab");
}

static void any_bytes_read_back(void **state)
{

    assert_round_trips(hex_encode, hex_decode);
    assert_round_trips(base64_encode, base64_decode);
    assert_round_trips(base64url_encode, base64_decode);
}

static void malformed_text_is_refused(void **state)
{

    SCOPED(buffer) out = {0};
    assert_false(hex_decode(&out, "abc", 3));
    assert_false(hex_decode(&out, "0g", 2));
    assert_false(base64_decode(&out, "Zm9vZ", 5));
    assert_false(base64_decode(&out, "Z=g=", 4));
    assert_false(base64_decode(&out, "Zm*9", 4));
}

static void any_number_reads_back_as_a_varint(void **state)
{

    struct dice dice = {1};
    for (int i = 0; i < 2000; i++) {
        const uint64_t number =
            i < 2 ? UINT64_MAX - (uint64_t)i * INT64_MAX : dice_bits(&dice) >> i % 64;
        SCOPED(buffer) bytes = {0};
        varint_put(&bytes, number);
        zigzag_put(&bytes, (int64_t)number);

        struct scanner in = {bytes.data, bytes.data + bytes.size};
        assert_int_equal(varint_scan(&in), number);
        assert_int_equal(zigzag_scan(&in), (int64_t)number);
        assert_true(in.next == in.end && !in.failed);
    }
}

static void a_read_past_the_end_fails(void **state)
{

    static const char bytes[] = "\x80\x80";
    struct scanner varint = {bytes, bytes + 2}, run = varint;

    assert_int_equal(varint_scan(&varint), 0);
    assert_true(varint.failed);
    assert_null(bytes_scan(&run, UINT64_MAX));
    assert_true(run.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_follow_rfc_4648),
        cmocka_unit_test(any_bytes_read_back),
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(any_number_reads_back_as_a_varint),
        cmocka_unit_test(a_read_past_the_end_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
