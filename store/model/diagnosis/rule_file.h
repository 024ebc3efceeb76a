/* Rules, which say what a message means, and the files that they are written in. Pure.
 *
 * The files in rules/, and the one given to --rules, have one format. A category starts a line, and
 * its phrases are indented under it, with an optional `advice: TEXT`. `#` starts a comment line.
 *
 *   gpu_hardware fatal
 *       healthd: rank {rank} failed its check
 *       advice: Page the hardware team.
 *
 * A phrase matches whole words anywhere in one line, in any case and with any spacing. `*` is any
 * text, and `{rank}` is the number of the rank that the message accuses. If several match, a site's
 * own wins, then the strongest, then the longest. A file can have 1,000 phrases of 200 bytes.
 *
 * In place of a category, `harmless` ignores a line outside a traceback, and `progress` marks a
 * step of training. These words may follow a category:
 *
 *   blame=B, cause=C  in place of the category's
 *   rank=N            this rank is at fault when the text is of no rank
 *   strong, victim, vague, wrapper
 *                     the strength, from highest to lowest; the default is between the first two.
 *                     A victim lost or waited for another rank, and a wrapper says only that
 *                     something else failed
 *   fatal             no process outlives this line
 *   raised            only in an exception, or a line logged as an error
 *   ray               not in an exception, unless it is one of Ray's
 *   frame             only in a traceback's `File` lines; it gives its category to a broken or
 *                     unknown call under that frame */
#pragma once

#include <stdint.h>

#include "store/base/arena.h"
#include "store/base/error.h"
#include "store/model/diagnosis/category.h"

/* Of several rules that fit one error, a later role wins. */
enum rule_role {
    ROLE_PROGRESS, /* training went on */
    ROLE_WRAPPER,  /* it says only that something else failed */
    ROLE_VAGUE,    /* it stands unless a line near it says more */
    ROLE_VICTIM,   /* talking to another rank failed */
    ROLE_DEFINITE,
    ROLE_HARMLESS,
    ROLE_STRONG,
};

/* Where a line stands. A rule has a set of these. */
enum place {
    IN_LOG = 1,
    IN_NOTICE = 2, /* a line logged as a warning, or as less */
    IN_EXCEPTION = 4,
    IN_RAYS_EXCEPTION = 8,
    IN_FRAME = 16,
};

/* In a phrase: any text, and the number of the rank at fault. */
#define PHRASE_GAP '*'
#define PHRASE_RANK '\1'

struct error_rule {
    const char *phrase; /* folded by rule_fold() */
    size_t phrase_size;
    enum rule_role role;
    unsigned places;
    enum category category;
    enum blame blame;
    enum cause cause;
    const char *advice;
    int64_t rank;  /* the one that is always at fault, or -1 */
    bool is_fatal; /* no process outlives it */
    bool is_sites;
};

struct error_rules {
    struct error_rule *items;
    size_t count;
};

/* Adds a file's rules. An error names the line. */
bool rule_file_read(struct error_rules *rules, const char *text, bool is_sites, struct arena *arena,
                    struct error *err);

/* Copies at most `limit` bytes in lower case, with one space for each run of blanks, and adds a
 * NUL. Returns the size. */
size_t rule_fold(char *out, const char *text, size_t limit);
