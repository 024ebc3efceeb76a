#include "store/model/logs/line.h"

#include "store/base/text.h"
#include "store/model/logs/json_line.h"

void shown_line_release(struct shown_line *shown)
{
    buffer_release(&shown->text);
    buffer_release(&shown->message);
    buffer_release(&shown->cells);
}

static bool is_marker(const char *line, size_t size)
{
    static const char *const markers[] = {":job_id:", ":actor_name:", ":task_name:"};
    for (size_t i = 0; size && *line == ':' && i < COUNT(markers); i++)
        if (size >= strlen(markers[i]) && memcmp(line, markers[i], strlen(markers[i])) == 0)
            return true;
    return false;
}

static bool is_printable_ascii(const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t word, seen = 0;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        seen |= word | (word - ones * ' ');
    }
    for (; at < size; at++)
        seen |= (uint8_t)(text[at] | (text[at] - ' '));
    return !(seen & ones * 0x80);
}

/* One row of a terminal. */
struct row {
    uint32_t *cells;
    size_t count, cursor;
};

static const char *skip_range(const char *at, const char *end, char least, char most)
{
    while (at < end && *at >= least && *at <= most)
        at++;
    return at;
}

/* `at` is past the ESC. Only erasing has an effect. Returns where the sequence ends. */
static const char *obey_escape(struct row *row, const char *at, const char *end)
{
    if (at < end && *at == ']') { /* a title or a link, which ends at BEL or at another escape */
        const char *stop = at;
        while (stop < end && *stop != '\a' && *stop != '\033')
            stop++;
        return stop == end ? at + 1 : stop + (*stop == '\a');
    }
    const bool is_control = at < end && *at == '[';
    const char *last = skip_range(at + is_control, end, ' ', is_control ? '?' : '/');
    if (last == end || *last < '0' || *last > '~')
        return last;
    if (is_control && *last == 'K')
        *row = last[-1] == '2' ? (struct row){row->cells}
                               : (struct row){row->cells, row->cursor, row->cursor};
    return last + 1;
}

static void put_as_terminal(struct shown_line *shown, const char *at, const char *end)
{
    struct row row = {(void *)buffer_reserve(&shown->cells, (size_t)(end - at) * sizeof(uint32_t))};
    while (at < end) {
        uint32_t character;
        const size_t length = utf8_decode(at, (size_t)(end - at), &character);
        at += MAX(length, 1);
        if (!length || !character)
            character = 0xFFFD;
        if (character == '\033') {
            at = obey_escape(&row, at, end);
        } else if (character == '\r' || character == '\b') {
            row.cursor = character == '\b' && row.cursor ? row.cursor - 1 : 0;
        } else {
            row.cells[row.cursor++] = character;
            row.count = MAX(row.count, row.cursor);
        }
    }
    for (size_t i = 0; i < row.count; i++)
        text_put_character(&shown->text, row.cells[i]);
}

bool line_show(struct shown_line *shown, const char *line, size_t size)
{
    struct json_line json;
    shown->text.size = shown->message.size = 0;
    if (is_marker(line, size))
        return false;
    if (json_line_read(line, size, &json)) {
        json_line_put_message(&shown->message, &json);
        line = buffer_text(&shown->message);
        size = shown->message.size;
    }
    for (const char *end = line + size, *stop;; line = stop + 1) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        stop = newline ? newline : end;
        if (is_printable_ascii(line, (size_t)(stop - line)))
            buffer_append(&shown->text, line, (size_t)(stop - line));
        else
            put_as_terminal(shown, line, stop);
        if (!newline)
            break;
        buffer_put(&shown->text, '\n');
    }
    buffer_text(&shown->text);
    return true;
}

void lines_find_odd(const char *text, size_t size, struct offsets *places, struct arena *arena)
{
    const char *end = text + size;
    for (const char *sign = "\033\r\b\\"; *sign; sign++) {
        for (const char *at = text; at && (at = memchr(at, *sign, (size_t)(end - at)));) {
            if (*sign == '\\' && at + 1 < end && at[1] && strchr("nt\"\\", at[1])) {
                at += 2;
                continue;
            }
            ARENA_PUSH(arena, places->items, places->count) = (size_t)(at - text);
            at = memchr(at, '\n', (size_t)(end - at));
        }
    }
}
