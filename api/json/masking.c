#include "api/json/masking.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "store/base/macros.h"
#include "store/model/secrets/url.h"

#define SPACES " \t\r\n"
#define QUOTES "'\"\\"

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *skip(const char *c, const char *end, const char *set)
{
    while (c < end && is_among(*c, set))
        c++;
    return c;
}

static const char *skip_to(const char *c, const char *end, const char *set)
{
    while (c < end && !is_among(*c, set))
        c++;
    return c;
}

static const char *find(const char *text, const char *end, const char *part)
{
    return memmem(text, (size_t)(end - text), part, strlen(part));
}

static bool has_at(const char *c, const char *end, const char *part)
{
    return (size_t)(end - c) >= strlen(part) && memcmp(c, part, strlen(part)) == 0;
}

/* Appends what is left of the text before a secret, and moves on to after it. */
static void put_masked(struct buffer *out, const char **text, const char *secret, const char *after)
{
    buffer_append(out, *text, (size_t)(secret - *text));
    buffer_puts(out, REDACTED);
    *text = after;
}

static void put_without_passwords(struct buffer *out, const char *text, size_t size)
{
    const char *end = text + size;
    for (const char *c = text, *mark; (mark = find(c, end, "://"));) {
        const struct stretch secret = url_secret((struct stretch){c, end}, mark);
        if (secret.start)
            put_masked(out, &text, secret.start, secret.end);
        c = secret.start ? secret.end : mark + 3;
    }
    buffer_append(out, text, (size_t)(end - text));
}

/* The same /t/ is a harmless folder in most URLs. */
static bool is_of_conda(const char *word, const char *token, const char *end)
{
    const char *scheme = find(word, token, "://");
    return scheme &&
           (find(scheme, skip_to(scheme + 3, token, "/"), "conda") || find(token, end, "::") ||
            find(token, end, ".conda") || find(token, end, ".tar.bz2"));
}

/* As in https://conda.anaconda.org/t/TOKEN/channel. */
static void put_without_tokens(struct buffer *out, const char *text, size_t size, bool is_channel)
{
    const char *end = text + size;
    for (const char *word = text, *after; word < end; word = skip(after, end, SPACES "\"'")) {
        after = skip_to(word, end, SPACES "\"'");
        const char *mark = find(word, after, "/t/");
        const char *token = has_at(word, after, "t/") ? word + 2 : mark ? mark + 3 : after;
        const char *rest = skip_to(token, after, "/\\");
        if (rest > token && (is_channel || is_of_conda(word, token, after)))
            put_masked(out, &text, token, rest);
    }
    buffer_append(out, text, (size_t)(end - text));
}

bool env_is_kept(const struct kept_env *kept, const char *name)
{
    for (size_t i = 0; i < kept->count; i++)
        if (fnmatch(kept->globs[i], name, 0) == 0)
            return true;
    return false;
}

enum option { OTHER_OPTION, ENV_OPTION, PROXY_OPTION };

/* Gives the end of the option's name in `*after`. */
static enum option read_option(const char *word, const char *end, const char **after)
{
    static const struct {
        const char *name;
        enum option option;
    } long_options[] = {{"--env", ENV_OPTION},
                        {"--env-merge", ENV_OPTION},
                        {"--proxy", PROXY_OPTION},
                        {"--prox", PROXY_OPTION}}; /* pip takes any clear abbreviation */
    for (size_t i = 0; i < COUNT(long_options); i++) {
        if (!has_at(word, end, long_options[i].name))
            continue;
        *after = word + strlen(long_options[i].name);
        if (*after == end || is_among(**after, "=" SPACES QUOTES))
            return long_options[i].option;
    }
    if (!has_at(word, end, "-"))
        return OTHER_OPTION;
    /* It may follow the switches that take no value, as in -ite. */
    const char *letter = skip(word + 1, end, "diPqt");
    if (!has_at(letter, end, "e"))
        return OTHER_OPTION;
    *after = letter + 1;
    return ENV_OPTION;
}

/* The option that this argument ends with, whose value is therefore the next argument. */
static enum option last_option(const char *argument)
{
    const char *end = argument + strlen(argument), *after;
    while (end > argument && is_among(end[-1], SPACES))
        end--;
    const char *word = end;
    while (word > argument && !is_among(word[-1], SPACES))
        word--;
    const enum option option = read_option(word, end, &after);
    return option && skip(after, end, "=") == end ? option : OTHER_OPTION;
}

/* A shell reads these options. A value with a space may have been meant as one all the same, so it
 * goes on up to the next option. */
static const char *end_of_value(const char *c, const char *end, char quote)
{
    for (; c < end; c++) {
        if (*c == '\\' && quote != '\'' && c + 1 < end)
            c++;
        else if (quote ? *c == quote : is_among(*c, "'\""))
            quote = quote ? '\0' : *c;
        else if (!quote && is_among(*c, SPACES) && has_at(c + 1, end, "-"))
            break;
    }
    return c;
}

struct option_scan {
    struct buffer *out;
    const char *unwritten, *end;
    struct masking masking;
};

/* These two take the text after an option's name, and give where to look for the next option. */

