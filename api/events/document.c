#include "api/events/document.h"

#include "store/base/timestamp.h"

enum { MAX_DOCUMENT_SIZE = 1 << 30 };

json_t *document_parse(struct stream *contents, struct error *err)
{
    if (stream_fill(contents, MAX_DOCUMENT_SIZE))
        error_format(err, ERROR_TOO_LARGE, "it is larger than the limit of 1 GiB");
    else if (contents->error.kind)
        *err = contents->error;
    else
        return json_parse(contents->next, contents->available, JSON_PYTHON_NUMBERS, err);
    return NULL;
}

int64_t time_in_file_name(const char *text)
{
    char stamp[] = "2026-01-31T09:30:00Z";
    int64_t time;
    for (size_t i = 0; text[i] && stamp[i] != 'Z'; i++)
        if (stamp[i] >= '0' && stamp[i] <= '9')
            stamp[i] = text[i];
    return time_parse(stamp, &time) ? time : 0;
}
