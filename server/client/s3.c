#include "server/client/s3.h"

#include <expat.h>
#include <stdlib.h>

#include "store/base/crypto.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

#define SCHEME "s3://"

bool s3_is_url(const char *text)
{
    return text_starts_with(text, SCHEME);
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *text = getenv(name);
    return text && *text ? text : fallback;
}

bool s3_open(struct s3 *s3, const char *url, const char *endpoint, struct error *err)
{
    const char *bucket = s3_is_url(url) ? url + strlen(SCHEME) : "";
    const size_t size = strcspn(bucket, "/");
    const char *region = variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1"));
    const char *id = variable_or("AWS_ACCESS_KEY_ID", NULL);
    const char *secret = variable_or("AWS_SECRET_ACCESS_KEY", NULL);
    struct arena *arena = &s3->arena;
    /* It is not repeated, since it may have a key in it. */
    if (!size || strcspn(bucket, ":@") < size)
        return error_invalid(err, "expected s3://BUCKET/PREFIX, with no host and no key in it");
    if (!id != !secret)
        return error_invalid(err,
                             "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    if (!endpoint)
        endpoint =
            variable_or("AWS_ENDPOINT_URL_S3",
                        variable_or("AWS_ENDPOINT_URL",
                                    arena_printf(arena, "https://s3.%s.amazonaws.com", region)));
    if (!client_open(&s3->client, endpoint, err))
        return false;
    s3->bucket = arena_copy(arena, bucket, size);
    const char *path = bucket + size + (bucket[size] == '/');
    const bool needs_slash = *path && path[strlen(path) - 1] != '/';
    s3->prefix = arena_printf(arena, "%s%s", path, needs_slash ? "/" : "");
    s3->session_token = variable_or("AWS_SESSION_TOKEN", NULL);
    s3->client.ca_file = variable_or("AWS_CA_BUNDLE", NULL);
    s3->client.aws_scope = arena_printf(arena, "aws:amz:%s:s3", region);
    s3->client.aws_keys = id ? arena_printf(arena, "%s:%s", id, secret) : NULL;
    return true;
}

void s3_release(struct s3 *s3)
{
    client_release(&s3->client);
    arena_release(&s3->arena);
}

/* Finds the texts of the elements that have a name. */
struct xml_search {
    const char *name;
    struct texts found;
    struct buffer text;
    struct arena *arena;
};

static void start_element(void *search, const char *name, const char **attributes)
{
    ((struct xml_search *)search)->text.size = 0;
}

static void add_text(void *search, const char *text, int size)
{
    buffer_append(&((struct xml_search *)search)->text, text, (size_t)size);
}

static void end_element(void *context, const char *name)
{
    struct xml_search *search = context;
    if (text_equal(name, search->name))
        ARENA_PUSH(search->arena, search->found.items, search->found.count) =
            arena_string(search->arena, buffer_text(&search->text));
}

static struct texts xml_find(const struct buffer *xml, const char *name, struct arena *arena)
{
    struct xml_search search = {name, .arena = arena};
    XML_Parser parser = heap_check(XML_ParserCreate(NULL));
    XML_SetUserData(parser, &search);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    const bool is_whole = XML_Parse(parser, xml->data, (int)xml->size, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    buffer_release(&search.text);
    return is_whole ? search.found : (struct texts){0};
}

/* libcurl signs the path and the query as they are, so they must be in their canonical form. */
static bool ask(struct s3 *s3, const char *key, struct client_request request,
                struct client_reply *reply, struct error *err)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) path = {0};
    char hash[SHA256_HEX_SIZE];
    for (char *rest = arena_printf(&arena, "%s%s%s", s3->bucket, *key ? "/" : "", key); rest;) {
        buffer_put(&path, '/');
        url_encode(&path, strsep(&rest, "/"));
    }
    sha256_hex(hash, request.body ? request.body : "", request.body_size);
    const struct pair headers[] = {{"x-amz-content-sha256", hash},
                                   {"x-amz-security-token", s3->session_token}};
    request.path = buffer_text(&path);
    request.headers = headers;
    request.header_count = COUNT(headers);
    if (client_send(&s3->client, &request, reply, err))
        return true;
    const struct texts codes = xml_find(&reply->body, "Code", &arena);
    const char *code = codes.count ? codes.items[0] : "";
    const struct error cause = *err;
    return error_set(err, text_equal(code, "NoSuchKey") ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                     SCHEME "%s/%.400s: %s%s%.100s", s3->bucket, key, cause.message,
                     *code ? " " : "", code);
}

bool s3_get(struct s3 *s3, const char *key, struct buffer *bytes, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    if (!ask(s3, key, (struct client_request){0}, &reply, err))
        return false;
    buffer_append(bytes, reply.body.data, reply.body.size);
    return true;
}

bool s3_download(struct s3 *s3, const char *key, FILE *file, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    return ask(s3, key, (struct client_request){.copy_to = file}, &reply, err);
}

bool s3_put(struct s3 *s3, const char *key, const char *bytes, size_t size, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    return ask(s3, key,
               (struct client_request){
                   .content_type = "application/octet-stream", bytes, size, .method = "PUT"},
               &reply, err);
}

bool s3_delete(struct s3 *s3, const char *key, struct error *err)
{
    SCOPED(client_reply) reply = {0};
    return ask(s3, key, (struct client_request){.method = "DELETE"}, &reply, err) ||
           err->kind == ERROR_NOT_FOUND;
}

static bool read_page(const struct buffer *xml, struct s3_page *page, struct arena *arena)
{
    const struct texts keys = xml_find(xml, "Key", arena),
                       times = xml_find(xml, "LastModified", arena),
                       is_cut = xml_find(xml, "IsTruncated", arena),
                       next = xml_find(xml, "NextContinuationToken", arena);
    *page = (struct s3_page){ARENA_NEW(arena, struct s3_object, keys.count), keys.count,
                             next.count && *next.items[0] ? next.items[0] : NULL};
    bool ok = times.count == keys.count && is_cut.count &&
              (page->next || text_equal(is_cut.items[0], "false"));
    for (size_t i = 0; ok && i < keys.count; i++) {
        page->objects[i].key = keys.items[i];
        ok = time_parse(times.items[i], &page->objects[i].modified);
    }
    return ok;
}

bool s3_list(struct s3 *s3, const char *after, struct s3_page *page, struct arena *arena,
             struct error *err)
{
    const struct pair parameters[] = {{"continuation-token", after},
                                      {"list-type", "2"},
                                      {"prefix", *s3->prefix ? s3->prefix : NULL}};
    SCOPED(client_reply) reply = {0};
    if (!ask(s3, "", (struct client_request){NULL, SLICE(parameters)}, &reply, err))
        return false;
    return read_page(&reply.body, page, arena) ||
           error_set(err, ERROR_SYSTEM, SCHEME "%s: the reply is no listing of a bucket",
                     s3->bucket);
}
