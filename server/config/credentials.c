#include "server/config/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "store/base/text.h"

enum { MAX_FILE_SIZE = 1 << 20 };

/* As PowerShell's `>` saves it. What does not convert stays as it is. */
static void convert_utf16(struct buffer *text)
{
    SCOPED(buffer) utf8 = {0};
    size_t left = text->size, room = 2 * left;
    char *from = text->data, *to = buffer_reserve(&utf8, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    if (iconv(converter, &from, &left, &to, &room) == 0) {
        text->size = 0;
        buffer_append(text, utf8.data, (size_t)(to - utf8.data));
    }
    iconv_close(converter);
}

bool credentials_read(const char *path, const char **text, struct arena *arena, struct error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(err, ERROR_SYSTEM, "cannot open the file: %s", strerror(errno));
    SCOPED(buffer) bytes = {0};
    bytes.size = fread(buffer_reserve(&bytes, MAX_FILE_SIZE), 1, MAX_FILE_SIZE, file);
    const int failure = ferror(file) ? errno : 0;
    const bool is_small = bytes.size < MAX_FILE_SIZE;
    fclose(file);
    if (failure)
        return error_set(err, ERROR_SYSTEM, "cannot read the file: %s", strerror(failure));
    if (text_starts_with(buffer_text(&bytes), "\xFF\xFE") ||
        text_starts_with(bytes.data, "\xFE\xFF"))
        convert_utf16(&bytes);
    if (!is_small || strlen(buffer_text(&bytes)) != bytes.size)
        return error_invalid(err, "expected a small text file");
    *text =
        arena_string(arena, bytes.data + (text_starts_with(bytes.data, "\xEF\xBB\xBF") ? 3 : 0));
    return true;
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
