#include "store/base/buffer.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/base/arena.h"

void buffer_grow(struct buffer *buffer, size_t extra)
{
    const size_t doubled = MAX(2 * buffer->capacity, 256);
    buffer->capacity = MAX(buffer->size + extra, doubled);
    buffer->data = heap_resize(buffer->data, buffer->capacity);
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        const size_t size =
            (size_t)vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        room = size + 1;
    }
}

void buffer_put_int(struct buffer *buffer, int64_t number)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        buffer_put(buffer, '-');
    buffer_append(buffer, first, (size_t)(digits + sizeof digits - first));
}

static bool has_no_exponent(double number)
{
    return number >= 1e-4 && number < 1e15;
}

/* Gives what %.15g would, if that reads back. Doubles hold both integers exactly. */
static bool put_short_real(struct buffer *buffer, double number)
{
    uint64_t unit = 1;
    while (number * (double)unit < 1e14)
        unit *= 10;
    const uint64_t digits = (uint64_t)(number * (double)unit + 0.5);
    if ((double)digits / (double)unit != number)
        return false;
    buffer_put_int(buffer, (int64_t)(digits / unit));
    buffer_put(buffer, '.');
    for (uint64_t rest = digits % unit * 10; rest; rest = rest % unit * 10)
        buffer_put(buffer, (char)('0' + rest / unit));
    return true;
}

/* A page of runs has a thousand reals, and each try of printf's takes a microsecond. */
void buffer_put_real(struct buffer *buffer, double number)
{
    if (number > -1e15 && number < 1e15 && number == (double)(int64_t)number) {
        buffer_put_int(buffer, (int64_t)number);
        return;
    }
    if (has_no_exponent(number) && put_short_real(buffer, number))
        return;
    char text[32];
    int precision = has_no_exponent(number) ? 16 : 15;
    do
        snprintf(text, sizeof text, "%.*g", precision, number);
    while (++precision <= 17 && strtod(text, NULL) != number);
    buffer_puts(buffer, text);
}

void buffer_put_listed(struct buffer *buffer, const char *item)
{
    if (buffer->size)
        buffer_puts(buffer, ", ");
    buffer_puts(buffer, item);
}
