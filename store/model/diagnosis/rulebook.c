#include "store/model/diagnosis/rulebook.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/base/embedded.h"
#include "store/base/hash.h"
#include "store/base/text.h"

/* Raise it when the same rules and evidence can give another answer. */
enum { REASONING_VERSION = 3 };

enum { BUCKETS = 1 << 13, MAX_MATCHED_SIZE = 2000, MAX_RANK_DIGITS = 9 };

extern const struct embedded_folder rule_files;

struct listed_rule {
    const struct error_rule *rule;
    const struct listed_rule *next;
    uint16_t *words; /* their buckets */
    size_t word_count;
};

struct word_set {
    uint64_t bits[BUCKETS / 64];
};

/* A line is tried only against the rules all of whose words it has. Each is listed under its
 * longest. */
struct rulebook {
    struct arena arena;
    uint64_t hash;
    const struct listed_rule *by_word[BUCKETS], *wordless;
};

static inline bool is_in_a_word(char folded)
{
    return (folded >= 'a' && folded <= 'z') || (folded >= '0' && folded <= '9');
}

/* Moves past the word. */
static inline size_t bucket_of_word(const char **text)
{
    uint32_t hash = 0;
    for (; is_in_a_word(**text); ++*text)
        hash = hash * 31 + (uint8_t) * *text;
    return (hash ^ hash >> 13) % BUCKETS;
}

static void list_rule(struct rulebook *book, const struct error_rule *rule)
{
    const struct listed_rule **list = &book->wordless;
    struct listed_rule *listed = ARENA_NEW(&book->arena, struct listed_rule, 1);
    ptrdiff_t longest = 0;
    for (const char *at = rule->phrase; *at; at += *at != '\0') {
        const char *word = at;
        const size_t bucket = bucket_of_word(&at);
        const bool is_whole =
            *at != PHRASE_RANK && (word == rule->phrase || word[-1] != PHRASE_RANK);
        if (!is_whole || at == word)
            continue;
        ARENA_PUSH(&book->arena, listed->words, listed->word_count) = (uint16_t)bucket;
        if (at - word > longest) {
            longest = at - word;
            list = &book->by_word[bucket];
        }
    }
    listed->rule = rule;
    listed->next = *list;
    *list = listed;
}

static uint64_t hash_rule(uint64_t hash, const struct error_rule *rule)
{
    const int64_t numbers[] = {rule->role,  rule->places, rule->category, rule->blame,
                               rule->cause, rule->rank,   rule->is_fatal, rule->is_sites};
    hash = hash_text(hash_text(hash, rule->phrase), rule->advice ? rule->advice : "");
    return hash_bytes(hash, numbers, sizeof numbers);
}

static bool read_rules(struct rulebook *book, const char *site_rules, struct error *err)
{
    struct error_rules rules = {0};
    if (site_rules && !rule_file_read(&rules, site_rules, true, &book->arena, err))
        return false;
    for (size_t i = 0; i < rule_files.count; i++) {
        const struct embedded_file *file = &rule_files.files[i];
        if (!rule_file_read(&rules, file->data, false, &book->arena, err))
            return error_wrap(err, "%s: ", file->name);
    }
    book->hash = REASONING_VERSION;
    for (size_t i = 0; i < rules.count; i++) {
        list_rule(book, &rules.items[i]);
        book->hash = hash_rule(book->hash, &rules.items[i]);
    }
    return true;
}

bool rulebook_new(struct rulebook **book, const char *site_rules, struct error *err)
{
    *book = heap_alloc(sizeof **book);
    if (read_rules(*book, site_rules, err))
        return true;
    rulebook_free(*book);
    *book = NULL;
    return false;
}

void rulebook_free(struct rulebook *book)
{
    if (book)
        arena_release(&book->arena);
    free(book);
}

static struct rulebook built_in;

static void read_built_in(void)
{
    struct error err;
    if (!read_rules(&built_in, NULL, &err))
        abort(); /* the tests read the same files */
}

