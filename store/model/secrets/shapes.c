#include "store/model/secrets/shapes.h"

#include <ctype.h>

#include "store/model/secrets/url.h"

#define BASE64 "+/="

/* Where a line is cut, less than this of a key is harmless, and more likely the start of a word. */
enum { MIN_CUT_KEY_SIZE = 8 };

const struct key_shape key_shapes[] = {
    {"AKIA", 16, ""}, /* AWS */
    {"ASIA", 16, ""},
    {"ghp_", 30, ""}, /* GitHub */
    {"gho_", 30, ""},
    {"ghu_", 30, ""},
    {"ghs_", 30, ""},
    {"ghr_", 30, ""},
    {"github_pat_", 30, "_"},
    {"glpat-", 20, "_-."},            /* GitLab */
    {"hf_", 30, ""},                  /* Hugging Face */
    {"sk-", 20, "_-", KEY_GENERATED}, /* OpenAI, Anthropic and others */
    {"sk_live_", 20, ""},             /* Stripe */
    {"gsk_", 30, ""},                 /* Groq */
    {"xai-", 30, ""},
    {"nvapi-", 30, "_-"}, /* NVIDIA */
    {"dapi", 32, ""},     /* Databricks */
    {"pypi-", 50, "_-"},
    {"npm_", 30, ""},
    {"xoxb-", 20, "-"}, /* Slack */
    {"xoxp-", 20, "-"},
    {"xoxa-", 20, "-"},
    {"xoxs-", 20, "-"},
    {"xapp-", 20, "-"},
    {"hooks.slack.com/services/", 20, "/"},
    {"AIza", 30, "_-"}, /* Google */
    {"ya29.", 20, "_-."},
    {"GOCSPX-", 20, "_-"},
    {"wandb_v1_", 30, "_-"}, /* Weights & Biases */
    {"wandb login ", 40, "_-"},
    {"conda.anaconda.org/t/", 8, "-"},
    {"eyJ", 30, "_-.", KEY_DOTTED}, /* a JWT */
};
const size_t key_shape_count = COUNT(key_shapes);

static bool has_shape(const struct line_scan *scan, const char *key, const struct key_shape *shape)
{
    enum { MAX_JWT_HEADER_SIZE = 256 };
    const char *end = scan->line.end, *enough = key + MIN((size_t)(end - key), shape->min_size);
    const size_t size = (size_t)(skip_word(key, enough, shape->punctuation) - key);
    const bool is_short = size < shape->min_size;
    if (is_short && !(scan->may_be_cut && key + size == end && size >= MIN_CUT_KEY_SIZE))
        return false;
    if (shape->test == KEY_DOTTED)
        return is_at(skip_word(key, key + MIN(end - key, MAX_JWT_HEADER_SIZE), "_-"), end, ".");
    return (!is_short && shape->test == KEY_ANY) ||
           looks_generated((struct stretch){key, end}, MIN_CUT_KEY_SIZE);
}

const char *mask_key(struct line_scan *scan, const char *c, const struct key_shape *shape)
{
    const char *end = scan->line.end;
    if (!is_at(c, end, shape->prefix) || !scan_starts_word(scan, c))
        return c;
    const char *key = c + strlen(shape->prefix), *rest = skip_redacted(key, end);
    if (rest == key && !has_shape(scan, key, shape))
        return c;
    return scan_mask(scan, (struct stretch){key, skip_word(rest, end, shape->punctuation)});
}

/* What follows a colon in an authority that the line ends in, unless it may be a port. */
static struct stretch cut_password(const char *user, const char *end)
{
    enum { MAX_PORT_SIZE = 5 };
    const char *colon = NULL;
    for (const char *c = user; c < end; c++) {
        if (url_ends_authority(*c) || *c == '@' || (!colon && *c == '['))
            return (struct stretch){0};
        colon = !colon && *c == ':' ? c : colon;
    }
    if (!colon)
        return (struct stretch){0};
    const char *password = colon + 1, *c = password;
    while (c < end && c - password < MAX_PORT_SIZE && isdigit((unsigned char)*c))
        c++;
    const bool is_port = c == end || (c > password && !isalnum((unsigned char)*c));
    return is_port ? (struct stretch){0} : (struct stretch){password, end};
}

