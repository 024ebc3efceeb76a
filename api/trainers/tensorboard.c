/* A record is its data's length in 8 bytes, a checksum of that, the data, and a checksum of it. */
#include "api/trainers/tensorboard.h"

#include <math.h>
#include <pthread.h>

#include "api/proto/message.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "tensorboard.pb-c.h"

enum { LENGTH_SIZE = 8, CHECKSUM_SIZE = 4, HEADER_SIZE = LENGTH_SIZE + CHECKSUM_SIZE };

/* So that offsets cannot overflow. */
#define MAX_LENGTH (UINT64_C(1) << 40)

enum number_format { FLOATING, BRAIN_FLOATING, SIGNED, UNSIGNED };

/* By TensorFlow's numbers for them. */
static const struct element_type {
    size_t size;
    enum number_format format;
} element_types[] = {
    [1] = {4, FLOATING},  [2] = {8, FLOATING},  [3] = {4, SIGNED},          [4] = {1, UNSIGNED},
    [5] = {2, SIGNED},    [6] = {1, SIGNED},    [9] = {8, SIGNED},          [10] = {1, UNSIGNED},
    [17] = {2, UNSIGNED}, [19] = {2, FLOATING}, [14] = {2, BRAIN_FLOATING}, [22] = {4, UNSIGNED},
    [23] = {8, UNSIGNED},
};

static uint32_t crc_table[256];

static void fill_crc_table(void)
{
    for (uint32_t byte = 0; byte < COUNT(crc_table); byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
        crc_table[byte] = crc;
    }
}

/* CRC-32C, which zlib lacks, rotated and shifted as LevelDB does. */
uint32_t tensorboard_checksum(const void *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_table);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ crc_table[(crc ^ ((const uint8_t *)bytes)[i]) & 0xFF];
    crc = ~crc;
    return (crc >> 15 | crc << 17) + 0xA282EAD8;
}

static uint64_t little_endian(const void *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | ((const uint8_t *)bytes)[size];
    return number;
}

static bool is_intact(const char *bytes, size_t size)
{
    return tensorboard_checksum(bytes, size) == little_endian(bytes + size, CHECKSUM_SIZE);
}

