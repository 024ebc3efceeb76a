/* Secrets that are known by their own looks. Each function masks what follows a prefix or a word,
 * if it is a secret, and gives where to look on from: else, where it began. What shows the kind of
 * a secret is kept. */
#pragma once

#include "store/model/secrets/scan.h"

struct key_shape {
    const char *prefix;
    size_t min_size;         /* of the rest */
    const char *punctuation; /* that the rest may have, beside letters and digits */
    enum {
        KEY_ANY,
        KEY_GENERATED, /* words, too, are strung together after this prefix */
        KEY_DOTTED,    /* all JSON in base64 has this prefix */
    } test;
};

extern const struct key_shape key_shapes[];
extern const size_t key_shape_count;

const char *mask_key(struct line_scan *scan, const char *c, const struct key_shape *shape);
const char *mask_url(struct line_scan *scan, struct stretch word);         /* "://" */
const char *mask_bearer(struct line_scan *scan, struct stretch word);      /* "bearer " */
const char *mask_basic(struct line_scan *scan, struct stretch word);       /* "basic " */
const char *mask_private_key(struct line_scan *scan, struct stretch word); /* "private key" */

/* Masks the line's last word if it could be a full line of a PEM file. */
void mask_pem_line(struct line_scan *scan);