const struct rulebook *rulebook_built_in(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_built_in);
    return &built_in;
}

int64_t rulebook_version(const struct rulebook *book)
{
    return (int64_t)(book->hash >> 12) + 1; /* exact in a double too */
}

bool rule_outranks(const struct error_rule *rule, const struct error_rule *other)
{
    if (!rule || !other)
        return rule;
    if (rule->is_sites != other->is_sites)
        return rule->is_sites;
    if (rule->role != other->role)
        return rule->role > other->role;
    return rule->phrase_size != other->phrase_size ? rule->phrase_size > other->phrase_size
                                                   : rule < other;
}

/* Where the text goes on, if it starts with the phrase up to its next gap and a word ends there. */
static const char *skip_part(const char *text, const char *part, int64_t *rank)
{
    for (; *part && *part != PHRASE_GAP; part++) {
        if (*part == PHRASE_RANK) {
            const size_t digits = strspn(text, "0123456789");
            if (!digits || digits > MAX_RANK_DIGITS)
                return NULL;
            *rank = strtol(text, NULL, 10);
            text += digits;
        } else if (*text++ != *part) {
            return NULL;
        }
    }
    return is_in_a_word(text[-1]) && is_in_a_word(*text) ? NULL : text;
}

/* Each part is taken where it first fits, so nothing is ever tried again. */
static bool has_phrase(const char *line, const char *phrase, int64_t *rank)
{
    const char *at = line;
    for (; *(phrase += strspn(phrase, "*")); phrase = strchrnul(phrase, PHRASE_GAP)) {
        const char *end = NULL;
        for (; !end; at++) {
            at = *phrase == PHRASE_RANK ? strpbrk(at, "0123456789") : strchr(at, *phrase);
            if (!at)
                return false;
            if (at == line || !is_in_a_word(at[-1]) || !is_in_a_word(*at))
                end = skip_part(at, phrase, rank);
        }
        at = end;
    }
    return true;
}

static inline bool has_word(const struct word_set *words, size_t bucket)
{
    return words->bits[bucket / 64] >> bucket % 64 & 1;
}

static bool has_all_words(const struct word_set *words, const struct listed_rule *listed)
{
    for (size_t i = 0; i < listed->word_count; i++)
        if (!has_word(words, listed->words[i]))
            return false;
    return true;
}

static void try_rules(const struct listed_rule *listed, const char *line,
                      const struct word_set *words, enum place place, struct rule_match *match)
{
    for (; listed; listed = listed->next) {
        const struct error_rule *rule = listed->rule;
        int64_t rank = rule->rank;
        if (!(rule->places & place) || !has_all_words(words, listed) ||
            !has_phrase(line, rule->phrase, &rank))
            continue;
        const bool wins = rule_outranks(rule, match->rule);
        match->is_fatal |= rule->is_fatal;
        if (rank >= 0 && (wins || match->accused < 0))
            match->accused = rank;
        if (wins)
            match->rule = rule;
    }
}

struct rule_match rulebook_match(const struct rulebook *book, const char *line, enum place place)
{
    char folded[MAX_MATCHED_SIZE + 1];
    rule_fold(folded, line, MAX_MATCHED_SIZE);
    struct word_set words = {0};
    const struct listed_rule *lists[MAX_MATCHED_SIZE / 2 + 1];
    size_t list_count = 0;
    lists[list_count++] = book->wordless;
    for (const char *at = folded; *at;) {
        if (!is_in_a_word(*at)) {
            at++;
            continue;
        }
        const size_t bucket = bucket_of_word(&at);
        if (book->by_word[bucket] && !has_word(&words, bucket))
            lists[list_count++] = book->by_word[bucket];
        words.bits[bucket / 64] |= UINT64_C(1) << bucket % 64;
    }
    struct rule_match match = {.accused = -1};
    for (size_t i = 0; i < list_count; i++)
        try_rules(lists[i], folded, &words, place, &match);
    return match;
}
