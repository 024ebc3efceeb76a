#include "store/model/secrets/url.h"

#include <string.h>

bool url_ends_authority(char c)
{
    return (unsigned char)c <= ' ' || c == '/' || c == '"' || c == '<' || c == '>';
}

/* A cloud key is often pasted with its slashes unescaped, and then ends the authority early. Gives
 * the @ after such a password, which starts where a port would. */
static const char *at_after_slashes(const char *user, const char *slash, const char *end)
{
    enum { MAX_PASSWORD_SIZE = 256 };
    const char *colon = memchr(user, ':', (size_t)(slash - user));
    if (!colon || *user == '[')
        return NULL;
    const char *c = colon + 1;
    while (c < slash && *c >= '0' && *c <= '9')
        c++;
    if (c == slash && c > colon + 1)
        return NULL;
    for (c = slash;
         c < end && c - colon <= MAX_PASSWORD_SIZE && (*c == '/' || !url_ends_authority(*c)); c++)
        if (*c == '@')
            return c;
    return NULL;
}

/* The last @ of the authority that starts or goes on at `user`, or NULL. */
static const char *find_at(const char *user, const char *end)
{
    const char *at = NULL, *c = user;
    for (; c < end && !url_ends_authority(*c); c++)
        at = *c == '@' ? c : at;
    if (at)
        return at;
    at = at_after_slashes(user, c, end);
    return at ? find_at(at, end) : NULL;
}

/* As in docker://image:tag@sha256:... */
static bool names_a_digest(const char *at, const char *end)
{
    static const char digest[] = "@sha256:";
    return (size_t)(end - at) >= strlen(digest) && memcmp(at, digest, strlen(digest)) == 0;
}

/* A user name with no password is, in practice, a token: except for ssh's "git@". */
struct stretch url_secret(struct stretch text, const char *mark)
{
    const char *user = mark + 3, *at = find_at(user, text.end);
    if (!at || names_a_digest(at, text.end))
        return (struct stretch){0};
    const char *colon = memchr(user, ':', (size_t)(at - user));
    if (colon)
        return (struct stretch){colon + 1, at};
    const bool is_web = (mark - text.start >= 4 && memcmp(mark - 4, "http", 4) == 0) ||
                        (mark - text.start >= 5 && memcmp(mark - 5, "https", 5) == 0);
    return is_web ? (struct stretch){user, at} : (struct stretch){0};
}
