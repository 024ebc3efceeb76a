/* Telling a file of events from the logs and other files around it, by its contents. */
#pragma once

#include "api/events/stream.h"

enum sniffed {
    SNIFFED_OTHER,
    SNIFFED_EVENTS,
    SNIFFED_STRAY_EVENTS, /* a few, among lines of other text */
    SNIFFED_TOO_LARGE,    /* JSON that is too large to frame: ask sniff_anywhere() */
};

/* These use up the stream. The first reads only its start. */
enum sniffed sniff_start(struct stream *stream);
bool sniff_anywhere(struct stream *stream);

/* "tar", "zip" and so on, or NULL. It leaves the stream to be read. */
const char *sniff_packing(struct stream *stream);
