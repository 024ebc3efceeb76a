#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "store/base/arena.h"
#include "store/base/text.h"

static bool split(const char *address, const char **host, const char **port, struct arena *arena,
                  struct error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t number;
    if (!colon || !text_to_int(colon + 1, &number) || number < 0 || number > UINT16_MAX)
        return error_invalid(err, "--listen: expected HOST:PORT, such as 127.0.0.1:8270, not '%s'",
                             address);
    const size_t size = (size_t)(colon - address);
    const size_t bracket = size >= 2 && address[0] == '[' && colon[-1] == ']';
    *host = size ? arena_copy(arena, address + bracket, size - 2 * bracket) : "0.0.0.0";
    *port = colon + 1;
    return true;
}

static int listen_on(const struct addrinfo *address)
{
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const int yes = 1;
    if (fd < 0 ||
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
         bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static void describe(struct listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[64] = "", port[8] = "";
    getsockname(listener->socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address,
             bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    listener->is_loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
}

bool listener_open(struct listener *listener, const char *address, struct error *err)
{
    SCOPED(arena) arena = {0};
    const char *host, *port;
    if (!split(address, &host, &port, &arena, err))
        return false;
    struct addrinfo *found;
    const int failure =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return error_set(err, ERROR_SYSTEM, "cannot listen on %s: %s", address,
                         gai_strerror(failure));

    /* Of a name's addresses, an IPv4 one is what the most clients can reach. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    listener->socket = listen_on(chosen);
    const int cause = errno;
    freeaddrinfo(found);
    if (listener->socket < 0)
        return error_set(err, ERROR_SYSTEM, "cannot listen on %s: %s", address, strerror(cause));
    describe(listener);
    return true;
}
