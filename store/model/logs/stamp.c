#include "store/model/logs/stamp.h"

#include <time.h>

#include "store/base/encoding.h"
#include "store/base/timestamp.h"
#include "store/model/logs/json_line.h"

#define CLOCK_SKEW MINUTE

static const struct {
    const char *name;
    enum level level;
} levels[] = {
    {NULL, LEVEL_NONE},         {"DEBUG", LEVEL_DEBUG},    {"INFO", LEVEL_INFO},
    {"WARNING", LEVEL_WARNING}, {"ERROR", LEVEL_ERROR},    {"CRITICAL", LEVEL_CRITICAL},
    {"WARN", LEVEL_WARNING},    {"FATAL", LEVEL_CRITICAL},
};

const char *level_name(enum level level)
{
    return levels[level].name;
}

enum level level_named(const char *name, size_t size)
{
    for (size_t i = 1; i < COUNT(levels) && size; i++)
        if (levels[i].name[0] == name[0] && strlen(levels[i].name) == size &&
            memcmp(levels[i].name, name, size) == 0)
            return levels[i].level;
    return LEVEL_NONE;
}

static enum level level_of_letter(char letter)
{
    static const char letters[] = "DIWEF";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? (enum level)(LEVEL_DEBUG + (found - letters)) : LEVEL_NONE;
}

