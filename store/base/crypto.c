#include "store/base/crypto.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <stdlib.h>

#include "store/base/encoding.h"

void random_put(struct buffer *out, size_t size)
{
    arc4random_buf(buffer_reserve(out, size), size);
    out->size += size;
}

const char *random_hex(size_t byte_count, struct arena *arena)
{
    SCOPED(buffer) bytes = {0};
    SCOPED(buffer) hex = {0};
    random_put(&bytes, byte_count);
    hex_encode(&hex, bytes.data, bytes.size);
    return arena_copy(arena, hex.data, hex.size);
}

void sha256_hex(char hex[SHA256_HEX_SIZE], const void *bytes, size_t size)
{
    struct sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&hash);
    sha256_update(&hash, size, bytes);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(hex, sizeof digest, digest);
    hex[SHA256_HEX_SIZE - 1] = '\0';
}

void hmac_sha256_put(struct buffer *out, const struct buffer *key, const struct buffer *message)
{
    struct hmac_sha256_ctx hmac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hmac, key->size, (const uint8_t *)key->data);
    hmac_sha256_update(&hmac, message->size, (const uint8_t *)message->data);
    hmac_sha256_digest(&hmac, sizeof digest, digest);
    buffer_append(out, digest, sizeof digest);
}
