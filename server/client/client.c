#include "server/client/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/json/json.h"
#include "api/json/secrets.h"
#include "store/base/log.h"
#include "store/base/timestamp.h"

enum { PATIENCE_S = 60, CONNECT_TIMEOUT_S = 10, STALL_TIMEOUT_S = 120, MAX_REPLY_SIZE = 512 << 20 };

bool client_open(struct client *client, const char *url, struct error *err)
{
    size_t size = strlen(url);
    while (size && url[size - 1] == '/')
        size--;
    SCOPED(buffer) base = {0};
    buffer_printf(&base, "%s%.*s", strstr(url, "://") ? "" : "http://", (int)size, url);
    *client = (struct client){curl_easy_init(), strdup(buffer_text(&base))};
    return (client->handle && client->base_url) ||
           error_set(err, ERROR_SYSTEM, "cannot start the HTTP client");
}

bool client_open_server(struct client *client, const struct options *options, struct error *err)
{
    const bool ok = client_open(client, options->server, err);
    client->bearer_token = options->write_token ? options->write_token : options->read_token;
    client->ca_file = options->tls_ca;
    client->is_runledger = true;
    return ok;
}

void client_release(struct client *client)
{
    curl_easy_cleanup(client->handle);
    free(client->base_url);
    *client = (struct client){0};
}

void client_put_address(const struct client *client, struct buffer *out)
{
    secrets_put_unparsed(out, client->base_url, strlen(client->base_url));
}

void client_reply_release(struct client_reply *reply)
{
    buffer_release(&reply->body);
}

struct transfer {
    CURL *handle;
    const struct client_request *request;
    struct client_reply *reply;
};

static bool is_success(long status)
{
    return status / 100 == 2;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    struct client_reply *reply = transfer->reply;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    if (transfer->request->drops_reply)
        return size;
    if (transfer->request->copy_to && is_success(reply->status)) {
        const size_t written = fwrite(bytes, 1, size, transfer->request->copy_to);
        reply->write_failure = written == size ? 0 : errno;
        return written;
    }
    buffer_append(&reply->body, bytes, size);
    reply->write_failure = reply->body.size <= MAX_REPLY_SIZE ? 0 : EFBIG;
    return reply->write_failure ? 0 : size;
}

static int check_in(void *client, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                    curl_off_t sent)
{
    const atomic_bool *give_up = ((const struct client *)client)->give_up;
    return give_up && *give_up;
}

static int64_t read_date(CURL *handle)
{
    struct curl_header *header;
    int64_t date;
    return curl_easy_header(handle, "Date", 0, CURLH_HEADER, -1, &header) == CURLHE_OK &&
                   time_from_units(curl_getdate(header->value, NULL), SECOND, &date)
               ? date
               : 0;
}

static void write_url(struct buffer *url, const struct client *client,
                      const struct client_request *request)
{
    buffer_printf(url, "%s%s", client->base_url, request->path);
    char separator = strchr(request->path, '?') ? '&' : '?';
    for (size_t i = 0; i < request->parameter_count; i++) {
        if (!request->parameters[i].value)
            continue;
        buffer_printf(url, "%c%s=", separator, request->parameters[i].name);
        url_encode(url, request->parameters[i].value);
        separator = '&';
    }
}

static void add_header(struct curl_slist **headers, struct pair header)
{
    SCOPED(buffer) line = {0};
    if (!header.value)
        return;
    buffer_printf(&line, "%s: %s", header.name, header.value);
    *headers = heap_check(curl_slist_append(*headers, buffer_text(&line)));
}

static struct curl_slist *list_headers(const struct client *client,
                                       const struct client_request *request)
{
    struct curl_slist *headers = NULL;
    add_header(&headers, (struct pair){"Content-Type", request->content_type});
    /* What we forward is from files, even if Ray once pushed it. */
    if (request->content_type && client->is_runledger)
        add_header(&headers, (struct pair){HEADER_LIVE, "false"});
    for (size_t i = 0; i < request->header_count; i++)
        add_header(&headers, request->headers[i]);
    return headers;
}

