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

/* Redacting twice changes nothing more, or else importing an export would change the record. */
static void assert_env_becomes(struct world *world, const struct pair *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *given = text_of(world, "{'runtime_env':%s}", cases[i].name);
        const char *safe =
            cases[i].value ? text_of(world, "{'runtime_env':%s}", cases[i].value) : given;
        assert_string_equal(redacted(world, given), safe);
        assert_string_equal(redacted(world, safe), safe);
    }
}

static void the_variables_and_tokens_of_conda_go(void **state)
{
    static const struct pair cases[] = {
        {"{'conda':{'variables':{'K':'v'}}}", "{'conda':{'variables':{'K':'[redacted]'}}}"},
        {"{'conda':'name: a\\nvariables:\\n  K: v'}", "{'conda':'name: a\\nvariables [redacted]'}"},
        {"{'conda':{'channels':['https://h/t/tk-1/main','h/api/t/tk','t/tk/a','conda-forge']}}",
         "{'conda':{'channels':['https://h/t/[redacted]/main','h/api/t/[redacted]',"
         "'t/[redacted]/a','conda-forge']}}"},
        {"{'conda':{'dependencies':['https://h/t/tk/main::numpy']}}",
         "{'conda':{'dependencies':['https://h/t/[redacted]/main::numpy']}}"},
        {"{'pip':['-i https://pypi.anaconda.org/t/tk/simple']}",
         "{'pip':['-i https://pypi.anaconda.org/t/[redacted]/simple']}"},
        {"{'working_dir':'s3://bucket/t/data/a.zip','conda':{'prefix':'/home/t/envs'}}"},
        {"{'plugin':{'variables':{'depth':'2'}}}"},
    };
    assert_env_becomes(*state, SLICE(cases));
}

static void the_variables_in_a_containers_options_go(void **state)
{
    static const struct pair options[] = {
        {"'-e','K=a -b','--rm'", "'-e','K=[redacted]','--rm'"},
        {"'--env','K=v'", "'--env','K=[redacted]'"},
        {"'-e K=v','-eK=v','-e=K=v'", "'-e K=[redacted]','-eK=[redacted]','-e=K=[redacted]'"},
        {"'--env=K=a b','--env K=v'", "'--env=K=[redacted]','--env K=[redacted]'"},
        {"'--rm -ite A=1 --env-merge B=2 -v /a:/b'",
         "'--rm -ite A=[redacted] --env-merge B=[redacted] -v /a:/b'"},
        {"'-e K=\\'a -b\\' --rm'", "'-e K=[redacted] --rm'"},
        {"'-e \\'K=a -b\\' --rm'", "'-e \\'K=[redacted]\\' --rm'"},
        {"'-e','K','--env-file=/a','--env-host','--entrypoint=a=b','--label','a=b'"},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(options); i++) {
        const char *safe = options[i].value ? options[i].value : options[i].name;
        const struct pair env = {
            text_of(world, "{'container':{'run_options':[%s]}}", options[i].name),
            text_of(world, "{'container':{'run_options':[%s]}}", safe)};
        assert_env_becomes(world, &env, 1);
    }
}

static void the_password_of_a_proxy_goes(void **state)
{
    static const struct pair cases[] = {
        {"{'pip':['--proxy','me:p@ss@h:3128']}", "{'pip':['--proxy','me:[redacted]@h:3128']}"},
        {"{'pip':['--proxy=me:pw@h']}", "{'pip':['--proxy=me:[redacted]@h']}"},
        {"{'pip':['-q --proxy socks5://me:12/3@h a@b']}",
         "{'pip':['-q --proxy socks5://me:[redacted]@h a@b']}"},
        {"{'pip':['--proxy','h:3128','-e git+https://h/x@v1#egg=x']}"},
        {"{'image_uri':'docker://ubuntu:22.04@sha256:ab'}"},
    };
    assert_env_becomes(*state, SLICE(cases));
}

static void keep_env_exempts_the_variables_of_conda_and_containers(void **state)
{
    struct world *world = *state;
    static const char *const globs[] = {"NCCL_*"};
    static const struct pair cases[] = {
        {"{'conda':{'variables':{'NCCL_A':'1','K':'v'}}}",
         "{'conda':{'variables':{'NCCL_A':'1','K':'[redacted]'}}}"},
        {"{'container':{'run_options':['-e NCCL_A=1 -e K=v']}}",
         "{'container':{'run_options':['-e NCCL_A=1 -e K=[redacted]']}}"},
    };
    world->api.kept_env = (struct kept_env){SLICE(globs)};
    assert_env_becomes(world, SLICE(cases));
}

static void a_users_own_words_are_not_taken_for_a_runtime_env(void **state)
{
    static const char *const harmless[] = {
        "{'labels':{'env_vars':'baseline','source':'https://me@example.com/a'}}",
        "{'metadata':{'envVars':'few','runtime_env_docs':'https://me@example.com/env_vars'}}",
        "{'label_selector':{'note':'env_vars: see the wiki'}}",
        "{'name':'sweep env_vars=off'}",
        "{'resources':{'env_vars':1},'config':{'env_vars':true,'from':'https://me@example.com'}}",
    };
    for (size_t i = 0; i < COUNT(harmless); i++)
        assert_string_equal(redacted(*state, harmless[i]), harmless[i]);
}

static void variables_in_a_label_go(void **state)
{
    static const char *const labels[] = {
        "{'labels':{'env_vars':'K=" SECRET "'}}",
        "{'labels':{'env':'env_vars:\\n  K: " SECRET "'}}",
        "{'metadata':{'env_vars':{'K':'" SECRET "'}}}",
        "{'metadata':{'env':'{\\'env_vars\\': {\\'K\\': \\'" SECRET "\\'}}'}}",
    };
    for (size_t i = 0; i < COUNT(labels); i++)
        assert_lacks(redacted(*state, labels[i]), SECRET);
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
        "{'conda': {'variables': {'K': '" SECRET,
        "{'conda': {'channels': ['https://h/t/" SECRET "/main'], NaN}",
        "{'container': {'run_options': ['-e', 'K=" SECRET,
        "{'pip_install_options': ['--proxy', 'me:" SECRET "@h'], NaN}",
        "{'pip_install_options': ['--proxy', 'me:" SECRET,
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
        WORLD_TEST(the_variables_and_tokens_of_conda_go),
        WORLD_TEST(the_variables_in_a_containers_options_go),
        WORLD_TEST(the_password_of_a_proxy_goes),
        WORLD_TEST(keep_env_exempts_the_variables_of_conda_and_containers),
        WORLD_TEST(a_users_own_words_are_not_taken_for_a_runtime_env),
        WORLD_TEST(variables_in_a_label_go),
        WORLD_TEST(entrypoints_and_error_messages_are_kept_whole),
        WORLD_TEST(no_kind_of_record_stores_a_secret),
        WORLD_TEST(what_cannot_be_parsed_is_cut_at_its_first_env_vars),
        WORLD_TEST(no_broken_event_stores_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
