#include "store/base/encoding.h"

int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    const int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool hex_is_valid(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (hex_digit(text[i]) < 0)
            return false;
    return size % 2 == 0;
}

void hex_encode(struct buffer *out, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *in = bytes;
    char *text = buffer_reserve(out, 2 * size);
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[in[i] >> 4];
        text[2 * i + 1] = digits[in[i] & 15];
    }
    out->size += 2 * size;
}

bool hex_decode(struct buffer *out, const char *text, size_t size)
{
    if (!hex_is_valid(text, size))
        return false;
    for (size_t i = 0; i < size; i += 2)
        buffer_put(out, (char)(hex_digit(text[i]) * 16 + hex_digit(text[i + 1])));
    return true;
}

#define BASE62 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static void put_sextets(struct buffer *out, const uint8_t *bytes, size_t size, const char *alphabet)
{
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
        for (held += 8; held >= 6; held -= 6)
            buffer_put(out, alphabet[bits >> (held - 6) & 63]);
    }
    if (held)
        buffer_put(out, alphabet[bits << (6 - held) & 63]);
}

void base64_encode(struct buffer *out, const void *bytes, size_t size)
{
    put_sextets(out, bytes, size, BASE62 "+/");
    buffer_append(out, "==", (3 - size % 3) % 3);
}

void base64url_encode(struct buffer *out, const void *bytes, size_t size)
{
    put_sextets(out, bytes, size, BASE62 "-_");
}

static int sextet(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    if (c == '+' || c == '-')
        return 62;
    return c == '/' || c == '_' ? 63 : -1;
}

bool base64_decode(struct buffer *out, const char *text, size_t size)
{
    for (int padding = 0; padding < 2 && size && text[size - 1] == '='; padding++)
        size--;
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < size; i++) {
        const int value = sextet(text[i]);
        if (value < 0)
            return false;
        bits = bits << 6 | (uint32_t)value;
        held += 6;
        if (held >= 8) {
            held -= 8;
            buffer_put(out, (char)(bits >> held));
        }
    }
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