static const char *mask_variable(struct option_scan *scan, const char *c, bool is_whole_argument)
{
    const char *end = scan->end, *name = skip(c, end, "=" SPACES QUOTES), *equals = name;
    while (equals < end && (isalnum((unsigned char)*equals) || is_among(*equals, "_.-")))
        equals++;
    if (!scan->masking.kept || equals == name || *name == '-' || !has_at(equals, end, "="))
        return c;
    const char quote = name > c && is_among(name[-1], "'\"") ? name[-1] : '\0';
    SCOPED(buffer) copy = {0};
    buffer_append(&copy, name, (size_t)(equals - name));
    if (env_is_kept(scan->masking.kept, buffer_text(&copy)))
        return equals;
    const char *after = is_whole_argument ? end : end_of_value(equals + 1, end, quote);
    put_masked(scan->out, &scan->unwritten, equals + 1, after);
    if (quote)
        buffer_put(scan->out, quote);
    return after;
}

/* [scheme://]user:password@host */
static const char *mask_proxy(struct option_scan *scan, const char *c)
{
    enum { MAX_PROXY_SIZE = 2048 };
    const char *user = skip(c, scan->end, "=," SPACES QUOTES);
    const char *after = skip_to(user, user + MIN(scan->end - user, MAX_PROXY_SIZE), SPACES "\"");
    const char *colon = skip_to(user, after, ":");
    if (has_at(colon, after, "://"))
        colon = skip_to(colon + 1, after, ":");
    if (colon >= after)
        return c;
    const char *at = memrchr(colon, '@', (size_t)(after - colon));
    if (!at && after == scan->end && scan->masking.may_be_cut)
        at = after;
    if (!at)
        return c;
    put_masked(scan->out, &scan->unwritten, colon + 1, at);
    return at;
}

static void put_without_options(struct buffer *out, const char *text, size_t size,
                                struct masking masking)
{
    struct option_scan scan = {out, text, text + size, masking};
    const char *c = text, *end = scan.end;
    enum option option = masking.argument_before ? last_option(masking.argument_before) : 0;
    while (c < end) {
        const char *after = c;
        option = option ? option : read_option(c, end, &after);
        if (option)
            c = option == ENV_OPTION ? mask_variable(&scan, after, after == text)
                                     : mask_proxy(&scan, after);
        c = skip(skip_to(c, end, SPACES "'\""), end, SPACES "'\"");
        option = OTHER_OPTION;
    }
    buffer_append(out, scan.unwritten, (size_t)(end - scan.unwritten));
}

void mask_text(struct buffer *out, const char *text, size_t size, struct masking masking)
{
    SCOPED(buffer) first = {0};
    SCOPED(buffer) second = {0};
    put_without_options(&first, text, size, masking);
    const char *so_far = buffer_text(&first);
    put_without_passwords(&second, so_far, first.size);
    so_far = buffer_text(&second);
    put_without_tokens(out, so_far, second.size, masking.is_channel);
}

/* The first `name` that is given a value, or NULL. */
static const char *find_assigned(const char *text, const char *end, const char *name)
{
    for (const char *found; (found = find(text, end, name));) {
        text = skip(found + strlen(name), end, QUOTES " ");
        if (text < end && is_among(*text, ":="))
            return found;
    }
    return NULL;
}

bool text_lists_env_vars(const char *text, size_t size)
{
    static const char *const names[] = {"env_vars", "envVars"};
    const char *end = text + size;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *found = find_assigned(text, end, names[i]);
        if (found && skip_to(skip_to(found, end, ":=") + 1, end, ":={[(") < end)
            return true;
    }
    return false;
}

bool mask_and_cut(struct buffer *out, const char *text, size_t size, struct masking masking)
{
    static const struct {
        const char *name, *shown;
        bool is_common_word;
    } lists[] = {{"env_vars", "env_vars"},
                 {"envVars", "env_vars"},
                 {"variables", "variables", true},
                 {"run_options", "run_options", true}};
    const char *end = text + size, *shown = NULL;
    for (size_t i = 0; i < COUNT(lists); i++) {
        const char *found =
            (lists[i].is_common_word ? find_assigned : find)(text, end, lists[i].name);
        end = found ? found : end;
        shown = found ? lists[i].shown : shown;
    }
    masking.is_channel |= find_assigned(text, end, "channels") != NULL;
    masking.may_be_cut &= !shown;
    SCOPED(buffer) start = {0};
    buffer_append(&start, text, (size_t)(end - text));
    if (shown)
        buffer_printf(&start, "%s " REDACTED, shown);
    const char *kept = buffer_text(&start);
    mask_text(out, kept, start.size, masking);
    return shown;
}

/* Text that ends inside a URL may end inside its password, before the @ that would show it. Gives
 * the size without what follows that URL's scheme. A URL that stands alone was not cut from an
 * event. */
static size_t size_without_cut_url(const char *text, size_t size)
{
    size_t start = size;
    while (start && (text[start - 1] == '/' || !url_ends_authority(text[start - 1])))
        start--;
    const char *mark = memmem(text + start, size - start, "://", 3);
    return mark && start ? (size_t)(mark + 3 - text) : size;
}

bool secrets_put_unparsed(struct buffer *out, const char *text, size_t size)
{
    if (!size)
        return false;
    const size_t kept = size_without_cut_url(text, size);
    const bool was_cut =
        mask_and_cut(out, text, kept, (struct masking){.may_be_cut = kept == size});
    buffer_puts(out, kept < size && !was_cut ? REDACTED : "");
    return was_cut || find(text + kept, text + size, "env_vars") ||
           find(text + kept, text + size, "envVars");
}
