#include "server/config/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "api/events/stream.h"

enum { MAX_FILE_SIZE = 1 << 20, MAX_TOKEN_SIZE = 4096 };

bool credentials_read(const char *path, const char **text, struct arena *arena, struct error *err)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_set(err, ERROR_SYSTEM, "cannot open the file: %s", strerror(errno));
    SCOPED(input) input = {0};
    input_open_file(&input, file);
    const bool is_too_large = stream_fill(input.plain, MAX_FILE_SIZE);
    close(file);
    const struct stream *plain = input.plain;
    *err = plain->error;
    if (err->kind)
        return false;
    *text = plain->available ? arena_copy(arena, plain->next, plain->available) : "";
    return (!is_too_large && strlen(*text) == plain->available) ||
           error_invalid(err, "expected a small text file");
}

bool token_parse(const char *text, const char **token, struct arena *arena, struct error *err)
{
    static const char white_space[] = " \t\r\n";
    text += strspn(text, white_space);
    size_t size = 0;
    while (isgraph((unsigned char)text[size]))
        size++;
    if (!*text)
        return error_invalid(err, "the token is empty");
    if (text[size + strspn(text + size, white_space)] || size > MAX_TOKEN_SIZE)
        return error_invalid(err, "a token is one word of at most %d ASCII characters",
                             MAX_TOKEN_SIZE);
    *token = arena_copy(arena, text, size);
    return true;
}
