#include "store/model/secrets/names.h"

#include <ctype.h>

enum { MAX_NAME_SIZE = 64, MAX_LISTED_SIZE = 16 };

/* What stands before "token" or "key". */
static const char telling[] =
    " api access secret private auth hf hub wandb license account session "
    "refresh bearer bot github gitlab slack security app client master "
    "encryption signing subscription openai sas ";
static const char harmless[] = " eos bos pad unk sep cls mask start end stop next last first per "
                               "special image padding sort primary foreign cache public partition "
                               "metric label text ";

bool is_listed(struct stretch text, const char *list)
{
    char word[MAX_LISTED_SIZE + 3] = " ";
    const size_t size = stretch_size(text);
    if (!size || size > MAX_LISTED_SIZE || memchr(text.start, '\0', size))
        return false;
    for (size_t i = 0; i < size; i++)
        word[i + 1] = (char)tolower((unsigned char)text.start[i]);
    word[size + 1] = ' ';
    return strstr(list, word);
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static bool is_in_capitals(struct stretch text)
{
    for (const char *c = text.start; c < text.end; c++)
        if (islower((unsigned char)*c))
            return false;
    return true;
}

/* The "api" of my_api_key, myApiKey and apikey. */
static struct stretch part_before(const char *start, const char *word)
{
    const char *end = word > start && !isalnum((unsigned char)word[-1]) ? word - 1 : word, *c = end;
    while (c > start && isalnum((unsigned char)c[-1])) {
        c--;
        if (isupper((unsigned char)*c) && c + 1 < end && islower((unsigned char)c[1]))
            break;
    }
    return (struct stretch){c, end};
}

static enum secrecy secrecy_of_token_or_key(const struct name *name, struct stretch word)
{
    const struct stretch part = part_before(name->text.start, word.start);
    const bool is_token = is_listed(word, " token ");
    if (is_listed(part, telling))
        return SECRET;
    if (is_listed(part, harmless))
        return NOT_SECRET;
    if (is_in_capitals(name->text) || (is_token && (name->is_flag || name->is_parameter)))
        return SECRET;
    return is_token ? SECRET_IF_GENERATED : SECRET_IF_LONG_AND_GENERATED;
}

static enum secrecy secrecy_of(const struct name *name, struct stretch word)
{
    const char *rest = word.end;
    while (rest < name->text.end && !isalpha((unsigned char)*rest))
        rest++;
    if (rest < name->text.end) /* SECRET_KEY_BASE, but not tokenizer or token_id */
        return *word.end == '_' && is_in_capitals(name->text) ? SECRET_IF_LONG_AND_GENERATED
                                                              : NOT_SECRET;
    if (is_listed(word, " token key "))
        return secrecy_of_token_or_key(name, word);
    if (is_listed(word, " sig signature "))
        return name->is_parameter ? SECRET : NOT_SECRET;
    if (is_listed(word, " pass pwd ")) /* DB_PASS, but not "forward pass" or the shell's PWD */
        return word.start > name->text.start && word.start[-1] == '_' && is_in_capitals(name->text)
                   ? SECRET
                   : NOT_SECRET;
    return is_listed(word, " auth credential credentials ") ? SECRET_IF_GENERATED : SECRET;
}

struct name name_around(const struct line_scan *scan, struct stretch word)
{
    const struct stretch line = scan->line;
    const char *start = word.start;
    while (start > line.start && word.start - start < MAX_NAME_SIZE && is_in_name(start[-1]) &&
           !(isalnum((unsigned char)start[-1]) && scan_starts_word(scan, start)))
        start--;
    const char *end = skip_word(word.end, word.end + MIN(line.end - word.end, MAX_NAME_SIZE), "_-");
    struct name name = {{start, end},
                        .is_flag = is_at(start, end, "--"),
                        .is_parameter = start > line.start && is_one_of(start[-1], "?&")};
    name.secrecy = secrecy_of(&name, word);
    return name;
}
