/* No secret reaches a reply, an export or the database file. */
#include "tests/support/events.h"

#include "api/json/secrets.h"

#define SECRET "hunter2"

static const char *redacted(struct world *world, const char *given)
{
    const char *text = double_quoted(world, given);
    const struct reply tree = {world, .json = strict_json(world, text, strlen(text))};
    secrets_redact(tree.json, &world->api.kept_env);
    return reply_field(&tree, "");
}

static void assert_secret_is_nowhere(struct world *world)
{
    assert_lacks(get(world, "/api/v1/export?history=true")->body.data, SECRET);
    assert_false(
        bytes_contain(get(world, "/api/v1/export?history=true&format=protobuf")->body, SECRET));
    if (store_is_shared(world->api.store))
        return; /* there is no file to read */
    stop_store(world);
    assert_false(bytes_contain(read_file(world, world->options.location), SECRET));
}

static void values_go_and_keys_stay(void **state)
{
    struct world *world = *state;
    assert_string_equal(
        redacted(world, "{'a': [{'env_vars': {'K': 'v', 'N': 1}}], 'envVars': ['K=v'], 'b': 'v'}"),
        "{'a':[{'env_vars':{'K':'[redacted]','N':'[redacted]'}}],'envVars':'[redacted]','b':'v'}");
}

static void json_inside_strings_is_redacted_at_any_depth(void **state)
{
    struct world *world = *state;
    const char *text = "{\"env_vars\": {\"TOKEN\": \"" SECRET "\"}}";
    for (int depth = 0; depth < 11; depth++) {
        json_auto_t *wrapper = json_pack("{ss}", "inner", text);
        char *dumped = json_dumps(wrapper, 0);
        text = text_of(world, "%s", dumped);
        free(dumped);
        assert_lacks(redacted(world, text), SECRET);
    }
}

static void an_escape_does_not_hide_env_vars(void **state)
{
    struct world *world = *state;
    assert_lacks(redacted(world,
                          "{'runtime_env_json': '{\\'env\\\\u005fvars\\': {\\'K\\': \\'" SECRET
                          "\\'}}'}"),
                 SECRET);
}

static void passwords_in_the_urls_of_a_runtime_env_go(void **state)
{
    struct world *world = *state;
    static const struct pair urls[] = {
        {"s3://me:p@ss@host/a@b", "s3://me:[redacted]@host/a@b"},
        {"git+https://token@host/x", "git+https://[redacted]@host/x"},
        {"-i http://a:b@one http://c:d@two", "-i http://a:[redacted]@one http://c:[redacted]@two"},
        {"s3://key:se/cr/et@bucket/a", "s3://key:[redacted]@bucket/a"},
        {"s3://key:se/cr@et@bucket/a", "s3://key:[redacted]@bucket/a"},
        {"http://[::1]/x@v1", "http://[::1]/x@v1"},
        {"git+ssh://git@host/x", "git+ssh://git@host/x"},
        {"https://host:8080/x@v1", "https://host:8080/x@v1"}};
    for (size_t i = 0; i < COUNT(urls); i++)
        assert_string_equal(
            redacted(world, text_of(world, "{'runtime_env': {'pip': ['%s']}}", urls[i].name)),
            text_of(world, "{'runtime_env':{'pip':['%s']}}", urls[i].value));
}

static void keep_env_exempts_variables_but_not_passwords_in_them(void **state)
{
    struct world *world = *state;
    static const char *const globs[] = {"NCCL_*", "URL"};
    world->api.kept_env = (struct kept_env){SLICE(globs)};
    given_submission(world, .id = "s", .state = "RUNNING", .at = 1,
                     .more =
                         "'runtime_env_json': '{\\'env_vars\\': {\\'NCCL_DEBUG\\': \\'INFO\\', "
                         "\\'URL\\': \\'db://u:" SECRET "@h\\', \\'KEY\\': \\'" SECRET "\\'}}'");

    assert_field(get(world, "/api/v1/jobs/s"), "runtime_env.env_vars",
                 "{'NCCL_DEBUG':'INFO','URL':'db://u:[redacted]@h','KEY':'[redacted]'}");
}

