/* The scalars in one of TensorBoard's event files, read a part at a time. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A larger record holds an image or a graph, and is passed over unread. */
enum { MAX_TENSORBOARD_RECORD = 4 << 20 };

struct tensorboard_scalar {
    const char *tag;
    int64_t step;
    int64_t time; /* 0 if it has none */
    double value;
};

struct tensorboard_listener {
    void (*take_scalar)(void *context, const struct tensorboard_scalar *scalar);
    void (*note_damage)(void *context, int64_t offset);
    void *context;
};

/* All zeroes is the start of a file. */
struct tensorboard_place {
    int64_t offset; /* it is past the file's end while a large record is being written */
    size_t wanted;  /* with fewer bytes from there, it cannot go on */
    bool is_in_damage;
};

/* `bytes` are the file's from the offset. Moves that past each whole record, and past damage. */
void tensorboard_read(struct tensorboard_place *place, const char *bytes, size_t size,
                      const struct tensorboard_listener *listener);

bool tensorboard_is_event_file(const char *name);

/* What follows a record's length, and its data. */
uint32_t tensorboard_checksum(const void *bytes, size_t size);
