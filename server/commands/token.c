#include <stdlib.h>

#include "api/json/json.h"
#include "api/render/cells.h"
#include "server/commands/command.h"
#include "server/commands/history.h"
#include "store/base/log.h"
#include "store/base/text.h"

#define TOKENS "/api/v1/tokens"

static void write_body(struct buffer *body, const struct options *options)
{
    struct jw out = {body};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "name"), options->name);
    jw_string(jw_key(&out, "role"), options->role);
    jw_string(jw_key(&out, "team"), options->team);
    jw_string(jw_key(&out, "expires"), options->expires);
    jw_end_object(&out);
}

static bool build_request(const struct options *options, struct client_request *request,
                          struct buffer *text, struct error *err)
{
    const struct texts *words = &options->paths;
    const char *verb = words->count ? words->items[0] : "";
    *request = (struct client_request){TOKENS};
    if (words->count == 1 && text_equal(verb, "create")) {
        write_body(text, options);
        *request = (struct client_request){TOKENS, .content_type = TYPE_APPLICATION_JSON,
                                           text->data, text->size};
    } else if (words->count == 2 && text_equal(verb, "revoke")) {
        buffer_puts(text, TOKENS "/");
        url_encode(text, words->items[1]);
        *request = (struct client_request){buffer_text(text), .method = "DELETE"};
    } else if (words->count != 1 || !text_equal(verb, "list")) {
        return error_invalid(err, "say `create`, `list` or `revoke ID`");
    }
    return true;
}

static void print_list(const json_t *tokens)
{
    static const char *const columns[] = {"id",   "name",    "role",
                                          "team", "expires", "last_used_time"};
    SCOPED(arena) arena = {0};
    SCOPED(buffer) table = {0};
    struct grid grid = {.column_count = COUNT(columns)};
    for (size_t row = 0; row <= json_array_size(tokens); row++)
        for (size_t i = 0; i < COUNT(columns); i++)
            ARENA_PUSH(&arena, grid.cells, grid.count) = (struct cell){
                row ? json_string_value(json_member(json_array_get(tokens, row - 1), columns[i]))
                    : columns[i]};
    grid_write_table(&grid, &table, &arena);
    fputs(buffer_text(&table), stdout);
}

static int run(const struct options *options)
{
    SCOPED(history_source) source = {0};
    SCOPED(client_reply) reply = {0};
    SCOPED(buffer) text = {0};
    struct client_request request;
    struct error err;
    if (!build_request(options, &request, &text, &err))
        return command_misused("token", &err);
    const bool writes = request.method || request.content_type;
    if (!(writes && !options->server ? command_open_store(options, &source.store, &err)
                                     : history_source_open(&source, options, &err)))
        return command_fail(&err);
    if (!history_source_get(&source, &request, &reply, &err))
        return err.kind == ERROR_INVALID ? command_misused("token", &err) : command_fail(&err);

    json_auto_t *answer = json_parse(reply.body.data, reply.body.size, JSON_STRICT_NUMBERS, &err);
    if (!writes)
        print_list(json_member(answer, "items"));
    if (request.content_type) {
        puts(json_member_text(answer, "token"));
        log_info("its id is %s; the token cannot be shown again", json_member_text(answer, "id"));
    }
    return EXIT_SUCCESS;
}

const struct command token_command = {
    .name = "token",
    .summary = "Make, list or revoke tokens",
    .operands = "create | list | revoke ID",
    .options = "db server name role team expires grace lost-after stall-after write-token-file "
               "tls-ca log-level ",
    .notes = "  With --server it needs an admin's token. With --db it works on a file that no\n"
             "  server has open, or on PostgreSQL. `create` prints the secret, which is shown\n"
             "  only then. Once there has been any token, every request needs one, so make an\n"
             "  admin's first.\n",
    .examples = "  runledger token create --name first --role admin    # before the server starts\n"
                "  runledger token create --server http://localhost:8270 --name sidecars \\\n"
                "      --role ingest --team vision --expires 90d\n",
    .run = run,
};
