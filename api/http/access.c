#include "api/http/access.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <strings.h>

#include "store/base/encoding.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

enum { MAX_HOST_SIZE = 255 };

/* The time it takes depends on the size of the guess alone. */
static bool is_token(const char *token, const char *guess, size_t guess_size)
{
    if (!token)
        return false;
    const size_t size = strlen(token);
    volatile size_t difference = size ^ guess_size;
    for (size_t i = 0; i < guess_size; i++)
        difference |= (unsigned char)(guess[i] ^ token[i % size]);
    return !difference;
}

/* Each way of sending a token leaves the caller as it was, unless it has a good one. */
struct identifying {
    const struct access *access;
    struct caller *caller;
    struct arena *arena;
};

static bool try_token(const struct identifying *who, const char *guess, size_t size,
                      struct error *err)
{
    const struct access *access = who->access;
    const bool reads = is_token(access->read_token, guess, size);
    const bool writes = is_token(access->write_token, guess, size);
    if (reads || writes)
        *who->caller = writes ? (struct caller){ROLE_ADMIN, "the write token"}
                              : (struct caller){ROLE_READ, "the read token"};
    return who->caller->role || !keyring_is_in_use(access->keyring) ||
           keyring_identify(access->keyring, guess, size, time_now(), who->caller, who->arena, err);
}

/* NULL unless the header is of this scheme. */
static const char *credentials_in(const char *header, const char *scheme)
{
    const size_t size = strlen(scheme);
    return header && strncasecmp(header, scheme, size) == 0 && header[size] == ' '
               ? header + size + strspn(header + size, " ")
               : NULL;
}

static bool try_bearer(const struct identifying *who, const char *header, struct error *err)
{
    const char *token = credentials_in(header, "Bearer");
    return who->caller->role || !token || try_token(who, token, strcspn(token, " \t"), err);
}

/* The token is the password, and the user's name is ignored. */
static bool try_basic(const struct identifying *who, const char *header, struct error *err)
{
    const char *encoded = credentials_in(header, "Basic");
    SCOPED(buffer) pair = {0};
    if (!encoded || !base64_decode(&pair, encoded, strcspn(encoded, " \t")))
        return true;
    const char *colon = strchr(buffer_text(&pair), ':');
    return !colon || try_token(who, colon + 1, pair.size - (size_t)(colon + 1 - pair.data), err);
}

static bool is_listed(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], name) == 0)
            return true;
    return false;
}

static bool is_foreign(const char *origin, struct error *err)
{
    return error_set(err, ERROR_FORBIDDEN,
                     "a page from %.200s may not use this server; see --cors-origin", origin);
}

/* Behind a proxy, Host may not be what the browser sent. A page can forge neither other header. */
static bool is_own_origin(const struct request *request, const char *origin)
{
    const char *site = request_header(request, "Sec-Fetch-Site");
    if (site)
        return text_equal(site, "same-origin");
    const char *host = request_header(request, "X-Forwarded-Host");
    host = host ? host : request_header(request, "Host");
    const char *authority = strstr(origin, "://");
    return host && authority && strcasecmp(authority + 3, host) == 0;
}

/* "*" does not count here: it would let any page use a password that the browser remembers. */
static bool check_origin(const struct access *access, const struct request *request,
                         struct error *err)
{
    const char *origin = request_header(request, "Origin");
    return !origin || is_own_origin(request, origin) || is_listed(&access->origins, origin) ||
           is_foreign(origin, err);
}

