#include "store/model/secrets/line.h"

#include <strings.h>

#include "store/model/secrets/assignments.h"
#include "store/model/secrets/shapes.h"

enum { CUE_SIZE = 3, HASH_BITS = 14, MAX_PASSES = 4 };

/* Words, in any case, that a secret may follow. */
static const struct {
    const char *word;
    const char *(*mask)(struct line_scan *scan, struct stretch word);
} rules[] = {
    {"://", mask_url},
    {"token", mask_assignment},
    {"key", mask_assignment},
    {"secret", mask_assignment},
    {"password", mask_assignment},
    {"passwd", mask_assignment},
    {"passphrase", mask_assignment},
    {"pass", mask_assignment},
    {"pwd", mask_assignment},
    {"credential", mask_assignment},
    {"credentials", mask_assignment},
    {"auth", mask_assignment},
    {"sig", mask_assignment},
    {"signature", mask_assignment},
    {"authorization", mask_authorization},
    {"bearer ", mask_bearer},
    {"basic ", mask_basic},
    {"private key", mask_private_key},
    {"env_vars", mask_env_vars},
    {"envVars", mask_env_vars},
};

/* A cue is the first three bytes of a rule's word or of a key's prefix. Nearly all of a log has
 * none, and costs one look-up for each byte. */
static uint8_t cues[1 << HASH_BITS];

/* The rules, and then the keys, are numbered from 1. Those with one cue are a chain. */
static uint8_t next_with_cue[UINT8_MAX + 1];

/* Of the first three of four bytes, whatever their case. */
static inline size_t hash_cue(const char *c)
{
    uint32_t bytes, kept;
    memcpy(&bytes, c, sizeof bytes);
    memcpy(&kept, "\xdf\xdf\xdf", sizeof kept);
    return (bytes & kept) * 0x9E3779B1U >> (32 - HASH_BITS);
}

__attribute__((constructor)) static void index_cues(void)
{
    for (size_t i = COUNT(rules) + key_shape_count; i-- > 0;) {
        const char *word = i < COUNT(rules) ? rules[i].word : key_shapes[i - COUNT(rules)].prefix;
        next_with_cue[i + 1] = cues[hash_cue(word)];
        cues[hash_cue(word)] = (uint8_t)(i + 1);
    }
}

/* The next cue that has something after it, or NULL. */
static const char *find_cue(const char *c, const char *end)
{
    for (; end - c >= CUE_SIZE + 4; c += 4)
        if (cues[hash_cue(c)] | cues[hash_cue(c + 1)] | cues[hash_cue(c + 2)] |
            cues[hash_cue(c + 3)])
            break;
    for (; end - c > CUE_SIZE; c++)
        if (cues[hash_cue(c)])
            return c;
    return NULL;
}

static const char *apply(struct line_scan *scan, const char *c, size_t index)
{
    if (index >= COUNT(rules))
        return mask_key(scan, c, &key_shapes[index - COUNT(rules)]);
    const size_t size = strlen(rules[index].word);
    return size <= (size_t)(scan->line.end - c) && strncasecmp(c, rules[index].word, size) == 0
               ? rules[index].mask(scan, (struct stretch){c, c + size})
               : c;
}

/* Gives where to look on from. */
static const char *follow_cue(struct line_scan *scan, const char *c)
{
    for (size_t number = cues[hash_cue(c)]; number; number = next_with_cue[number]) {
        const char *next = apply(scan, c, number - 1);
        if (next != c)
            return next;
    }
    return c + 1;
}

/* Says whether it changed anything. */
static bool mask_once(struct buffer *out, const char *line, size_t size, bool may_be_cut)
{
    struct line_scan scan = scan_start(out, line, size, may_be_cut);
    for (const char *c = line; (out || !scan.has_changed) && (c = find_cue(c, scan.line.end));)
        c = follow_cue(&scan, c);
    if (!scan.is_json)
        mask_pem_line(&scan);
    scan_finish(&scan);
    return scan.has_changed;
}

bool line_has_secret(const char *line, size_t size, bool may_be_cut)
{
    return size && mask_once(NULL, line, size, may_be_cut);
}

void line_put_masked(struct buffer *out, const char *line, size_t size, bool may_be_cut)
{
    const size_t start = out->size;
    if (!size || !mask_once(out, line, size, may_be_cut))
        return;
    /* Taking one secret out can show another, as when it had a space that ended a URL. */
    SCOPED(buffer) masked = {0};
    for (int pass = 1;
         pass < MAX_PASSES && line_has_secret(out->data + start, out->size - start, may_be_cut);
         pass++) {
        masked.size = 0;
        buffer_append(&masked, out->data + start, out->size - start);
        out->size = start;
        mask_once(out, masked.data, masked.size, may_be_cut);
    }
}
