/* Lines of "Name: value". Headers that do not hold a token get no right, and no refusal repeats a
 * token of the server's. */
#include "tests/fuzz/fuzz.h"

#include "api/http/access.h"

#define READ_TOKEN "r-0123456789abcd"
#define WRITE_TOKEN "w-0123456789abcd"

void fuzz(const char *data, size_t size, struct arena *arena)
{
    const char *text = arena_copy(arena, data, size);
    struct request request = {"POST", "/api/v1/runs"};
    for (char *rest = arena_string(arena, text), *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, ":");
        ARENA_PUSH(arena, request.headers, request.header_count) =
            (struct pair){name, value ? value + strspn(value, " ") : ""};
    }
    request_prefers(&request, TYPE_APPLICATION_PROTOBUF);

    struct error err;
    struct caller caller;
    const struct access open = {0}, guarded = {READ_TOKEN, WRITE_TOKEN};
    if (!access_check(&open, &request, RIGHT_INGEST, &caller, arena, &err))
        assert_int_equal(err.kind, ERROR_FORBIDDEN);

    if (access_check(&guarded, &request, RIGHT_INGEST, &caller, arena, &err))
        assert_true(strstr(text, WRITE_TOKEN) || strcasestr(text, "Basic "));
    else if (!request_header(&request, "Origin"))
        assert_lacks(err.message, "0123456789abcd");

    const struct access other = {.write_token = arena_printf(arena, "%s!", text)};
    assert_false(access_check(&other, &request, RIGHT_READ, &caller, arena, &err));
}
