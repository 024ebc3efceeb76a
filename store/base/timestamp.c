#include "store/base/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "store/base/text.h"

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t time_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t time_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

bool time_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline)
{
    const struct timespec until = {deadline / SECOND, deadline % SECOND};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

static void put_digits(struct buffer *out, int64_t number, size_t width, char then)
{
    char *digits = buffer_reserve(out, width + 1);
    for (size_t i = width; i-- > 0; number /= 10)
        digits[i] = (char)('0' + number % 10);
    digits[width] = then;
    out->size += width + 1;
}

void time_put(struct buffer *out, int64_t time)
{
    const time_t seconds = time / SECOND;
    struct tm utc;
    gmtime_r(&seconds, &utc);
    put_digits(out, utc.tm_year + 1900, 4, '-');
    put_digits(out, utc.tm_mon + 1, 2, '-');
    put_digits(out, utc.tm_mday, 2, 'T');
    put_digits(out, utc.tm_hour, 2, ':');
    put_digits(out, utc.tm_min, 2, ':');
    put_digits(out, utc.tm_sec, 2, '.');
    put_digits(out, time % SECOND, 9, 'Z');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_number(const char **text, int width, int largest, int *number)
{
    for (*number = 0; width > 0; width--, ++*text) {
        if (!is_digit(**text))
            return false;
        *number = *number * 10 + (**text - '0');
    }
    return *number <= largest;
}

static bool take_one_of(const char **text, const char *choices)
{
    if (!**text || !strchr(choices, **text))
        return false;
    ++*text;
    return true;
}

static bool take_date(const char **text, int64_t *seconds)
{
    int year, month, day;
    if (!take_number(text, 4, 9999, &year) || !take_one_of(text, "-") ||
        !take_number(text, 2, 12, &month) || !take_one_of(text, "-") ||
        !take_number(text, 2, 31, &day))
        return false;
    /* timegm() is slow, and the times of a batch mostly share their day. */
    static _Thread_local struct {
        int year, month, day;
        int64_t seconds;
    } last = {1970, 1, 1};
    if (year != last.year || month != last.month || day != last.day) {
        struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
        const int64_t start = timegm(&date);
        if (date.tm_mon != month - 1) /* timegm moves 30 February into March */
            return false;
        last = (__typeof__(last)){year, month, day, start};
    }
    *seconds = last.seconds;
    return true;
}

static bool take_hours_and_minutes(const char **text, int64_t *seconds)
{
    int hours, minutes;
    if (!take_number(text, 2, 23, &hours) || !take_one_of(text, ":") ||
        !take_number(text, 2, 59, &minutes))
        return false;
    *seconds = hours * INT64_C(3600) + minutes * INT64_C(60);
    return true;
}

static bool take_time_of_day(const char **text, int64_t *seconds, int64_t *fraction)
{
    int64_t clock, offset = 0;
    int second;
    if (!take_one_of(text, "Tt ") || !take_hours_and_minutes(text, &clock) ||
        !take_one_of(text, ":") || !take_number(text, 2, 60, &second))
        return false;
    if (take_one_of(text, ".,")) {
        if (!is_digit(**text))
            return false;
        for (int64_t unit = SECOND / 10; is_digit(**text); unit /= 10, ++*text)
            *fraction += unit * (**text - '0');
    }
    /* A plus that was not escaped in a URL arrives as a space. */
    const bool west = **text == '-';
    if (!take_one_of(text, "Zz") &&
        !(take_one_of(text, "+- ") && take_hours_and_minutes(text, &offset)))
        return false;
    *seconds += clock + second + (west ? offset : -offset);
    return true;
}

bool time_parse(const char *text, int64_t *time)
{
    int64_t seconds, fraction = 0;
    if (!take_date(&text, &seconds) || (*text && !take_time_of_day(&text, &seconds, &fraction)) ||
        *text || !time_from_units(seconds, SECOND, time))
        return false;
    *time += fraction;
    return true;
}

bool time_from_seconds(double seconds, int64_t *time)
{
    if (!(seconds >= 0 && seconds < seconds_between(0, TIME_MAX)))
        return false;
    const int64_t whole = (int64_t)seconds;
    *time = whole * SECOND + llround((seconds - (double)whole) * (double)SECOND);
    return true;
}

bool time_from_units(int64_t count, int64_t unit, int64_t *time)
{
    if (count < 0 || count >= TIME_MAX / unit)
        return false;
    *time = count * unit;
    return true;
}

/* Whether it is written as a duration, of whatever length. */
static bool scan_duration(const char *text, double *length)
{
    static const struct {
        const char *suffix;
        int64_t length;
    } units[] = {{"ms", MILLISECOND}, {"s", SECOND}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}};

    *length = 0;
    char *suffix;
    const double count = strtod(text, &suffix);
    if (!is_digit(text[0]) || suffix != text + strspn(text, "0123456789."))
        return false;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (text_equal(suffix, units[i].suffix)) {
            *length = count * (double)units[i].length;
            return true;
        }
    }
    return text_equal(text, "0");
}

bool duration_parse(const char *text, int64_t *duration)
{
    double length;
    const bool ok = scan_duration(text, &length) && length <= (double)DURATION_MAX;
    *duration = ok ? (int64_t)length : 0;
    return ok;
}

bool duration_check_length(const char *text, struct error *err)
{
    double length;
    return !scan_duration(text, &length) || length <= (double)DURATION_MAX ||
           error_invalid(err, "'%.100s' is longer than the limit of %dd", text,
                         (int)(DURATION_MAX / DAY));
}

double seconds_between(int64_t from, int64_t to)
{
    return (double)MAX(to - from, 0) / (double)SECOND;
}
