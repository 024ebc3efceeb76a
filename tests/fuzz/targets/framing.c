/* However a stream is split into reads, it gives the same plain bytes and the same frames. */
#include "tests/fuzz/fuzz.h"

#include "api/events/framer.h"
#include "store/base/hash.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MAX_PLAIN_SIZE = 1 << 20, MAX_PACKETS = 32, MAX_PACKET_SIZE = 2048 };

/* A stream that gives one byte at a time. */
struct drip {
    struct stream stream; /* first, so that the one is a pointer to the other */
    struct bytes rest;
};

static bool pull_byte(struct stream *stream)
{
    struct bytes *rest = &((struct drip *)stream)->rest;
    if (!rest->size)
        return false;
    buffer_put(&stream->window, *rest->data++);
    rest->size--;
    return true;
}

static void drip_release(struct drip *drip)
{
    buffer_release(&drip->stream.window);
}

static void assert_same_frames(struct framer one, struct framer other)
{
    struct frame a, b;
    assert_int_equal(one.format, other.format);
    for (int64_t line = 1; framer_next(&one, &a); line = a.line) {
        assert_true(framer_next(&other, &b));
        assert_true(a.line >= line);
        assert_int_equal(a.line, b.line);
        assert_ptr_equal(a.problem, b.problem);
        assert_int_equal(a.size, b.size);
        assert_memory_equal(a.bytes, b.bytes, a.size);
    }
    assert_false(framer_next(&other, &b));
}

static void frame_whole_and_dripped(struct bytes plain)
{
    struct stream whole = {plain.data, plain.size};
    SCOPED(drip) drip = {{.pull = pull_byte}, plain};
    assert_same_frames(framer_start(&whole), framer_start(&drip.stream));

    /* Guessing the format reads ahead, which would hide the splits of a short input. */
    for (enum event_format format = FORMAT_JSON; format <= FORMAT_PROTOBUF; format++) {
        whole = (struct stream){plain.data, plain.size};
        SCOPED(drip) again = {{.pull = pull_byte}, plain};
        assert_same_frames((struct framer){&whole, format, 1},
                           (struct framer){&again.stream, format, 1});
    }
}

/* A descriptor whose reads end at random places. */
static int open_in_packets(const char *data, size_t size)
{
    struct dice dice = {hash_bytes(0, data, size)};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    for (size_t count = 0, step; size; data += step, size -= step) {
        step = ++count < MAX_PACKETS ? 1 + dice_roll(&dice, count * count) : MAX_PACKET_SIZE;
        step = MIN(step, size);
        assert_int_equal(send(ends[1], data, step, MSG_DONTWAIT), step);
    }
    close(ends[1]);
    return ends[0];
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    SCOPED(input) memory = {0};
    input_open_memory(&memory, data, size);
    const struct stream *plain = memory.plain;
    if (stream_fill(memory.plain, MAX_PLAIN_SIZE))
        return;
    frame_whole_and_dripped((struct bytes){plain->next, plain->available});

    SCOPED(input) file = {0};
    const int descriptor = open_in_packets(data, size);
    input_open_file(&file, descriptor);
    stream_fill(file.plain, MAX_PLAIN_SIZE);
    close(descriptor);
    if (!gzdirect(file.file))
        return; /* only a file is unzipped */
    assert_string_equal(file.plain->error.message, plain->error.message);
    assert_int_equal(file.plain->available, plain->available);
    assert_memory_equal(file.plain->next, plain->next, plain->available);
}