static char peek(const struct scanner *in)
{
    return (char)(in->next < in->end ? *in->next : '\0');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* In `shape`, 0 stands for any digit. */
static bool take(struct scanner *in, const char *shape)
{
    const char *at = in->next;
    for (; *shape; shape++, at++)
        if (at == in->end || (*shape == '0' ? !is_digit(*at) : *at != *shape))
            return false;
    in->next = at;
    return true;
}

static void skip_any(struct scanner *in, const char *bytes)
{
    while (peek(in) && strchr(bytes, peek(in)))
        in->next++;
}

static void skip_colours(struct scanner *in)
{
    while (take(in, "\033[")) {
        skip_any(in, "0123456789;");
        take(in, "m");
    }
}

static int64_t number_at(const char *digits, size_t count)
{
    int64_t number = 0;
    while (count--)
        number = number * 10 + (*digits++ - '0');
    return number;
}

/* Ray and torchrun say who printed a line: "(Actor pid=1) ", "[rank0]: ". */
static void skip_speaker(struct scanner *in)
{
    enum { LONGEST = 200 };
    skip_colours(in);
    if (peek(in) == '(') {
        const char *close = memchr(in->next, ')', (size_t)MIN(in->end - in->next, LONGEST));
        in->next = close ? close + 1 : in->next;
        skip_colours(in);
        take(in, " ");
    }
    if (take(in, "[rank0")) {
        skip_any(in, "0123456789");
        take(in, "]:");
        take(in, " ");
    }
    skip_colours(in);
}

/* timegm() would take longer than all the rest. 0 for what is no date of ours. */
static int64_t midnight_of(int64_t year, int64_t month, int64_t day)
{
    if (year < 1971 || year >= 2199 || month < 1 || month > 12 || day < 1 || day > 31)
        return 0;
    const int64_t years = year - (month <= 2), since_march = (month + 9) % 12;
    const int64_t leap_days = years / 4 - years / 100 + years / 400, before_1970 = 719469;
    return (years * 365 + leap_days + (153 * since_march + 2) / 5 + day - before_1970) * DAY;
}

static void take_time_of_day(struct scanner *in, int64_t midnight, struct line_stamp *stamp)
{
    const char *at = in->next;
    if (!midnight || !take(in, "00:00:00"))
        return;
    int64_t time = midnight + number_at(at, 2) * HOUR + number_at(at + 3, 2) * MINUTE +
                   number_at(at + 6, 2) * SECOND;
    if (take(in, ".") || take(in, ","))
        for (int64_t unit = SECOND; is_digit(peek(in)); in->next++)
            time += (*in->next - '0') * (unit /= 10);
    at = in->next;
    if (take(in, "+00:00") || take(in, "-00:00"))
        time +=
            (*at == '-' ? 1 : -1) * (number_at(at + 1, 2) * HOUR + number_at(at + 4, 2) * MINUTE);
    else
        stamp->is_local = !take(in, "Z");
    stamp->time = time;
}

/* "2026-12-27 11:20:11,249" */
static bool take_date(struct scanner *in, struct line_stamp *stamp)
{
    const char *at = in->next;
    if (!take(in, "0000-00-00 ") && !take(in, "0000-00-00T"))
        return false;
    take_time_of_day(in, midnight_of(number_at(at, 4), number_at(at + 5, 2), number_at(at + 8, 2)),
                     stamp);
    return true;
}

/* "W1227 11:24:05.943925", as glog and PyTorch have it. */
static bool take_glog(struct scanner *in, int64_t found, struct line_stamp *stamp)
{
    const enum level level = level_of_letter(peek(in));
    struct scanner rest = {in->next + (level != LEVEL_NONE), in->end}, ahead = rest;
    if (!level || !take(&ahead, "0000 00:00:00"))
        return false;
    struct tm then;
    gmtime_r(&(time_t){found / SECOND}, &then);
    const int64_t month = number_at(rest.next, 2), day = number_at(rest.next + 2, 2);
    take(&rest, "0000 ");
    take_time_of_day(
        &rest, midnight_of(1900 + then.tm_year - (month > then.tm_mon + 1), month, day), stamp);
    stamp->level = level;
    return true;
}

/* What Abseil and Python print as a process goes down. */
static bool take_crash(struct scanner *in, struct line_stamp *stamp)
{
    if (take(in, "*** SIG")) {
        skip_any(in, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (take(in, " received at time=0000000000"))
            time_from_units(number_at(in->next - 10, 10), SECOND, &stamp->time);
    } else if (!take(in, "Traceback (most recent call last):") &&
               !take(in, "Fatal Python error:")) {
        return false;
    }
    stamp->level = LEVEL_ERROR;
    return true;
}

static size_t take_capitals(struct scanner *in)
{
    const char *start = in->next;
    while (peek(in) >= 'A' && peek(in) <= 'Z')
        in->next++;
    return (size_t)(in->next - start);
}

/* A level is the first word, or one of the first two after a time, where a logger's name may be.
 * There, Ray's C++ gives it as a letter. */
static enum level take_level(struct scanner *in, bool follows_time)
{
    for (int words = follows_time ? 2 : 1; words--;) {
        if (follows_time)
            skip_any(in, " \t[]|:-");
        skip_colours(in);
        const char *word = in->next;
        const size_t size = take_capitals(in);
        if (size == 1 && words && take(in, " 0"))
            return level_of_letter(*word);
        const enum level level =
            strchr(" \t]|:\033", peek(in)) ? level_named(word, size) : LEVEL_NONE;
        if (level)
            return level;
        while (words && !strchr(" \t]|", peek(in)))
            in->next++;
    }
    return LEVEL_NONE;
}

struct line_stamp stamp_read(const char *line, size_t size, int64_t found)
{
    struct json_line json;
    if (json_line_read(line, size, &json)) {
        struct scanner name = {json.level, json.end};
        return (struct line_stamp){json_line_time(line, &json),
                                   .level = level_named(json.level, take_capitals(&name))};
    }
    struct line_stamp stamp = {0};
    if (!size || (*line >= 'a' && *line <= 'z') || *line == ' ')
        return stamp;
    struct scanner in = {line, line + size};
    skip_speaker(&in);
    take(&in, "[");
    if (!take_glog(&in, found, &stamp) && !take_crash(&in, &stamp))
        stamp.level = take_level(&in, take_date(&in, &stamp));
    if (stamp.time > found + CLOCK_SKEW)
        stamp.time = 0;
    return stamp;
}
