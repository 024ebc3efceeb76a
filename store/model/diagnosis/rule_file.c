#include "store/model/diagnosis/rule_file.h"

#include "store/base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BLANKS " \t\r"
#define ADVICE "advice:"
#define RANK_MARK "{rank}"

enum {
    MAX_RULES_IN_A_FILE = 1000,
    MAX_PHRASE_SIZE = 200,
    MIN_PHRASE_SIZE = 3,
    MAX_ADVICE_SIZE = 300
};
enum { IN_ERRORS = IN_LOG | IN_EXCEPTION | IN_RAYS_EXCEPTION };

/* The words that may follow a category. */
static const struct option {
    const char *name;
    enum rule_role role;
    unsigned places;
    bool is_fatal;
} options[] = {
    {"strong", ROLE_STRONG},
    {"vague", ROLE_VAGUE},
    {"victim", ROLE_VICTIM},
    {"wrapper", ROLE_WRAPPER},
    {"fatal", .is_fatal = true},
    {"raised", .places = IN_EXCEPTION | IN_RAYS_EXCEPTION},
    {"ray", .places = IN_LOG | IN_RAYS_EXCEPTION},
    {"frame", .places = IN_FRAME},
};

struct rule_parser {
    struct error_rules *rules;
    struct arena *arena;
    struct error_rule heading; /* what its phrases have in common */
    size_t heading_line;       /* 0 before the first */
    size_t first_of_heading, first_of_file;
    bool is_sites;
};

size_t rule_fold(char *out, const char *text, size_t limit)
{
    size_t size = 0;
    for (size_t i = 0; i < limit && text[i]; i++) {
        const unsigned char byte = (unsigned char)text[i];
        if (byte > ' ')
            out[size++] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
        else if (size && out[size - 1] != ' ')
            out[size++] = ' ';
    }
    out[size] = '\0';
    return size;
}

static bool choose(const char *what, const char *word, const char *const *names, size_t count,
                   size_t *chosen, struct error *err)
{
    for (*chosen = 0; *chosen < count; ++*chosen)
        if (text_equal(names[*chosen], word))
            return true;
    SCOPED(buffer) known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_put_listed(&known, names[i]);
    return error_invalid(err, "'%.60s' is no %s: use one of %s", word, what, buffer_text(&known));
}

static bool read_category(struct error_rule *rule, const char *word, struct error *err)
{
    enum { HARMLESS = CATEGORY_COUNT, PROGRESS };
    const char *names[] = {[HARMLESS] = "harmless", [PROGRESS] = "progress"};
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        names[i] = categories[i].name;
    size_t chosen;
    if (!choose("category (a phrase must be indented)", word, SLICE(names), &chosen, err))
        return false;
    if (chosen >= HARMLESS) {
        *rule = (struct error_rule){.role = chosen == HARMLESS ? ROLE_HARMLESS : ROLE_PROGRESS,
                                    .places = IN_LOG | IN_NOTICE,
                                    .rank = -1};
        return true;
    }
    const struct category_traits *traits = &categories[chosen];
    *rule = (struct error_rule){.role = ROLE_DEFINITE,
                                IN_ERRORS,
                                (enum category)chosen,
                                traits->blame,
                                traits->cause,
                                traits->advice,
                                -1};
    return true;
}

static bool read_option(struct error_rule *rule, const char *word, struct error *err)
{
    const char *value = word + strcspn(word, "=") + (strchr(word, '=') != NULL);
    size_t chosen;
    if (text_starts_with(word, "blame=")) {
        if (!choose("blame", value, SLICE(blame_names), &chosen, err))
            return false;
        rule->blame = (enum blame)chosen;
        return true;
    }
    if (text_starts_with(word, "cause=")) {
        if (!choose("cause", value, SLICE(cause_names), &chosen, err))
            return false;
        rule->cause = (enum cause)chosen;
        return true;
    }
    if (text_starts_with(word, "rank="))
        return (text_to_int(value, &rule->rank) && rule->rank >= 0) ||
               error_invalid(err, "'%.60s' is no rank", value);
    for (const struct option *option = options; option < options + COUNT(options); option++) {
        if (text_equal(word, option->name)) {
            rule->role = option->role ? option->role : rule->role;
            rule->places = option->places ? option->places : rule->places;
            rule->is_fatal |= option->is_fatal;
            return true;
        }
    }
    return error_invalid(err,
                         "'%.60s' is no option: use blame=, cause=, rank=, strong, vague, victim, "
                         "wrapper, fatal, raised, ray or frame",
                         word);
}

