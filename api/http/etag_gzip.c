#include "api/http/etag_gzip.h"

#include <inttypes.h>
#include <zlib.h>

#include "store/base/hash.h"
#include "store/base/text.h"

enum {
    MIN_GZIP_SIZE = 4 << 10,
    CHUNK_SIZE = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_MEMORY_LEVEL = 8,
};

struct compressor {
    z_stream zlib;
    struct buffer plain; /* not yet compressed */
    struct body_stream source;
};

static void compress_plain(struct compressor *compressor, int flush, struct buffer *out)
{
    z_stream *zlib = &compressor->zlib;
    zlib->next_in = (Bytef *)compressor->plain.data;
    zlib->avail_in = (uInt)compressor->plain.size;
    do {
        zlib->next_out = (Bytef *)buffer_reserve(out, CHUNK_SIZE);
        zlib->avail_out = CHUNK_SIZE;
        deflate(zlib, flush);
        out->size += CHUNK_SIZE - zlib->avail_out;
    } while (!zlib->avail_out);
    compressor->plain.size = 0;
}

/* A stream that fails is flushed but not finished, so that the client sees both facts. */
static bool produce(void *context, struct buffer *out, bool *finished, struct error *err)
{
    struct compressor *compressor = context;
    const struct body_stream *source = &compressor->source;
    const bool ok = source->produce(source->context, &compressor->plain, finished, err);
    /* The source may now wait for long, as one that follows a log does. */
    compress_plain(compressor, ok && *finished ? Z_FINISH : Z_SYNC_FLUSH, out);
    return ok;
}

static void release(void *context)
{
    struct compressor *compressor = context;
    deflateEnd(&compressor->zlib);
    buffer_release(&compressor->plain);
    if (compressor->source.release)
        compressor->source.release(compressor->source.context);
}

static void gzip_response(struct call *call)
{
    struct response *response = &call->response;
    struct compressor *compressor = ARENA_NEW(&call->arena, struct compressor, 1);
    if (deflateInit2(&compressor->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return;
    call_add_header(call, "Content-Encoding", "gzip");
    compressor->plain = response->body;
    response->body = (struct buffer){0};
    if (response->stream.produce) {
        compressor->source = response->stream;
        response->stream = (struct body_stream){produce, release, compressor};
    } else {
        compress_plain(compressor, Z_FINISH, &response->body);
        release(compressor);
    }
}

/* Events are too small to gain, and the others are compressed already. */
static bool is_worth_compressing(const struct response *response)
{
    static const char *const exceptions[] = {"text/event-stream", "image/png", "font/"};
    if (response->status == 206)
        return false; /* its range is of the plain bytes */
    for (size_t i = 0; i < COUNT(exceptions); i++)
        if (text_starts_with(response->content_type, exceptions[i]))
            return false;
    return response->stream.produce ||
           (response->body.size >= MIN_GZIP_SIZE && response->body.size <= UINT32_MAX);
}

/* The tag is weak, since it is the same with and without gzip. True if the client has it. */
static bool add_tag(struct call *call)
{
    const struct buffer *body = &call->response.body;
    const char *tag =
        arena_printf(&call->arena, "W/\"%016" PRIx64 "\"", hash_bytes(0, body->data, body->size));
    call_add_header(call, "ETag", tag);
    const char *known = request_header(&call->request, "If-None-Match");
    return known && (text_equal(known, "*") || strstr(known, tag + strlen("W/")));
}

void etag_gzip_prepare(struct call *call)
{
    struct response *response = &call->response;
    const struct route *route = call->route;
    const bool is_write = route->lane == LANE_WRITE;
    /* A probe is asked afresh, and the writer's thread has no time for this. */
    if (response->status / 100 != 2 || !response->content_type || route->is_probe ||
        (is_write && !route->answer))
        return;
    const bool may_compress = is_worth_compressing(response);
    if (may_compress)
        call_add_header(call, "Vary", "Accept-Encoding");
    if (!is_write && response->status == 200 && !response->stream.produce && add_tag(call))
        response->status = 304; /* the body is not sent, but its size is */
    else if (may_compress && request_takes_gzip(&call->request))
        gzip_response(call);
}
