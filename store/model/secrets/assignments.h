/* Secrets that are known by what they are assigned to, in a shell, Python, JSON, YAML or a flag.
 * Each function takes a word that was found, and gives where to look on from. */
#pragma once

#include "store/model/secrets/scan.h"

/* `word` is "token", "key" or the like, and may be part of a longer name. */
const char *mask_assignment(struct line_scan *scan, struct stretch word);

/* The credentials of an Authorization header, after their scheme. */
const char *mask_authorization(struct line_scan *scan, struct stretch word);

/* Every value of the dictionary that `env_vars` is given. */
const char *mask_env_vars(struct line_scan *scan, struct stretch word);
