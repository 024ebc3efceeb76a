/* From a call's response to libmicrohttpd's. */
#include "api/metrics/request_times.h"
#include "server/http/exchange.h"
#include "store/base/log.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

enum { STREAM_BLOCK_SIZE = 32 << 10, STREAM_PART_SIZE = 256 << 10 };

static void produce_part(void *context)
{
    struct exchange *exchange = context;
    struct response *response = &exchange->call.response;
    struct error err;
    response->body.size = exchange->sent = 0;
    exchange->call.wait = (struct wait){0};
    exchange->waiter.seen = long_poll_count(exchange->server->long_poll);
    while (!exchange->stream_finished && !exchange->call.wait.until &&
           response->body.size < STREAM_PART_SIZE) {
        if (!response->stream.produce(response->stream.context, &response->body,
                                      &exchange->stream_finished, &err)) {
            log_error("%s: cut short: %s", exchange->call.request.path, err.message);
            exchange->stream_finished = exchange->stream_failed = true;
        }
    }
    if (!response->body.size && !exchange->stream_finished) {
        if (exchange_wait(exchange))
            return;
        exchange->stream_finished = true;
    }
    exchange_resume(exchange);
}

/* Ray's log client decodes each chunk of a reply by itself, so none ends inside a character. */
static size_t whole_characters(const char *text, size_t size, size_t room)
{
    enum { MAX_CHARACTER_SIZE = 4 };
    for (size_t end = room; end && end < size && room - end < MAX_CHARACTER_SIZE; end--)
        if ((text[end] & 0xC0) != 0x80)
            return end;
    return MIN(size, room);
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct exchange *exchange = context;
    const struct buffer *part = &exchange->call.response.body;
    if (exchange->sent < part->size) {
        if (!exchange->sent)
            connection_expect_to_read(exchange->connection, part->size);
        const size_t size =
            whole_characters(part->data + exchange->sent, part->size - exchange->sent, room);
        memcpy(out, part->data + exchange->sent, size);
        exchange->sent += size;
        return (ssize_t)size;
    }
    if (exchange->stream_finished)
        return exchange->stream_failed ? MHD_CONTENT_READER_END_WITH_ERROR
                                       : MHD_CONTENT_READER_END_OF_STREAM;
    if (!exchange_suspend(exchange))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    exchange_submit(exchange, exchange->server->readers, produce_part);
    return 0;
}

static struct MHD_Response *create_response(struct exchange *exchange)
{
    struct response *response = &exchange->call.response;
    if (!response->stream.produce) {
        struct buffer body = response->body;
        response->body = (struct buffer){0};
        return MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_FREE);
    }
    struct MHD_Response *reply = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, STREAM_BLOCK_SIZE, read_stream, exchange, NULL);
    /* Chunked, the answer to HEAD would end in a stray chunk that spoils the next on the
     * connection. */
    if (reply && text_equal(exchange->call.request.method, "HEAD"))
        MHD_set_response_options(reply, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return reply;
}

enum MHD_Result exchange_reply(struct exchange *exchange)
{
    const struct call *call = &exchange->call;
    const struct response *response = &call->response;
    connection_expect_to_read(exchange->connection, response->body.size);
    struct MHD_Response *reply = create_response(exchange);
    if (!reply)
        return MHD_NO;
    if (response->content_type)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type);
    MHD_add_response_header(reply, "X-Content-Type-Options", "nosniff");
    if (exchange->is_surplus)
        MHD_add_response_header(reply, MHD_HTTP_HEADER_CONNECTION, "close");
    for (size_t i = 0; i < response->header_count; i++)
        MHD_add_response_header(reply, response->headers[i].name, response->headers[i].value);

    request_times_add(call->api->timings, call->route, time_monotonic() - exchange->started);
    log_debug("%s %s: %d", call->request.method, call->request.path, response->status);
    const enum MHD_Result result =
        MHD_queue_response(exchange->handle, (unsigned)response->status, reply);
    MHD_destroy_response(reply);
    return result;
}
