/* The first line is a pattern, and the rest a log. Each line shows as clean text, at a time that
 * never runs backwards, and neither the filter nor the quick search of the whole misses one that
 * matches. */
#include "tests/fuzz/fuzz.h"

#include "store/base/text.h"
#include "store/lines/matcher.h"
#include "store/model/logs/line_filter.h"
#include "store/model/logs/line_walk.h"

static bool has_place_in(struct offsets places, const struct line_walk *line)
{
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i] >= line->at && places.items[i] <= line->at + line->size)
            return true;
    return false;
}

/* PCRE2 takes the Kelvin sign and the long s for cases of k and s, and we do not. */
static bool matches(struct matcher *matcher, const char *text)
{
    bool is_match = false;
    struct error err;
    matcher_start_clock(matcher);
    return !strstr(text, "\u212A") && !strstr(text, "\u017F") &&
           matcher_test(matcher, text, strcspn(text, "\n"), &is_match, &err) && is_match;
}

static void check_lines(const struct log_text *text, struct matcher *matcher, struct arena *arena)
{
    const struct value filter = line_filter_make(text->bytes, text->size, 0, KIB(1), arena);
    struct offsets suspects = {0};
    const bool knows_suspects =
        matcher && matcher_find_suspects(matcher, text->bytes, text->size, &suspects, arena);
    SCOPED(shown_line) shown = {0};
    int64_t time = 1;
    for (struct line_walk walk = {text}; line_walk_next(&walk); time = walk.time) {
        assert_in_range(walk.time, time, TIME_MAX);
        if (!line_show(&shown, text->bytes + walk.at, walk.size))
            continue;
        assert_true(text_is_clean(shown.text.data, shown.text.size));
        assert_null(strpbrk(shown.text.data, "\033\r\b"));
        assert_true(line_filter_may_hold(filter, shown.text.data));
        if (matcher && matches(matcher, shown.text.data))
            assert_true(matcher_may_find(matcher, filter) &&
                        (!knows_suspects || has_place_in(suspects, &walk)));
    }
}

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *newline = memchr(data, '\n', size);
    const size_t first = newline ? (size_t)(newline - data) : 0;
    const struct log_text found = log_text_of(data + first, size - first, time_at(NOW), arena);
    const struct log_text text = log_text_date(&found, arena);
    for (int is_regex = 0; is_regex < 2; is_regex++) {
        struct matcher *matcher;
        struct error err;
        const bool compiles = matcher_new(&matcher, arena_copy(arena, data, first), is_regex, &err);
        check_lines(&text, compiles ? matcher : NULL, arena);
        matcher_free(matcher);
    }
}
