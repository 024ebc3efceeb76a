/* What a name says of the value that it is given. */
#pragma once

#include "store/model/secrets/scan.h"

enum secrecy {
    NOT_SECRET,
    SECRET_IF_LONG_AND_GENERATED, /* key=, which mostly names an item */
    SECRET_IF_GENERATED,          /* token=, which may be a model's */
    SECRET,
};

struct name {
    struct stretch text;
    enum secrecy secrecy;
    bool is_flag;      /* its value may be the next argument */
    bool is_parameter; /* of a URL's query */
};

/* The name around `word`, which is "token", "key" or the like, in any case. */
struct name name_around(const struct line_scan *scan, struct stretch word);

/* Whether the text is one of a list's words, in any case. Each has a space before and after it. */
bool is_listed(struct stretch text, const char *list);
