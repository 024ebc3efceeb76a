/* Tokens and certificates, from files as people save them. No error repeats what they hold. */
#pragma once

#include "store/base/arena.h"
#include "store/base/error.h"

enum { MAX_TOKEN_SIZE = 4096 };

/* The whole of a small file, as UTF-8 with no byte order mark. */
bool credentials_read(const char *path, const char **text, struct arena *arena, struct error *err);

/* Drops the white space around a token, and refuses one that a header could not carry. */
bool token_parse(const char *text, const char **token, struct arena *arena, struct error *err);
