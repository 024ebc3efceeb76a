#include "api/webhooks/target.h"

#include <ctype.h>
#include <fnmatch.h>

#include "store/base/crypto.h"
#include "store/base/encoding.h"
#include "store/base/text.h"

#define SECRET_PREFIX "whsec_"
#define DIGITS "0123456789"

static const char *end_of_host(const char *host)
{
    if (*host == '[') {
        const char *bracket = host + 1 + strspn(host + 1, DIGITS "abcdefABCDEF:.");
        return *bracket == ']' ? bracket + 1 : host;
    }
    while (isalnum((unsigned char)*host) || *host == '.' || *host == '-' || *host == '_')
        host++;
    return host;
}

static bool is_printable(const char *text)
{
    while (isgraph((unsigned char)*text))
        text++;
    return !*text;
}

bool webhook_url_check(const char *url, const struct names *allowed, struct error *err)
{
    SCOPED(arena) arena = {0};
    const bool is_http = text_starts_with(url, "http://") || text_starts_with(url, "https://");
    const char *host = is_http ? strstr(url, "://") + strlen("://") : "";
    const char *port = end_of_host(host);
    const char *path = *port == ':' ? port + 1 + strspn(port + 1, DIGITS) : port;
    if (port == host || !strchr("/?", *path) || !is_printable(path))
        return error_invalid(err, "url: expected http(s)://HOST[:PORT]/PATH, in ASCII and with no "
                                  "user or password");
    const char *alone = arena_copy(&arena, host, (size_t)(port - host));
    const char *with_port = arena_copy(&arena, host, (size_t)(path - host));
    for (size_t i = 0; i < allowed->count; i++)
        if (text_equal(allowed->items[i], alone) ||
            fnmatch(allowed->items[i], alone, FNM_CASEFOLD) == 0 ||
            fnmatch(allowed->items[i], with_port, FNM_CASEFOLD) == 0)
            return true;
    return error_invalid(err, "url: %.300s is not among the hosts that --webhook-allow gives",
                         alone);
}

const char *webhook_secret_new(struct arena *arena)
{
    SCOPED(buffer) key = {0};
    SCOPED(buffer) secret = {0};
    random_put(&key, 32);
    buffer_puts(&secret, SECRET_PREFIX);
    base64_encode(&secret, key.data, key.size);
    return arena_copy(arena, secret.data, secret.size);
}

/* A secret without the prefix is the key itself. */
static bool read_key(const char *secret, struct buffer *key)
{
    if (!text_starts_with(secret, SECRET_PREFIX)) {
        buffer_puts(key, secret);
        return true;
    }
    secret += strlen(SECRET_PREFIX);
    return base64_decode(key, secret, strlen(secret)) && key->size;
}

bool webhook_secret_check(const char *secret, struct error *err)
{
    SCOPED(buffer) key = {0};
    return read_key(secret, &key) ||
           error_invalid(err, "secret: expected base64 after " SECRET_PREFIX);
}

const char *webhook_sign(const char *secret, const char *id, const char *timestamp,
                         const char *body, struct arena *arena)
{
    SCOPED(buffer) key = {0}, message = {0}, digest = {0}, signature = {0};
    read_key(secret, &key);
    buffer_printf(&message, "%s.%s.%s", id, timestamp, body);
    hmac_sha256_put(&digest, &key, &message);
    buffer_puts(&signature, "v1,");
    base64_encode(&signature, digest.data, digest.size);
    return arena_copy(arena, signature.data, signature.size);
}
