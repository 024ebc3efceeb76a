/* A bucket of any S3 service, with the credentials in AWS's usual variables. libcurl signs. */
#pragma once

#include "server/client/client.h"

/* It serves one thread at a time. */
struct s3 {
    struct client client;
    const char *bucket;
    const char *prefix; /* the URL's path as a folder: empty, or with a slash at its end */
    const char *session_token;
    struct arena arena;
};

bool s3_is_url(const char *text);

/* `url` is s3://BUCKET/PREFIX. `endpoint` may be NULL. It sends nothing yet. */
bool s3_open(struct s3 *s3, const char *url, const char *endpoint, struct error *err);
void s3_release(struct s3 *s3);

/* Keys are whole, and have the prefix. An object that is not there is ERROR_NOT_FOUND. */
bool s3_get(struct s3 *s3, const char *key, struct buffer *bytes, struct error *err);
bool s3_download(struct s3 *s3, const char *key, FILE *file, struct error *err);
bool s3_put(struct s3 *s3, const char *key, const char *bytes, size_t size, struct error *err);
bool s3_delete(struct s3 *s3, const char *key, struct error *err);

struct s3_object {
    const char *key;
    int64_t modified;
};

struct s3_page {
    struct s3_object *objects;
    size_t count;
    const char *next; /* for the following page; NULL after the last */
};

/* The objects under the prefix, in order. `after` is a page's `next`, or NULL. */
bool s3_list(struct s3 *s3, const char *after, struct s3_page *page, struct arena *arena,
             struct error *err);
