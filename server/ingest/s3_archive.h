/* Reads the sessions under an s3:// URL, one at a time. Each is fetched into a temporary folder,
 * which goes before the next is fetched. */
#pragma once

#include "server/config/options.h"

struct archive_visitor {
    /* The folder stands for the URL, and has that one session in it. */
    void (*visit)(void *context, const char *folder);
    void *context;
};

bool s3_archive_read(const char *url, const struct options *options, struct archive_visitor visitor,
                     struct error *err);
