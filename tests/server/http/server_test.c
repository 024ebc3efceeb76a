/* The server on a real socket, with less time to drain than `serve` gives it. */
#include "server/http/server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/http/listener.h"
#include "tests/support/events.h"

static struct http_server *start(struct world *world, struct listener *listener)
{
    const struct http_options options = {
        .max_connections = 16, .client_timeout = DAY, .drain_time = MILLISECOND};
    struct http_server *server = NULL;
    struct error err;
    assert_ok(listener_open(listener, "127.0.0.1:0", &err), err);
    /* Connections inherit it, so a short reply fills them. */
    setsockopt(listener->socket, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
    assert_ok(http_server_start(&server, listener->socket, &world->api, &options, &err), err);
    return server;
}

/* Returns once the reply has begun. */
static int ask(const struct listener *listener, const char *path)
{
    struct sockaddr_in address;
    getsockname(listener->socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(client, SOL_SOCKET, SO_RCVBUF, &(int){4096}, sizeof(int));
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);

    SCOPED(buffer) head = {0};
    buffer_printf(&head, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
    assert_int_equal(write(client, head.data, head.size), head.size);
    char status[sizeof "HTTP/1.1 200"] = "";
    assert_int_equal(recv(client, status, sizeof status - 1, MSG_WAITALL), sizeof status - 1);
    assert_string_equal(status, "HTTP/1.1 200");
    return client;
}

static void assert_visibly_cut(int client)
{
    SCOPED(buffer) reply = {0};
    for (ssize_t size; (size = read(client, buffer_reserve(&reply, KIB(64)), KIB(64))) > 0;)
        reply.size += (size_t)size;
    close(client);
    assert_contains(buffer_text(&reply), "Transfer-Encoding: chunked");
    assert_lacks(buffer_text(&reply), "\r\n0\r\n\r\n");
}

static void a_stop_cuts_off_clients_that_do_not_read(void **state)
{
    struct world *world = *state;
    SCOPED(buffer) lines = {0};
    for (int i = 0; i < 1000; i++)
        buffer_puts(&lines, event_line(world, actor, .id = text_of(world, "%0200x", i),
                                       .state = "ALIVE", .at = 1));
    given(world, buffer_text(&lines));
    struct listener listener;
    struct http_server *server = start(world, &listener);
    const int export = ask(&listener, "/api/v1/export");
    const int changes = ask(&listener, "/api/v1/changes?after=0");

    http_server_stop(server);

    assert_visibly_cut(export);
    assert_visibly_cut(changes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_stop_cuts_off_clients_that_do_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
