#include "store/model/diagnosis/witnesses.h"

#include <stdlib.h>

#include "store/base/map.h"
#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/kinds.h"

#define RUN_HEADING "Training failed due to "
#define LOG_HEADING ", last available logs"

struct speaker {
    int64_t rank;
    const struct suspect *suspect;
    struct account_reader *stated, *logged;
};

struct sorter {
    const struct rulebook *book;
    struct arena *arena;
    struct speaker own;
    struct map by_rank;             /* of speakers */
    struct map by_prefix;           /* of readers */
    struct account_reader *snippet; /* of the ranks in the last heading */
    struct witnesses result;
};

static struct speaker *speaker_of(struct sorter *sorter, int64_t rank)
{
    struct map_entry *entry = map_entry(&sorter->by_rank, sorter->arena, &rank, sizeof rank);
    if (!entry->value) {
        struct speaker *speaker = entry->value = ARENA_NEW(sorter->arena, struct speaker, 1);
        speaker->rank = rank;
    }
    return entry->value;
}

static struct account_reader *reader_at(struct sorter *sorter, struct account_reader **reader)
{
    if (!*reader)
        *reader = account_reader_new(sorter->book, sorter->arena);
    return *reader;
}

static void begin_snippet(struct sorter *sorter, const char *ranks)
{
    sorter->snippet = account_reader_new(sorter->book, sorter->arena);
    account_expect_error(sorter->snippet);
    for (char *end; *ranks >= '0' && *ranks <= '9'; ranks = end + strspn(end, ", ")) {
        const int64_t rank = strtol(ranks, &end, 10);
        speaker_of(sorter, rank)->stated = sorter->snippet;
        if (sorter->result.first_listed < 0)
            sorter->result.first_listed = rank;
    }
}

/* Of a text or a log that several processes can have written to. */
static void sort_line(struct sorter *sorter, const char *text, const struct output_line *line,
                      bool heeds_headings)
{
    const struct line_prefix prefix = line_prefix_of(text);
    const char *ranks = heeds_headings ? ranks_in_heading(text) : NULL;
    struct account_reader *reader;
    if (ranks) {
        begin_snippet(sorter, ranks);
        if (*text == '[')
            return;
    } else if (line && !prefix.size && sorter->snippet && line_level_of(text)) {
        sorter->snippet = NULL;
    }
    if (prefix.size && prefix.rank < 0) {
        struct map_entry *entry = map_entry(&sorter->by_prefix, sorter->arena, text, prefix.size);
        reader = entry->value;
        entry->value = reader_at(sorter, &reader);
    } else if (sorter->snippet) {
        reader = sorter->snippet;
    } else if (prefix.size) {
        reader = reader_at(sorter, &speaker_of(sorter, prefix.rank)->logged);
    } else {
        reader = reader_at(sorter, line ? &sorter->own.logged : &sorter->own.stated);
    }
    account_read(reader, text + prefix.size, line);
}

static void read_text(struct sorter *sorter, const char *raw)
{
    SCOPED(buffer) plain = {0};
    text_put_uncoloured(&plain, raw ? raw : "");
    char *rest = arena_string(sorter->arena, buffer_text(&plain));
    rest += strspn(rest, " \t\r\n");
    if (!strstr(rest, LOG_HEADING))
        account_expect_error(reader_at(sorter, &sorter->own.stated));
    for (bool is_first = true; rest; is_first = false) {
        char *line = strsep(&rest, "\n"), *log = is_first ? strstr(line, LOG_HEADING) : NULL;
        const size_t size = strlen(line);
        if (size && line[size - 1] == '\r')
            line[size - 1] = '\0';
        if (log) {
            *log = '\0';
            sorter->result.exit_line = line;
        } else if (is_first && rest && *rest && text_starts_with(line, RUN_HEADING)) {
            sorter->result.is_controllers = text_starts_with(line, RUN_HEADING "controller error");
        } else {
            sort_line(sorter, line, NULL, true);
        }
    }
}

static void read_output(struct sorter *sorter, const struct output *output, bool heeds_headings)
{
    struct account_reader *reader =
        output->rank >= 0 && output->count
            ? reader_at(sorter, &speaker_of(sorter, output->rank)->logged)
            : NULL;
    sorter->snippet = NULL;
    for (const struct output_line *line = output->lines; line < output->lines + output->count;
         line++) {
        if (reader)
            account_read(reader, line->text + line_prefix_of(line->text).size, line);
        else
            sort_line(sorter, line->text, line, heeds_headings);
    }
}

static struct witness witness_of(const struct speaker *speaker)
{
    return (struct witness){speaker->rank, speaker->suspect, account_finish(speaker->stated),
                            account_finish(speaker->logged), speaker->stated};
}

static int compare_ranks(const void *a, const void *b)
{
    const int64_t first = ((const struct witness *)a)->rank,
                  second = ((const struct witness *)b)->rank;
    return (first > second) - (first < second);
}

static struct witnesses finish(const struct sorter *sorter)
{
    struct witnesses all = sorter->result;
    all.own = witness_of(&sorter->own);
    all.ranks = ARENA_NEW(sorter->arena, struct witness, sorter->by_rank.count);
    for (const struct map_entry *entry = sorter->by_rank.first; entry; entry = entry->next)
        all.ranks[all.rank_count++] = witness_of(entry->value);
    qsort(all.ranks, all.rank_count, sizeof *all.ranks, compare_ranks);
    for (const struct map_entry *entry = sorter->by_prefix.first; entry; entry = entry->next)
        ARENA_PUSH(sorter->arena, all.relayed, all.relayed_count) = account_finish(entry->value);
    return all;
}

struct witnesses witnesses_of_text(const struct rulebook *book, const char *text,
                                   struct arena *arena)
{
    struct sorter sorter = {book, arena, .own.rank = -1, .result.first_listed = -1};
    read_text(&sorter, text);
    return finish(&sorter);
}

struct witnesses witnesses_of(const struct rulebook *book, const struct failure_evidence *evidence,
                              struct arena *arena)
{
    const struct record *record = evidence->record;
    struct sorter sorter = {book, arena, .own.rank = -1, .result.first_listed = -1};
    for (size_t i = 0; i < evidence->suspect_count; i++) {
        const struct suspect *suspect = &evidence->suspects[i];
        if (suspect->worker)
            speaker_of(&sorter, suspect->worker->values[WORKER_WORLD_RANK].integer)->suspect =
                suspect;
    }
    read_text(&sorter, record_text(record, record->kind->detail_field));
    /* A controller's log only repeats the record's text, but a job's has more of it. */
    for (size_t i = 0; i < evidence->output_count; i++)
        read_output(&sorter, &evidence->outputs[i], record->kind == &job_kind);
    return finish(&sorter);
}

const struct witness *witness_of_rank(const struct witnesses *all, int64_t rank)
{
    return bsearch(&(struct witness){rank}, all->ranks, all->rank_count, sizeof *all->ranks,
                   compare_ranks);
}

static struct value host_of(const struct witness *witness)
{
    if (!witness->suspect)
        return value_null();
    const struct value *values = witness->suspect->worker->values;
    return value_or(values[WORKER_NODE_ID], values[WORKER_NODE_IP]);
}

bool witnesses_share_a_host(const struct witness *a, const struct witness *b)
{
    return value_is_set(host_of(a)) && value_equal(host_of(a), host_of(b));
}