const char *mask_url(struct line_scan *scan, struct stretch word)
{
    struct stretch secret = url_secret(scan->line, word.start);
    if (!secret.start && scan->may_be_cut)
        secret = cut_password(word.end, scan->line.end);
    return secret.start ? scan_mask(scan, secret) : word.start;
}

const char *mask_bearer(struct line_scan *scan, struct stretch word)
{
    enum { MIN_RUN = 6, LONGER_THAN_WORDS = 20 };
    static const char punctuation[] = "_-.~" BASE64;
    const char *end = scan->line.end, *token = skip_blanks(word.end, end);
    const char *rest = skip_redacted(token, end), *after = skip_word(rest, end, punctuation);
    const bool is_token = rest > token || after - token >= LONGER_THAN_WORDS ||
                          looks_generated((struct stretch){token, after}, MIN_RUN);
    return is_token ? scan_mask(scan, (struct stretch){token, after}) : word.start;
}

const char *mask_basic(struct line_scan *scan, struct stretch word)
{
    enum { MIN_SIZE = 12 };
    const char *end = scan->line.end, *start = word.end, *rest = skip_redacted(start, end);
    const struct stretch token = {start, skip_word(rest, end, BASE64)};
    const bool is_base64 = stretch_size(token) % 4 == 0 && looks_generated(token, MIN_SIZE);
    return rest > start || is_base64 ? scan_mask(scan, token) : word.start;
}

const char *mask_private_key(struct line_scan *scan, struct stretch word)
{
    enum { MAX_HEADING_SIZE = 24 };
    static const char ending[] = "PRIVATE KEY-----";
    const char *c = word.start;
    const size_t before = MIN((size_t)(c - scan->line.start), MAX_HEADING_SIZE);
    if (!is_at(c, scan->line.end, ending) || !memmem(c - before, before, "BEGIN ", 6))
        return c;
    const char *limit = scan_limit(scan, c), *key = c + strlen(ending);
    const char *after = memmem(key, (size_t)(limit - key), "-----END", 8);
    if (!after) {
        /* Keep what may become that line, and a line's own \r. */
        for (after = limit; after > key && is_one_of(after[-1], "-END\r");)
            after--;
        after = limit == scan->line.end && limit - after < 8 ? after : limit;
    }
    return scan_mask(scan, (struct stretch){key, after});
}

void mask_pem_line(struct line_scan *scan)
{
    enum { PEM_WIDTH = 64, OPENSSH_WIDTH = 70, MIN_OF_EACH_CASE = 12 };
    const char *end = scan->line.end;
    end -= end > scan->unwritten && end[-1] == '\r';
    const char *first = end - MIN(end - scan->unwritten, OPENSSH_WIDTH + 1), *word = end;
    size_t capitals = 0, small = 0;
    for (; word > first && (isalnum((unsigned char)word[-1]) || is_one_of(word[-1], BASE64));
         word--) {
        capitals += isupper((unsigned char)word[-1]) != 0;
        small += islower((unsigned char)word[-1]) != 0;
    }
    /* A line of OpenSSH's may have been masked when only PEM's width of it had come. */
    const char *mask = word - MIN((size_t)(word - scan->unwritten), strlen(REDACTED));
    if (end - word == OPENSSH_WIDTH - PEM_WIDTH && is_at(mask, word, REDACTED))
        scan_mask(scan, (struct stretch){mask, end});
    else if ((end - word == PEM_WIDTH || end - word == OPENSSH_WIDTH) &&
             (word == scan->line.start || is_one_of(word[-1], " \t")) &&
             MIN(capitals, small) >= MIN_OF_EACH_CASE)
        scan_mask(scan, (struct stretch){word, end});
}
