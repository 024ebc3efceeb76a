/* Hashes and random numbers that an adversary cannot guess or forge. */
#pragma once

#include "store/base/arena.h"
#include "store/base/buffer.h"

/* These abort if the kernel has no randomness to give. */
void random_put(struct buffer *out, size_t size);
const char *random_hex(size_t byte_count, struct arena *arena);

enum { SHA256_HEX_SIZE = 65 };
void sha256_hex(char hex[SHA256_HEX_SIZE], const void *bytes, size_t size);

void hmac_sha256_put(struct buffer *out, const struct buffer *key, const struct buffer *message);
