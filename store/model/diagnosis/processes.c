#include "store/model/diagnosis/processes.h"

#include <stdlib.h>

#include "store/base/map.h"
#include "store/base/text.h"
#include "store/model/diagnosis/error_text.h"
#include "store/model/kinds.h"

#define RUN_HEADING "Training failed due to "
#define LOG_HEADING ", last available logs"

/* One line of a record's text can be that of thousands of ranks. */
enum { MAX_LINE_SIZE = 8000 };

struct process_readers {
    int64_t rank;
    const struct suspect *suspect;
    struct ending_reader *stated, *logged;
};

struct sorter {
    const struct rulebook *book;
    struct arena *arena;
    struct process_readers own;
    struct map by_rank;            /* of speakers */
    struct map by_prefix;          /* of readers */
    struct ending_reader *snippet; /* of the ranks in the last heading */
    struct failed_processes result;
};

static struct process_readers *readers_of(struct sorter *sorter, int64_t rank)
{
    struct map_entry *entry = map_entry(&sorter->by_rank, sorter->arena, &rank, sizeof rank);
    if (!entry->value) {
        struct process_readers *readers = entry->value =
            ARENA_NEW(sorter->arena, struct process_readers, 1);
        readers->rank = rank;
    }
    return entry->value;
}

static struct ending_reader *reader_at(struct sorter *sorter, struct ending_reader **reader)
{
    if (!*reader)
        *reader = ending_reader_new(sorter->book, sorter->arena);
    return *reader;
}

static void begin_snippet(struct sorter *sorter, const char *ranks)
{
    sorter->snippet = ending_reader_new(sorter->book, sorter->arena);
    ending_expect_error(sorter->snippet);
    for (char *end; *ranks >= '0' && *ranks <= '9'; ranks = end + strspn(end, ", ")) {
        const int64_t rank = strtol(ranks, &end, 10);
        readers_of(sorter, rank)->stated = sorter->snippet;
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
    struct ending_reader *reader;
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
        reader = reader_at(sorter, &readers_of(sorter, prefix.rank)->logged);
    } else {
        reader = reader_at(sorter, line ? &sorter->own.logged : &sorter->own.stated);
    }
    ending_read(reader, text + prefix.size, line);
}

static void read_text(struct sorter *sorter, const char *raw)
{
    SCOPED(buffer) plain = {0};
    text_put_uncoloured(&plain, raw ? raw : "");
    char *rest = arena_string(sorter->arena, buffer_text(&plain));
    rest += strspn(rest, " \t\r\n");
    if (!strstr(rest, LOG_HEADING))
        ending_expect_error(reader_at(sorter, &sorter->own.stated));
    for (bool is_first = true; rest; is_first = false) {
        char *line = strsep(&rest, "\n"), *log = is_first ? strstr(line, LOG_HEADING) : NULL;
        const size_t size = strlen(line);
        if (size && line[size - 1] == '\r')
            line[size - 1] = '\0';
        if (size > MAX_LINE_SIZE && !ranks_in_heading(line))
            line[MAX_LINE_SIZE] = '\0';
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
    struct ending_reader *reader =
        output->rank >= 0 && output->count
            ? reader_at(sorter, &readers_of(sorter, output->rank)->logged)
            : NULL;
    sorter->snippet = NULL;
    for (size_t i = 0; i < output->count; i++) {
        const struct output_line *line = &output->lines[i];
        if (reader)
            ending_read(reader, line->text + line_prefix_of(line->text).size, line);
        else
            sort_line(sorter, line->text, line, heeds_headings);
    }
}

static struct failed_process process_of(const struct process_readers *readers)
{
    return (struct failed_process){readers->rank, readers->suspect, ending_finish(readers->stated),
                                   ending_finish(readers->logged), readers->stated};
}

static int compare_ranks(const void *a, const void *b)
{
    const int64_t first = ((const struct failed_process *)a)->rank,
                  second = ((const struct failed_process *)b)->rank;
    return (first > second) - (first < second);
}

static struct failed_processes finish(const struct sorter *sorter)
{
    struct failed_processes all = sorter->result;
    all.own = process_of(&sorter->own);
    all.ranks = ARENA_NEW(sorter->arena, struct failed_process, sorter->by_rank.count);
    for (const struct map_entry *entry = sorter->by_rank.first; entry; entry = entry->next)
        all.ranks[all.rank_count++] = process_of(entry->value);
    qsort(all.ranks, all.rank_count, sizeof *all.ranks, compare_ranks);
    for (const struct map_entry *entry = sorter->by_prefix.first; entry; entry = entry->next)
        ARENA_PUSH(sorter->arena, all.relayed, all.relayed_count) = ending_finish(entry->value);
    return all;
}

struct failed_processes processes_of_text(const struct rulebook *book, const char *text,
                                          struct arena *arena)
{
    struct sorter sorter = {book, arena, .own.rank = -1, .result.first_listed = -1};
    read_text(&sorter, text);
    return finish(&sorter);
}

struct failed_processes processes_of(const struct rulebook *book,
                                     const struct failure_evidence *evidence, struct arena *arena)
{
    const struct record *record = evidence->record;
    struct sorter sorter = {book, arena, .own.rank = -1, .result.first_listed = -1};
    for (size_t i = 0; i < evidence->suspect_count; i++) {
        const struct suspect *suspect = &evidence->suspects[i];
        if (suspect->worker)
            readers_of(&sorter, suspect->worker->values[WORKER_WORLD_RANK].integer)->suspect =
                suspect;
    }
    read_text(&sorter, record_text(record, record->kind->detail_field));
    /* A controller's log only repeats the record's text, but a job's has more of it. */
    for (size_t i = 0; i < evidence->output_count; i++)
        read_output(&sorter, &evidence->outputs[i], record->kind == &job_kind);
    return finish(&sorter);
}

const struct failed_process *process_of_rank(const struct failed_processes *all, int64_t rank)
{
    return bsearch(&(struct failed_process){rank}, all->ranks, all->rank_count, sizeof *all->ranks,
                   compare_ranks);
}

static struct value host_of(const struct failed_process *process)
{
    if (!process->suspect)
        return value_null();
    const struct value *values = process->suspect->worker->values;
    return value_or(values[WORKER_NODE_ID], values[WORKER_NODE_IP]);
}

bool processes_share_a_host(const struct failed_process *a, const struct failed_process *b)
{
    return value_is_set(host_of(a)) && value_equal(host_of(a), host_of(b));
}
