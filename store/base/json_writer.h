/* Writes compact JSON straight into a buffer. Whatever it is given, the result is strict JSON. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"

struct jw {
    struct buffer *out;
    bool after_value;
};

void jw_begin_object(struct jw *jw);
void jw_end_object(struct jw *jw);
void jw_begin_array(struct jw *jw);
void jw_end_array(struct jw *jw);

/* Returns the writer, for the value: jw_int(jw_key(jw, "total"), total); */
struct jw *jw_key(struct jw *jw, const char *key);
struct jw *jw_sized_key(struct jw *jw, const char *key, size_t size);
struct jw *jw_plain_key(struct jw *jw, const char *key); /* one of ours, which needs no escape */

/* NULL is written as null, and bytes that are not UTF-8 as U+FFFD. */
void jw_string(struct jw *jw, const char *text);
void jw_text(struct jw *jw, const char *text, size_t size);

void jw_null(struct jw *jw);
void jw_bool(struct jw *jw, bool truth);
void jw_int(struct jw *jw, int64_t number);
void jw_time(struct jw *jw, int64_t time);

/* What JSON has no number for is written as protobuf does: "NaN", "Infinity", "-Infinity". */
void jw_time_or_null(struct jw *jw, int64_t time); /* null for 0 */
void jw_real(struct jw *jw, double number);

/* Starts a value that the caller appends to the buffer, and vouches for. */
struct buffer *jw_raw(struct jw *jw);

/* How many bytes at the start are printable ASCII other than a quote or a backslash. */
size_t json_count_plain(const char *text, size_t size);