static bool read_heading(struct rule_parser *parser, char *line, struct error *err)
{
    struct error_rule *rule = &parser->heading;
    char *rest;
    if (!read_category(rule, strtok_r(line, BLANKS, &rest), err))
        return false;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest)) && *word != '#';)
        if (!read_option(rule, word, err))
            return false;
    if (rule->cause == CAUSE_USER_ERROR && rule->blame != BLAME_USER)
        return error_invalid(err, "cause=user_error needs blame=user");
    rule->is_sites = parser->is_sites;
    if ((rule->places & IN_LOG) && (rule->role == ROLE_STRONG || rule->is_fatal || rule->is_sites))
        rule->places |= IN_NOTICE;
    parser->first_of_heading = parser->rules->count;
    return true;
}

static bool read_advice(struct rule_parser *parser, const char *text, struct error *err)
{
    text += strspn(text, BLANKS);
    if (!parser->heading_line)
        return error_invalid(err, "advice needs a category above it");
    if (!*text || strlen(text) > MAX_ADVICE_SIZE)
        return error_invalid(err, "advice must have 1 to %d bytes", MAX_ADVICE_SIZE);
    parser->heading.advice = text;
    for (size_t i = parser->first_of_heading; i < parser->rules->count; i++)
        parser->rules->items[i].advice = text;
    return true;
}

static bool read_phrase(struct rule_parser *parser, char *phrase, struct error *err)
{
    if (!parser->heading_line)
        return error_invalid(err, "a phrase needs a category above it, at the start of its line");
    if (parser->rules->count - parser->first_of_file == MAX_RULES_IN_A_FILE)
        return error_invalid(err, "a file can have at most %d phrases", MAX_RULES_IN_A_FILE);
    if (rule_fold(phrase, phrase, SIZE_MAX) > MAX_PHRASE_SIZE)
        return error_invalid(err, "a phrase can have at most %d bytes", MAX_PHRASE_SIZE);
    size_t size = 0, fixed_size = 0;
    for (const char *from = phrase; *from; from++) {
        const bool is_rank = text_starts_with(from, RANK_MARK);
        if (*from == ' ' && (from[1] == PHRASE_GAP || (size && phrase[size - 1] == PHRASE_GAP)))
            continue;
        fixed_size += !is_rank && *from != PHRASE_GAP && *from != ' ';
        phrase[size++] = (char)(is_rank ? PHRASE_RANK : *from);
        from += is_rank ? strlen(RANK_MARK) - 1 : 0;
    }
    phrase[size] = '\0';
    if (fixed_size < MIN_PHRASE_SIZE)
        return error_invalid(err, "a phrase needs at least %d characters besides * and " RANK_MARK,
                             MIN_PHRASE_SIZE);
    parser->heading.phrase = phrase;
    parser->heading.phrase_size = size;
    ARENA_PUSH(parser->arena, parser->rules->items, parser->rules->count) = parser->heading;
    return true;
}

static bool end_heading(const struct rule_parser *parser, struct error *err)
{
    return !parser->heading_line || parser->rules->count > parser->first_of_heading ||
           error_invalid(err, "line %zu: this category has no indented phrase under it",
                         parser->heading_line);
}

static bool read_line(struct rule_parser *parser, char *line, size_t number, struct error *err)
{
    size_t size = strlen(line);
    while (size && strchr(BLANKS, line[size - 1]))
        line[--size] = '\0';
    char *start = line + strspn(line, BLANKS);
    bool is_read;
    if (!*start || *start == '#')
        return true;
    if (!text_is_clean(line, size)) {
        is_read = error_invalid(err, "this is not UTF-8");
    } else if (text_starts_with(start, ADVICE)) {
        is_read = read_advice(parser, start + strlen(ADVICE), err);
    } else if (start > line) {
        is_read = read_phrase(parser, start, err);
    } else {
        const struct rule_parser before = *parser;
        is_read = read_heading(parser, line, err);
        if (is_read && !end_heading(&before, err))
            return false;
        parser->heading_line = number;
    }
    return is_read || error_wrap(err, "line %zu: ", number);
}

bool rule_file_read(struct error_rules *rules, const char *text, bool is_sites, struct arena *arena,
                    struct error *err)
{
    struct rule_parser parser = {rules, arena, .first_of_file = rules->count, .is_sites = is_sites};
    if (text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    char *rest = arena_string(arena, text);
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (size_t number = 1; rest; number++)
        if (!read_line(&parser, strsep(&rest, line_end), number, err))
            return false;
    return end_heading(&parser, err);
}
