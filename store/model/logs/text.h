/* A part of a log, and where in the source each of its lines came from. Masking and cutting change
 * lengths, but feeds resume, and Ray finds a task's lines, by the source's offsets. Pure. */
#pragma once

#include "store/base/buffer.h"
#include "store/model/value.h"

/* From here until the next mark, the text follows the source byte for byte. */
struct log_mark {
    int64_t at, source_at; /* from the start of the part */
    int64_t time;          /* at which the feed found it written */
    int64_t written; /* the first time that this text states, or else `time`; 0: not yet read */
};

struct log_text {
    const char *bytes;
    size_t size;
    int64_t source_size;
    struct log_mark *marks; /* in order, and the first at 0 */
    size_t mark_count;
};

/* Bytes as they were written. It borrows them. */
struct log_text log_text_of(const char *bytes, size_t size, int64_t time, struct arena *arena);

/* The mark that holds at a place in the text. */
const struct log_mark *log_text_mark(const struct log_text *text, size_t at);

/* From a place in the text to that in the source, and back. Both stay inside the part. */
int64_t log_text_source_at(const struct log_text *text, size_t at);
size_t log_text_seek(const struct log_text *text, int64_t source_at);

/* The start of the line that holds the place. The end of whole lines is such a start. */
size_t log_text_line_start(const struct log_text *text, size_t at);

/* The start of the line with that number, from 0; the end, if there are fewer. */
size_t log_text_skip_lines(const struct log_text *text, int64_t count);

/* It borrows the bytes. */
struct log_text log_text_slice(const struct log_text *text, size_t from, size_t to,
                               struct arena *arena);
struct log_text log_text_join(const struct log_text *parts, size_t count, struct arena *arena);

/* The stored form of the marks. Unpacking sets them, and fails unless they fit the two sizes. */
struct value log_marks_pack(const struct log_text *text, struct arena *arena);
bool log_marks_unpack(struct log_text *text, struct value packed, struct arena *arena);