static double from_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 0x1F), fraction = (int)(bits & 0x3FF);
    const double magnitude = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                             : exponent       ? ldexp(0x400 + fraction, exponent - 25)
                                              : ldexp(fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static double from_float(uint64_t bits)
{
    const union {
        uint32_t bits;
        float value;
    } number = {(uint32_t)bits};
    return number.value;
}

static double from_bits(struct element_type type, uint64_t bits)
{
    const union {
        uint64_t bits;
        double value;
    } number = {bits};
    const uint64_t sign = UINT64_C(1) << (8 * type.size - 1);
    switch (type.format) {
    case FLOATING:
        return type.size == 2 ? from_half(bits) : type.size == 4 ? from_float(bits) : number.value;
    case BRAIN_FLOATING:
        return from_float(bits << 16);
    case SIGNED:
        return (double)(int64_t)((bits ^ sign) - sign);
    default:
        return (double)bits;
    }
}

/* TensorFlow lists a half's own bits, and PyTorch those of a float. */
static double from_listed_half(struct element_type type, uint32_t bits)
{
    return bits > UINT16_MAX ? from_float(bits) : from_bits(type, bits);
}

static bool read_tensor(const Runledger__BoardTensor *tensor, double *value)
{
    for (size_t i = 0; tensor->shape && i < tensor->shape->n_dimensions; i++)
        if (tensor->shape->dimensions[i]->size != 1)
            return false;
    if ((size_t)tensor->type >= COUNT(element_types) || !element_types[tensor->type].size)
        return false;
    const struct element_type type = element_types[tensor->type];
    if (tensor->content.len == type.size)
        *value = from_bits(type, little_endian(tensor->content.data, type.size));
    else if (tensor->n_floats == 1)
        *value = *tensor->floats;
    else if (tensor->n_doubles == 1)
        *value = *tensor->doubles;
    else if (tensor->n_halves == 1)
        *value = from_listed_half(type, (uint32_t)*tensor->halves);
    else if (tensor->n_ints == 1)
        *value = *tensor->ints;
    else if (tensor->n_longs == 1)
        *value = (double)*tensor->longs;
    else if (tensor->n_unsigned_ints == 1)
        *value = *tensor->unsigned_ints;
    else if (tensor->n_unsigned_longs == 1)
        *value = (double)*tensor->unsigned_longs;
    else if (tensor->n_bools == 1)
        *value = *tensor->bools;
    else
        return false;
    return true;
}

/* Other plugins, such as that of hyperparameters, write a number that stands for nothing. */
static bool read_value(const Runledger__BoardValue *given, double *value)
{
    const char *plugin =
        given->metadata && given->metadata->plugin ? given->metadata->plugin->name : "";
    if (given->content_case == RUNLEDGER__BOARD_VALUE__CONTENT_SIMPLE_VALUE) {
        *value = given->simple_value;
        return true;
    }
    return given->content_case == RUNLEDGER__BOARD_VALUE__CONTENT_TENSOR &&
           (!*plugin || text_lists("scalars tensor", plugin)) && read_tensor(given->tensor, value);
}

static int64_t time_of(double seconds)
{
    if (!(seconds > 0 && seconds < (double)TIME_MAX / (double)SECOND))
        return 0;
    const int64_t whole = (int64_t)seconds;
    return whole * SECOND + (int64_t)((seconds - (double)whole) * 1e6) * 1000;
}

static bool read_event(const char *data, size_t size, const struct tensorboard_listener *listener,
                       struct arena *arena)
{
    arena_reset(arena);
    const Runledger__BoardEvent *event =
        message_unpack(&runledger__board_event__descriptor, data, size, arena);
    for (size_t i = 0; event && event->summary && i < event->summary->n_values; i++) {
        const Runledger__BoardValue *given = event->summary->values[i];
        struct tensorboard_scalar scalar = {given->tag, event->step, time_of(event->wall_time)};
        if (read_value(given, &scalar.value))
            listener->take_scalar(listener->context, &scalar);
    }
    return event;
}

/* Gives how far to move on: 0 to wait for more, and one byte where no record starts. */
static size_t read_record(struct tensorboard_place *place, const char *bytes, size_t size,
                          const struct tensorboard_listener *listener, struct arena *arena)
{
    place->wanted = HEADER_SIZE;
    if (size < HEADER_SIZE)
        return 0;
    const uint64_t length = little_endian(bytes, LENGTH_SIZE);
    const size_t whole = HEADER_SIZE + length + CHECKSUM_SIZE;
    const bool has_header = length < MAX_LENGTH && is_intact(bytes, LENGTH_SIZE);
    const bool is_large = length > MAX_TENSORBOARD_RECORD;
    if (has_header && !is_large && size < whole) {
        place->wanted = whole;
        return 0;
    }
    const bool is_sound =
        has_header && (is_large || (is_intact(bytes + HEADER_SIZE, length) &&
                                    read_event(bytes + HEADER_SIZE, length, listener, arena)));
    if (!is_sound && !place->is_in_damage)
        listener->note_damage(listener->context, place->offset);
    place->is_in_damage = !is_sound;
    return has_header ? whole : 1;
}

void tensorboard_read(struct tensorboard_place *place, const char *bytes, size_t size,
                      const struct tensorboard_listener *listener)
{
    SCOPED(arena) arena = {0};
    for (size_t at = 0, step = 1; step && at <= size; at += step) {
        step = read_record(place, bytes + at, size - at, listener, &arena);
        place->offset += (int64_t)step;
    }
}

/* A hidden one is a copy that rsync is making. */
bool tensorboard_is_event_file(const char *name)
{
    return *name != '.' && strstr(name, "tfevents");
}
