#include "store/base/encoding.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/base64.h>

bool hex_is_valid(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!isxdigit((unsigned char)text[i]))
            return false;
    return size % 2 == 0;
}

void hex_encode(struct buffer *out, const void *bytes, size_t size)
{
    base16_encode_update(buffer_reserve(out, BASE16_ENCODE_LENGTH(size)), size, bytes);
    out->size += BASE16_ENCODE_LENGTH(size);
}

bool hex_decode(struct buffer *out, const char *text, size_t size)
{
    struct base16_decode_ctx decoder;
    size_t length = 0;
    base16_decode_init(&decoder);
    const bool ok = hex_is_valid(text, size) &&
                    base16_decode_update(&decoder, &length,
                                         (uint8_t *)buffer_reserve(out, size / 2), size, text);
    out->size += length;
    return ok;
}

bool hex_to_number(const char *text, size_t size, uint32_t *number)
{
    uint8_t bytes[sizeof *number];
    struct buffer decoded = {(char *)bytes, .capacity = sizeof bytes};
    *number = 0;
    if (size > 2 * sizeof bytes || !hex_decode(&decoded, text, size))
        return false;
    for (size_t i = 0; i < decoded.size; i++)
        *number = *number << 8 | bytes[i];
    return true;
}

void base64_encode(struct buffer *out, const void *bytes, size_t size)
{
    base64_encode_raw(buffer_reserve(out, BASE64_ENCODE_RAW_LENGTH(size)), size, bytes);
    out->size += BASE64_ENCODE_RAW_LENGTH(size);
}

void base64url_encode(struct buffer *out, const void *bytes, size_t size)
{
    struct base64_encode_ctx encoder;
    char *text = buffer_reserve(out, BASE64_ENCODE_LENGTH(size) + BASE64_ENCODE_FINAL_LENGTH);
    base64url_encode_init(&encoder);
    const size_t length = base64_encode_update(&encoder, text, size, bytes);
    out->size += length + (base64_encode_final(&encoder, text + length) > 0); /* no padding */
}

bool base64_decode(struct buffer *out, const char *text, size_t size)
{
    struct base64_decode_ctx decoder;
    size_t length;
    const bool is_url_safe = memchr(text, '-', size) || memchr(text, '_', size);
    (is_url_safe ? base64url_decode_init : base64_decode_init)(&decoder);
    uint8_t *bytes = (uint8_t *)buffer_reserve(out, BASE64_DECODE_LENGTH(size));
    if (!base64_decode_update(&decoder, &length, bytes, size, text))
        return false;
    out->size += length;
    return size % 4 != 1;
}

void varint_put(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_put(out, (char)(number | 0x80));
    buffer_put(out, (char)number);
}

uint64_t varint_scan(struct scanner *in)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        const uint8_t byte = (uint8_t)*in->next++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    in->failed = true;
    return 0;
}

void zigzag_put(struct buffer *out, int64_t number)
{
    const uint64_t doubled = (uint64_t)number << 1;
    varint_put(out, number < 0 ? ~doubled : doubled);
}

int64_t zigzag_scan(struct scanner *in)
{
    const uint64_t number = varint_scan(in);
    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

const char *bytes_scan(struct scanner *in, uint64_t size)
{
    if (size > (uint64_t)(in->end - in->next)) {
        in->failed = true;
        return NULL;
    }
    in->next += size;
    return in->next - size;
}
