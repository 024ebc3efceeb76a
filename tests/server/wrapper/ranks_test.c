#include "server/wrapper/ranks.h"

#include <inttypes.h>

#include "store/base/buffer.h"
#include "tests/support/testing.h"

/* All that was filed, with <RANK> wherever the rank changed. */
struct transcript {
    struct buffer text;
    int64_t rank;
};

static void note(void *context, int64_t rank, const char *text, size_t size)
{
    struct transcript *transcript = context;
    if (rank != transcript->rank)
        buffer_printf(&transcript->text, "<%" PRId64 ">", rank);
    transcript->rank = rank;
    buffer_append(&transcript->text, text, size);
}

static const char *filed(const char *output, size_t step, struct arena *arena)
{
    struct transcript transcript = {.rank = NO_RANK};
    SCOPED(rank_filer) filer = {note, &transcript};
    for (size_t at = 0, size = strlen(output); at < size; at += step)
        rank_filer_add(&filer, output + at, MIN(step, size - at));
    rank_filer_finish(&filer);
    const char *text = arena_string(arena, buffer_text(&transcript.text));
    buffer_release(&transcript.text);
    return text;
}

static void lines_go_under_their_rank_wherever_the_output_is_cut(void **state)
{
    static const char *const cases[][2] = {
        {"a\n[rank3]: b\n\nc\nd\n[rank12]:   e", "a\n<3>b\n<-1>\nc\nd\n<12>  e"},
        {"[default1]: a\n[default1]:[rank9]: b\n[default2]:[x]\n", "<1> a\n<9>b\n<2>[x]\n"},
        {"[rank0]:[W1 a.cpp]\n[rank1]:\n[default2]:[ra", "<0>[W1 a.cpp]\n<1>\n<2>[ra"},
        {"[rank]: a\n[rank1] b\n x[rank1]: c\n[rank", "[rank]: a\n[rank1] b\n x[rank1]: c\n[rank"},
        {"[rank12345678901]: a\n[rank-1]: b", "[rank12345678901]: a\n[rank-1]: b"},
        {"[default999999999]:[rank999999999]: a", "<999999999>a"},
    };
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t step = 1; step <= strlen(cases[i][0]); step++)
            assert_string_equal(filed(cases[i][0], step, &arena), cases[i][1]);
}

static void lines_of_too_many_ranks_keep_their_prefix(void **state)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) output = {0};
    for (int rank = 0; rank <= MAX_FILED_RANKS; rank++)
        buffer_printf(&output, "[rank%d]: a\n", rank);
    buffer_puts(&output, "[rank7]: b\n");
    assert_contains(filed(buffer_text(&output), 1000, &arena),
                    "<4095>a\n<-1>[rank4096]: a\n<7>b\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_go_under_their_rank_wherever_the_output_is_cut),
        cmocka_unit_test(lines_of_too_many_ranks_keep_their_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
