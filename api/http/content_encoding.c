#include "api/http/content_encoding.h"

#include <strings.h>
#include <zlib.h>

enum { CHUNK_SIZE = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

static bool names_gzip(const char *coding)
{
    return strcasecmp(coding, "gzip") == 0 || strcasecmp(coding, "x-gzip") == 0;
}

/* Takes the headers off the request, since they will not describe its body. */
static bool take_declaration(struct call *call, bool *says_gzip, struct error *err)
{
    struct request *request = &call->request;
    struct pair *others = ARENA_NEW(&call->arena, struct pair, request->header_count);
    size_t count = 0;
    for (size_t i = 0; i < request->header_count; i++) {
        const struct pair header = request->headers[i];
        if (strcasecmp(header.name, "Content-Encoding") != 0) {
            others[count++] = header;
            continue;
        }
        char *rest = arena_string(&call->arena, header.value);
        for (const char *coding; (coding = strsep(&rest, ", \t"));) {
            if (!*coding || strcasecmp(coding, "identity") == 0)
                continue;
            if (*says_gzip || !names_gzip(coding))
                return error_set(err, ERROR_UNSUPPORTED,
                                 "Content-Encoding: expected gzip%s, not '%.40s'",
                                 names_gzip(coding) ? " once" : "", header.value);
            *says_gzip = true;
        }
    }
    request->headers = others;
    request->header_count = count;
    return true;
}

static bool inflate_body(struct call *call, z_stream *zlib, struct error *err)
{
    struct buffer *plain = &call->inflated_body;
    const Bytef *end = (const Bytef *)call->request.body + call->request.body_size;
    zlib->next_in = (Bytef *)call->request.body;
    for (int result = Z_OK; result != Z_STREAM_END || zlib->next_in < end;) {
        if (result == Z_STREAM_END)
            inflateReset(zlib); /* gzip files may be joined end to end */
        zlib->avail_in = (uInt)MIN(end - zlib->next_in, CHUNK_SIZE);
        zlib->next_out = (Bytef *)buffer_reserve(plain, CHUNK_SIZE);
        zlib->avail_out = CHUNK_SIZE;
        result = inflate(zlib, Z_NO_FLUSH);
        plain->size += CHUNK_SIZE - zlib->avail_out;
        if (plain->size > call->api->max_body)
            return error_set(err, ERROR_TOO_LARGE,
                             "it is larger than the limit of %zu bytes once decompressed "
                             "(--max-body)",
                             call->api->max_body);
        if (result == Z_BUF_ERROR)
            return error_invalid(err, "the gzip data is cut off");
        if (result != Z_OK && result != Z_STREAM_END)
            return error_invalid(err, "the gzip data is damaged (%s)",
                                 zlib->msg ? zlib->msg : zError(result));
        if (!call_claim_room(call, err))
            return false;
    }
    return true;
}

bool content_encoding_undo(struct call *call, struct error *err)
{
    struct request *request = &call->request;
    bool says_gzip = false;
    if (!request->body_size)
        return true;
    if (!take_declaration(call, &says_gzip, err))
        return false;
    if (request->body_size < 2 || memcmp(request->body, "\x1f\x8b", 2) != 0)
        return !says_gzip || error_invalid(err, "Content-Encoding is gzip, but the body is not");

    z_stream zlib = {0};
    if (inflateInit2(&zlib, GZIP_WINDOW_BITS) != Z_OK)
        return error_set(err, ERROR_SYSTEM, "cannot start zlib");
    const bool ok = inflate_body(call, &zlib, err);
    inflateEnd(&zlib);
    if (!ok)
        return error_wrap(err, "nothing of the body was stored: ");
    request->body = call->inflated_body.data;
    request->body_size = call->inflated_body.size;
    return true;
}