static bool matches_any(const char *const *globs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(globs[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* A page whose owner points its name at our address is of the same origin as we are, so only names
 * that nobody can register pass by default. */
static bool check_host(const struct access *access, const struct request *request,
                       struct error *err)
{
    static const char *const private_names[] = {"*.localhost", "*.local", "*.internal", "*.svc"};
    const char *host = request_header(request, "Host");
    if (!host || *host == '[')
        return true;
    size_t size = strcspn(host, ": \t");
    if (size > MAX_HOST_SIZE)
        return error_set(err, ERROR_FORBIDDEN, "Host: no name is so long");
    char name[MAX_HOST_SIZE + 1] = "";
    size -= size && host[size - 1] == '.';
    memcpy(name, host, size);
    return !strchr(name, '.') || inet_pton(AF_INET, name, &(struct in_addr){0}) == 1 ||
           matches_any(SLICE(private_names), name) ||
           matches_any(access->hosts.items, access->hosts.count, name) ||
           error_set(err, ERROR_FORBIDDEN,
                     "this server has no tokens, and does not know itself as %s: give it that "
                     "name with --allow-host",
                     name);
}

static bool refuse(enum role role, enum right needed, struct error *err)
{
    static const char *const suitable[] = {
        [RIGHT_READ] = "read, write or admin",
        [RIGHT_INGEST] = "ingest, write or admin",
        [RIGHT_END_CLUSTERS] = "write or admin",
        [RIGHT_ADMIN] = "admin",
    };
    return error_set(err, ERROR_FORBIDDEN,
                     "this token %s: that needs the write token, or one with the role %s",
                     role == ROLE_READ     ? "only reads"
                     : role == ROLE_INGEST ? "only sends"
                                           : "is no admin's",
                     suitable[needed]);
}

bool access_check(const struct access *access, const struct request *request, enum right needed,
                  struct caller *caller, struct arena *arena, struct error *err)
{
    if (!access_has_tokens(access)) {
        *caller = (struct caller){ROLE_ADMIN, "someone with no token", .is_anonymous = true};
        return check_host(access, request, err) && check_origin(access, request, err);
    }
    const struct identifying who = {access, caller, arena};
    const char *header = request_header(request, "Authorization");
    const char *rays_header = request_header(request, "X-Ray-Authorization");
    *caller = (struct caller){0};
    if (!try_bearer(&who, header, err) || !try_bearer(&who, rays_header, err))
        return false;
    /* A browser sends a password by itself, whichever page is asking. */
    if (!caller->role &&
        (!try_basic(&who, header, err) || (caller->role && !check_origin(access, request, err))))
        return false;
    if (!caller->role)
        return error_set(err, ERROR_UNAUTHORIZED, "%s",
                         header || rays_header
                             ? "the token is not one of this server's"
                             : "this server needs a token: send `Authorization: Bearer TOKEN`");
    return role_has(caller->role, needed) || refuse(caller->role, needed, err);
}

bool access_shares_with(const struct access *access, const char *origin, struct error *err)
{
    return is_listed(&access->origins, origin) || is_listed(&access->origins, "*") ||
           is_foreign(origin, err);
}

static bool validate_origin(const struct access *access, const char *origin, struct error *err)
{
    if (text_equal(origin, "*"))
        return access_has_tokens(access) ||
               error_invalid(err, "--cors-origin '*' would let every web page read and write: set "
                                  "tokens, or name the origins");
    const char *authority = strstr(origin, "://");
    return (authority && authority > origin && authority[3] && !strpbrk(authority + 3, "/*?# ")) ||
           error_invalid(err,
                         "--cors-origin: expected SCHEME://HOST[:PORT] with no path, such as "
                         "https://grafana.example.com, not '%s'",
                         origin);
}

bool access_validate(const struct access *access, struct error *err)
{
    if (access->read_token && access->write_token &&
        text_equal(access->read_token, access->write_token))
        return error_invalid(err, "the read token is the write token, so readers could write");
    for (size_t i = 0; i < access->origins.count; i++)
        if (!validate_origin(access, access->origins.items[i], err))
            return false;
    for (size_t i = 0; i < access->hosts.count; i++)
        if (strpbrk(access->hosts.items[i], ":/"))
            return error_invalid(err,
                                 "--allow-host: expected a name with no scheme or port, such as "
                                 "ledger.example.com, not '%s'",
                                 access->hosts.items[i]);
    return true;
}