static void entrypoints_and_error_messages_are_kept_whole(void **state)
{
    struct world *world = *state;
    static const char event[] =
        "{'entrypoint':'run --env_vars=A','error_message':'bad env_vars: 1'}";
    assert_string_equal(redacted(world, event), event);
}

static void no_kind_of_record_stores_a_secret(void **state)
{
    struct world *world = *state;
    const char *env = "'{\\'env_vars\\': {\\'TOKEN\\': \\'" SECRET "\\'}}'";
    const char *info = text_of(world,
                               "{'runtime_env_info': {'serialized_runtime_env': %s, "
                               "'uris': {'working_dir_uri': 'https://u:" SECRET "@host/a.zip'}}}",
                               env);
    given_actor(world, .id = "a1", .state = "ALIVE", .at = 1,
                .more = text_of(world, "'serialized_runtime_env': %s", env));
    given_submission(world, .id = "s", .state = "RUNNING", .at = 1,
                     .more = text_of(world, "'runtime_env_json': %s", env));
    given_driver(world, .id = "01000000", .at = 1, .more = text_of(world, "'config': %s", info));
    given_task(world, .id = "7a", .at = 1, .more = text_of(world, "'task_info': %s", info));
    assert_status(post(world, "/api/v1/runs",
                       text_of(world, "{'run_settings': {'worker_runtime_env': %s}}", env)),
                  201);

    assert_field(get(world, "/api/v1/jobs/01000000"), "runtime_env.env_vars",
                 "{'TOKEN':'[redacted]'}");
    assert_secret_is_nowhere(world);
}

static void what_cannot_be_parsed_is_cut_at_its_first_env_vars(void **state)
{
    struct world *world = *state;
    const struct reply *reply =
        post_events(world, "{\"a\": NaN, \"env_vars\": {\"K\": \"" SECRET "\"}}");

    assert_lacks(reply->body.data, SECRET);
    assert_field(get(world, "/api/v1/unparsed"), "items.0.text",
                 "{\"a\": NaN, \"env_vars [redacted]");
}

static void no_broken_event_stores_a_secret(void **state)
{
    struct world *world = *state;
    static const char *const bodies[] = {
        "{'env_vars': {'K': '" SECRET,
        "{'env_vars': {'K': " SECRET "}}",
        "{'env_vars': {'A': 'cut\n'K': '" SECRET "'}}\n",
        "{'source_type': 'NOVEL', 'env_vars': {'K': '" SECRET "'}}",
        "{'runtime_env': {'working_dir': 'https://u:" SECRET "@host'}, NaN}",
        "{'source_type': 'EXPORT_ACTOR', 'event_data': {'pid': '{\\'env_vars\\': \\'" SECRET
        "\\'}'}}",
        "{'source_type': 'NOVEL', 'serialized_runtime_env': '{env_vars: {K: " SECRET "'}",
    };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        const struct reply *reply = post_events(world, double_quoted(world, bodies[i]));
        assert_status(reply, 200);
        assert_lacks(reply->body.data, SECRET);
    }
    assert_secret_is_nowhere(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(values_go_and_keys_stay),
        WORLD_TEST(json_inside_strings_is_redacted_at_any_depth),
        WORLD_TEST(an_escape_does_not_hide_env_vars),
        WORLD_TEST(passwords_in_the_urls_of_a_runtime_env_go),
        WORLD_TEST(keep_env_exempts_variables_but_not_passwords_in_them),
        WORLD_TEST(entrypoints_and_error_messages_are_kept_whole),
        WORLD_TEST(no_kind_of_record_stores_a_secret),
        WORLD_TEST(what_cannot_be_parsed_is_cut_at_its_first_env_vars),
        WORLD_TEST(no_broken_event_stores_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
