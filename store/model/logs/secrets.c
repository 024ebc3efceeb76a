#include "store/model/logs/secrets.h"

#include "store/model/secrets/line.h"

size_t log_find_secret(const char *text, size_t size)
{
    for (size_t start = 0; start < size;) {
        const char *newline = memchr(text + start, '\n', size - start);
        const size_t end = newline ? (size_t)(newline - text) : size;
        if (line_has_secret(text + start, end - start, false) ||
            (!newline && line_has_secret(text + start, end - start, true)))
            return start;
        start = end + 1;
    }
    return size;
}

void log_mask_line(struct buffer *out, const char *line, size_t size, bool may_be_cut)
{
    line_put_masked(out, line, size, may_be_cut);
}
