/* The URL, which may hold a password. libpq's complaints about one quote it, so none is passed on.
 */
#include "store/base/text.h"
#include "store/postgres/connection.h"

/* An unescaped @, / or ? in a password would make libpq take the rest for the name of a host or a
 * database, and repeat it in its errors. */
static bool is_unambiguous(const char *url)
{
    const char *rest = strstr(url, "://") + 3, *at = strrchr(rest, '@');
    return !at || at == rest + strcspn(rest, "@/?");
}

static PQconninfoOption *parse(const char *url)
{
    return is_unambiguous(url) ? PQconninfoParse(url, NULL) : NULL;
}

static void put_part(struct buffer *out, const PQconninfoOption *options, const char *keyword,
                     const char *format)
{
    for (; options->keyword; options++)
        if (options->val && text_equal(options->keyword, keyword))
            buffer_printf(out, format, options->val);
}

const char *postgres_name(const char *url, struct arena *arena)
{
    PQconninfoOption *options = parse(url);
    if (!options)
        return "postgres://...";
    SCOPED(buffer) name = {0};
    buffer_puts(&name, "postgres://");
    put_part(&name, options, "user", "%s@");
    put_part(&name, options, "host", "%s");
    put_part(&name, options, "port", ":%s");
    put_part(&name, options, "dbname", "/%s");
    PQconninfoFree(options);
    return arena_copy(arena, name.data, name.size);
}

bool postgres_dial(PGconn **handle, const char *url, struct error *err)
{
    PQconninfoOption *options = parse(url);
    if (!options)
        return error_invalid(err, "expected postgres://USER:PASSWORD@HOST:PORT/NAME?OPTION=VALUE, "
                                  "with libpq's options, and with @ / ? %% in a value "
                                  "percent-encoded");
    PQconninfoFree(options);

    /* The URL overrides what comes before it. A machine that vanishes is given up within 30 s. */
    const char *const settings[][2] = {
        {"fallback_application_name", "runledger"},
        {"target_session_attrs", "read-write"},
        {"connect_timeout", "5"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"tcp_user_timeout", "30000"},
        {"dbname", url},
        {"client_encoding", "UTF8"},
    };
    const char *keywords[COUNT(settings) + 1] = {0}, *values[COUNT(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT(settings); i++) {
        keywords[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    *handle = PQconnectdbParams(keywords, values, true);
    return true;
}