static CURLcode perform(struct client *client, struct transfer *transfer)
{
    const struct client_request *request = transfer->request;
    CURL *handle = client->handle;
    SCOPED(buffer) text = {0};
    write_url(&text, client, request);
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, buffer_text(&text));
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "runledger/" RUNLEDGER_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                     client->timeout_s ? 0L : (long)STALL_TIMEOUT_S);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);

    curl_easy_setopt(handle, CURLOPT_TIMEOUT, client->timeout_s);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_in);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, client);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (client->bearer_token) {
        curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, client->bearer_token);
    }
    if (client->ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, client->ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }

    if (client->aws_keys) {
        curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, client->aws_scope);
        curl_easy_setopt(handle, CURLOPT_USERPWD, client->aws_keys);
    }

    struct curl_slist *headers = list_headers(client, request);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->content_type) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    const CURLcode result = curl_easy_perform(handle);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer->reply->status);
    transfer->reply->date = read_date(handle);
    curl_slist_free_all(headers);
    return result;
}

enum error_kind client_error_kind(long status)
{
    return status == 413   ? ERROR_TOO_LARGE
           : status == 404 ? ERROR_NOT_FOUND
           : status == 400 ? ERROR_INVALID
                           : ERROR_SYSTEM;
}

static bool explain_refusal(const char *server, const char *token, const struct client_reply *reply,
                            struct error *err)
{
    json_auto_t *problem = json_parse(reply->body.data, reply->body.size, JSON_STRICT_NUMBERS, err);
    const char *detail = json_string_value(json_member(problem, "detail"));
    if (detail && token && strstr(detail, token))
        detail = NULL; /* a proxy may repeat what it refuses */
    return error_set(err, client_error_kind(reply->status), "%s answered %ld%s%s", server,
                     reply->status, detail ? ": " : "", detail ? detail : "");
}

/* A client that can be told to give up is a feed's, which tries again at its own pace. */
static bool wait_if_asked(const struct client *client, const struct client_reply *reply)
{
    curl_off_t seconds = 0;
    if (reply->status == 503 && !client->give_up)
        curl_easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds <= 0 || seconds > PATIENCE_S)
        return false;
    log_debug("the server is busy; trying again");
    sleep((unsigned)seconds);
    return true;
}

bool client_send(struct client *client, const struct client_request *request,
                 struct client_reply *reply, struct error *err)
{
    struct transfer transfer = {client->handle, request, reply};
    const int64_t last_try = time_monotonic() + PATIENCE_S * SECOND;
    CURLcode result;
    do {
        reply->status = reply->write_failure = 0;
        reply->body.size = 0;
        result = perform(client, &transfer);
    } while (result == CURLE_OK && time_monotonic() < last_try && wait_if_asked(client, reply));
    if (result == CURLE_OK && is_success(reply->status))
        return true;

    SCOPED(buffer) server = {0};
    client_put_address(client, &server);
    if (reply->write_failure)
        return error_set(err, ERROR_SYSTEM, "cannot take the reply of %s: %s", buffer_text(&server),
                         strerror(reply->write_failure));
    const bool is_untrusted =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    if (result != CURLE_OK)
        return error_set(err, ERROR_SYSTEM, "%s: %s%s", buffer_text(&server),
                         curl_easy_strerror(result),
                         client->is_runledger && is_untrusted ? "; see --tls-ca" : "");
    if (client->is_runledger && !client->bearer_token && reply->status == 401)
        return error_set(
            err, ERROR_SYSTEM,
            "%s needs a token: set RUNLEDGER_WRITE_TOKEN, or RUNLEDGER_READ_TOKEN to read",
            buffer_text(&server));
    return explain_refusal(buffer_text(&server), client->bearer_token, reply, err);
}
