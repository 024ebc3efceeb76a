#include "store/lines/matcher.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "store/base/timestamp.h"
#include "store/model/logs/line_filter.h"
#include "store/model/logs/regex_words.h"

/* PCRE2's limit counts neither the places at which it starts again nor the bytes that it passes. So
 * on a long line we run a slower form of the pattern, which lets us look at the clock. */
enum { MATCH_LIMIT = 2000000, SHORT_MATCH_LIMIT = 20000, SHORT_LINE = 512, STEPS_PER_LOOK = 256 };
enum { SHORTEST_WORD = 3, LARGEST_STACK = 8 << 20 };

#define TIME_PER_CHUNK (2 * SECOND)

struct matcher {
    pcre2_code *quick, *watched;
    pcre2_code *words; /* finds the longest word of each branch; may be NULL */
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    struct branches branches;
    int64_t deadline;
    unsigned steps;
    struct arena arena;
};

static bool compile(pcre2_code **code, const char *pattern, uint32_t options, struct error *err)
{
    int failure;
    PCRE2_SIZE at;
    *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &failure, &at, NULL);
    if (*code) {
        pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE); /* without it, matching is only slower */
        return true;
    }
    PCRE2_UCHAR why[256];
    pcre2_get_error_message(failure, why, sizeof why);
    return error_invalid(err, "%s, at byte %zu", (const char *)why, at);
}

static struct value longest_word(const char *words)
{
    struct value longest = value_bytes(words, 0);
    for (const char *at = words, *start = words; *at; at++) {
        if (!line_keeps(*at))
            start = at + 1;
        else if (at + 1 - start > longest.size)
            longest = value_bytes(start, (size_t)(at + 1 - start));
    }
    return longest;
}

static bool compile_words(struct matcher *matcher, struct error *err)
{
    SCOPED(buffer) pattern = {0};
    for (size_t i = 0; i < matcher->branches.count; i++) {
        const struct value word = longest_word(matcher->branches.items[i]);
        if (word.size < SHORTEST_WORD)
            return true;
        buffer_printf(&pattern, "%s\\Q%.*s\\E", i ? "|" : "", (int)word.size, word.text);
    }
    return !pattern.size || compile(&matcher->words, buffer_text(&pattern), PCRE2_CASELESS, err);
}

static int look_at_clock(pcre2_callout_block *block, void *context)
{
    struct matcher *matcher = context;
    const bool is_late =
        ++matcher->steps % STEPS_PER_LOOK == 0 && time_monotonic() > matcher->deadline;
    return is_late ? PCRE2_ERROR_CALLOUT : 0;
}

bool matcher_new(struct matcher **made, const char *pattern, bool is_regex, struct error *err)
{
    struct matcher *matcher = *made = heap_alloc(sizeof *matcher);
    const uint32_t options =
        PCRE2_UTF | (is_regex ? PCRE2_NEVER_BACKSLASH_C : PCRE2_LITERAL | PCRE2_CASELESS);
    if (!compile(&matcher->quick, pattern, options, err) ||
        (is_regex && !compile(&matcher->watched, pattern, options | PCRE2_AUTO_CALLOUT, err)))
        return false;
    matcher->match = heap_check(pcre2_match_data_create(1, NULL));
    matcher->context = heap_check(pcre2_match_context_create(NULL));
    matcher->stack = pcre2_jit_stack_create(KIB(32), LARGEST_STACK, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    pcre2_set_heap_limit(matcher->context, LARGEST_STACK >> 10);
    pcre2_set_callout(matcher->context, look_at_clock, matcher);

    struct arena *arena = &matcher->arena;
    if (is_regex)
        matcher->branches = regex_words(pattern, arena);
    else
        ARENA_PUSH(arena, matcher->branches.items, matcher->branches.count) =
            arena_string(arena, pattern);
    return compile_words(matcher, err);
}

void matcher_free(struct matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_code_free(matcher->quick);
    pcre2_code_free(matcher->watched);
    pcre2_code_free(matcher->words);
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    arena_release(&matcher->arena);
    free(matcher);
}

bool matcher_may_find(const struct matcher *matcher, struct value filter)
{
    for (size_t i = 0; i < matcher->branches.count; i++)
        if (line_filter_may_hold(filter, matcher->branches.items[i]))
            return true;
    return !matcher->branches.count;
}

bool matcher_find_suspects(struct matcher *matcher, const char *text, size_t size,
                           struct offsets *places, struct arena *arena)
{
    if (!matcher->words)
        return false;
    for (size_t at = 0; at < size;) {
        const int result =
            pcre2_match(matcher->words, (PCRE2_SPTR)text, size, at, 0, matcher->match, NULL);
        if (result == PCRE2_ERROR_NOMATCH)
            break;
        if (result < 0)
            return false;
        at = pcre2_get_ovector_pointer(matcher->match)[0];
        ARENA_PUSH(arena, places->items, places->count) = at;
        const char *newline = memchr(text + at, '\n', size - at);
        at = newline ? (size_t)(newline - text) : size;
    }
    lines_find_odd(text, size, places, arena);
    return true;
}

void matcher_start_clock(struct matcher *matcher)
{
    matcher->deadline = time_monotonic() + TIME_PER_CHUNK;
}

static int run(struct matcher *matcher, const pcre2_code *code, uint32_t limit, const char *text,
               size_t size)
{
    pcre2_set_match_limit(matcher->context, limit);
    return pcre2_match(code, (PCRE2_SPTR)text, size, 0, PCRE2_NO_UTF_CHECK, matcher->match,
                       matcher->context);
}

bool matcher_test(struct matcher *matcher, const char *text, size_t size, bool *matches,
                  struct error *err)
{
    int result = PCRE2_ERROR_MATCHLIMIT;
    if (size <= SHORT_LINE || !matcher->watched)
        result = run(matcher, matcher->quick, SHORT_MATCH_LIMIT, text, size);
    if (result == PCRE2_ERROR_MATCHLIMIT && matcher->watched)
        result = run(matcher, matcher->watched, MATCH_LIMIT, text, size);
    *matches = result >= 0;
    const bool is_late = matcher->watched && time_monotonic() > matcher->deadline;
    return (result >= PCRE2_ERROR_NOMATCH && !is_late) ||
           error_invalid(err,
                         "regex: it takes too much work to match; avoid nested repeats such as "
                         "(a+)+, and several .* in a row");
}
