#include "api/http/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "store/base/encoding.h"
#include "store/base/json_writer.h"
#include "store/base/text.h"

const char *request_header(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->header_count; i++)
        if (strcasecmp(request->headers[i].name, name) == 0)
            return request->headers[i].value;
    return NULL;
}

static double quality(const char *accept, const char *type)
{
    const char *found = strcasestr(accept, type);
    if (!found)
        return 0;
    const char *weight = memmem(found, strcspn(found, ","), "q=", 2);
    return weight ? strtod(weight + 2, NULL) : 1;
}

bool request_prefers(const struct request *request, const char *type)
{
    const char *accept = request_header(request, "Accept");
    return accept && quality(accept, type) > 0 &&
           quality(accept, type) >= quality(accept, TYPE_APPLICATION_JSON);
}

bool request_takes_gzip(const struct request *request)
{
    const char *accept = request_header(request, "Accept-Encoding");
    return accept && quality(accept, "gzip") > 0;
}

bool request_is_live(const struct request *request, bool *is_live, struct error *err)
{
    const char *said = request_header(request, HEADER_LIVE);
    if (said)
        return text_to_bool(said, is_live) ||
               error_invalid(err, HEADER_LIVE ": expected true or false, not '%.40s'", said);
    /* The commands of release 0.1.0 send no such header. */
    const char *agent = request_header(request, "User-Agent");
    *is_live = !agent || !text_starts_with(agent, "runledger/");
    return true;
}

const char *content_type_of(const char *path)
{
    static const struct pair types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".json", "application/json; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".ico", "image/x-icon"},
        {".woff", "font/woff"},
        {".woff2", "font/woff2"},
        {".txt", "text/plain; charset=utf-8"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT(types); i++)
        if (text_equal(extension, types[i].name))
            return types[i].value;
    return "application/octet-stream";
}

bool url_decode(const char *text, size_t size, const char **decoded, struct arena *arena,
                struct error *err)
{
    char *out = arena_alloc(arena, size + 1);
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t byte;
        if (text[i] != '%') {
            out[length++] = text[i];
        } else if (size - i >= 3 && hex_to_number(text + i + 1, 2, &byte)) {
            out[length++] = (char)byte;
            i += 2;
        } else {
            return error_invalid(err, "'%.*s' has a %% that starts no escape: write it as %%25",
                                 (int)MIN(size, 100), text);
        }
    }
    *decoded = out;
    return text_is_clean(out, length) ||
           error_invalid(err, "'%.*s' is not UTF-8 text", (int)MIN(size, 100), text);
}

void url_encode(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text))
            buffer_put(out, *text);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

void response_set_problem(struct response *response, const struct error *err)
{
    static const struct {
        int status;
        const char *title;
    } problems[] = {
        [ERROR_NONE] = {500, "Internal Server Error"},
        [ERROR_INVALID] = {400, "Bad Request"},
        [ERROR_UNAUTHORIZED] = {401, "Unauthorized"},
        [ERROR_FORBIDDEN] = {403, "Forbidden"},
        [ERROR_NOT_FOUND] = {404, "Not Found"},
        [ERROR_NOT_ALLOWED] = {405, "Method Not Allowed"},
        [ERROR_TIMEOUT] = {408, "Request Timeout"},
        [ERROR_CONFLICT] = {409, "Conflict"},
        [ERROR_EXPIRED] = {410, "Gone"},
        [ERROR_TOO_LARGE] = {413, "Content Too Large"},
        [ERROR_UNSUPPORTED] = {415, "Unsupported Media Type"},
        [ERROR_OUT_OF_RANGE] = {416, "Range Not Satisfiable"},
        [ERROR_BUSY] = {503, "Service Unavailable"},
        [ERROR_TOO_SLOW] = {503, "Service Unavailable"},
        [ERROR_FULL] = {507, "Insufficient Storage"},
        [ERROR_DAMAGED] = {500, "Internal Server Error"},
        [ERROR_SYSTEM] = {500, "Internal Server Error"},
    };
    response_release(response);
    *response = (struct response){problems[err->kind].status, "application/problem+json"};

    struct jw out = {&response->body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "type"), "about:blank");
    jw_string(jw_key(&out, "title"), problems[err->kind].title);
    jw_int(jw_key(&out, "status"), response->status);
    jw_string(jw_key(&out, "detail"), err->message);
    jw_end_object(&out);
    buffer_put(&response->body, '\n');
}

void response_release(struct response *response)
{
    buffer_release(&response->body);
    if (response->stream.release)
        response->stream.release(response->stream.context);
    response->stream = (struct body_stream){0};
}
