#include "store/model/logs/secrets.h"

#include <jansson.h>

#include "store/base/arena.h"
#include "tests/support/testing.h"

/* Keys are spelt in two parts, so that no scanner takes this file for a leak. */
#define RANDOM "Zq7Lm2Xw9Rt4Vb6Nk8Hs3Jd5Pf1Gc0Ya"

/* Each has its secrets between ‹ and ›. */
static const char *const leaks[] = {
    "uploading to https://bot:‹hunter2›@hub.example.com/models",
    "postgresql://me:‹a/b+c›@db:5432/x and redis://:‹p@ss›@cache",
    "git clone https://‹oauthvalue›@example.com/r.git",
    "Authorization: Bearer ‹abc›",
    "{'authorization': 'Basic ‹dXNlcjpwYXNz›', 'Accept': '*/*'}",
    "sent bearer ‹a1b2c3.d4-e5› twice",
    "sent Basic ‹dXNlcjpwYXNzd29yZA==›",
    "id AKIA‹ZQ7LM2XW9RT4VB6N›.",
    "(ghp_‹" RANDOM "abcd›, github_pat_‹11A_" RANDOM "›)",
    "\x1b[31mhf_‹" RANDOM "›\x1b[0m",
    "Incorrect API key provided: sk-‹proj-" RANDOM "›",
    "xoxb-‹1234-5678-" RANDOM "› https://hooks.slack.com/services/‹T0/B0/" RANDOM "›",
    "AIza‹Sy-" RANDOM "› ya29.‹a0" RANDOM "›",
    "+ wandb login ‹0123456789abcdef0123456789abcdef01234567›",
    "jwt eyJ‹hbGciOiJIUzI1NiJ9.e30." RANDOM "› expired",
    "-----BEGIN RSA PRIVATE KEY-----‹\\nMIIE\\nabc=\\n›-----END RSA PRIVATE KEY-----",
    "(train pid=7) ‹" RANDOM RANDOM "›",
    "GET /o?X-Amz-Signature=‹abcdef›&X-Amz-Expires=60",
    "https://a.example.com/b?sv=2024&sig=‹ab%2Fc›&se=1",
    "export HF_TOKEN=‹abc› KEY=‹x› DB_PASS=‹y› WANDB_API_KEY_2=‹z›",
    "SECRET_KEY_BASE=‹" RANDOM "›",
    "PASSWORD=‹a,b&c)d'e\\f› next",
    "PASSWORD=\"‹two words›\" next",
    "Server=db;Password=‹abc›;Database=x",
    "Config(api_key='‹it\\'s›', lr=0.1, secret=b'‹x›', password=‹1234›)",
    "os.environ['HUB_TOKEN'] = '‹abc›'",
    "{\"clientSecret\": \"‹a\\\"b\\\\›\", \"n\": 1}",
    "\"{\\\"password\\\": \\\"‹a\\\\\\\"b›\\\", \\\"n\\\": 1}\"",
    "  aws_secret_access_key: ‹a/b+c›\r",
    "token: ‹hunter2›",
    "wandb.login(key=\"‹0123456789abcdef0123›\")",
    "\x1b[36mpassword\x1b[0m=\x1b[35m‹abc›\x1b[0m",
    "train.py --token ‹abc› --api-key=‹def› --lr 3",
    "['train.py', '--password', '‹a b›', '--lr', '3']",
    "env: {\"env_vars\": {\"A\": \"‹1›\", \"B\":\"‹}\\\"›\", \"C\": \"\"}, \"pip\": \"x\"}",
    "runtime_env={'env_vars': {'A': '‹1›', 'B': \"‹it's›\"}, 'pip': 'x'}",
    "serialized_runtime_env: \"{\\\"env_vars\\\":{\\\"A\\\":\\\"‹x›\\\"}}\"",
};

static const char *const ordinary[] = {
    "tokens=4096 max_tokens: 512 tokenizer=gpt2 token_id=50256 MAX_TOKENS=8 MS_PER_TOKEN=4",
    "KeyError: 'label'",
    "sorted(rows, key=lambda row: row[0])",
    "eos_token=</s> pad_token='[PAD]' EOS_TOKEN=x \"unk_token\": \"<unk>\" token: the",
    "--config_list=eyJvYmplY3Rfc3BpbGxpbmdfY29uZmlnIjogIiJ9",
    "Unexpected token: '<'",
    "View the dashboard at http://host:8265/ or http://127.0.0.1:8265",
    "ssh://git@example.com/r.git docker://image:tag@sha256:0123",
    "actor_id=a12540733d1f75c7caa6764e04000000 key=a12540733d1f75c7caa6764e04000000",
    "sha256 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "step 10 | loss 0.3141 | lr 3e-4 | forward pass: 12ms | tokens/s: 9000",
    "TrainingReport(checkpoint=None, metrics={'loss': 0.5, 'key': 'eval_top1_accuracy'})",
    "Missing key: model.layers.0.self_attn.q_proj.weight Key=checkpoint100000000/model.pt",
    "redis_password=None use_auth_token=True 'auth': {} if token == other: --token --next",
    "hf_hub_download sk-learn-compatible-estimators task-1a2b3c4d5e6f7a8b9c0d1e2f ASIA_PACIFIC",
    "Basic configuration of the bearer of bad news; signature: (x, y); PWD=/home/ray",
    "password_file=/run/pw TOKEN_LIMIT=4096 _set_torch_distributed_env_vars",
    "-----BEGIN PRIVATE KEY-----",
    "",
};

/* The leak with its secrets, or with `mask` in their place. */
static const char *spell(const char *leak, const char *mask, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    for (const char *open; (open = strstr(leak, "‹"));) {
        const char *secret = open + strlen("‹"), *close = strstr(secret, "›");
        buffer_append(&text, leak, (size_t)(open - leak));
        buffer_append(&text, mask ? mask : secret, mask ? strlen(mask) : (size_t)(close - secret));
        leak = close + strlen("›");
    }
    buffer_puts(&text, leak);
    return arena_string(arena, buffer_text(&text));
}

static const char *masked(const char *line, bool may_be_cut, struct arena *arena)
{
    SCOPED(buffer) out = {0};
    log_mask_line(&out, line, strlen(line), may_be_cut);
    return arena_string(arena, buffer_text(&out));
}

static const char *as_rays_json(const char *message, struct arena *arena)
{
    json_auto_t *line = json_pack("{ss,si}", "message", message, "lineno", 7);
    char text[4096];
    return arena_copy(arena, text, json_dumpb(line, text, sizeof text, 0));
}

static void secrets_go_and_the_rest_stays(void **state)
{
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(leaks); i++) {
        const char *line = spell(leaks[i], NULL, &arena);
        assert_string_equal(masked(line, false, &arena), spell(leaks[i], "[redacted]", &arena));
        assert_int_equal(log_find_secret(line, strlen(line)), 0);
    }
}

static void the_same_go_from_the_message_of_a_json_line(void **state)
{
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(leaks); i++) {
        if (strstr(leaks[i], RANDOM RANDOM))
            continue; /* only a line of its own is taken for part of a PEM file */
        const char *line = as_rays_json(spell(leaks[i], NULL, &arena), &arena);
        assert_string_equal(masked(line, false, &arena),
                            as_rays_json(spell(leaks[i], "[redacted]", &arena), &arena));
    }
}

static void ordinary_output_is_untouched(void **state)
{
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(ordinary); i++) {
        const char *json = as_rays_json(ordinary[i], &arena);
        assert_string_equal(masked(ordinary[i], false, &arena), ordinary[i]);
        assert_string_equal(masked(json, false, &arena), json);
        assert_int_equal(log_find_secret(json, strlen(json)), strlen(json));
    }
}

static void the_quote_that_ends_a_json_string_opens_no_secret(void **state)
{
    SCOPED(arena) arena = {0};
    const char *line = "{\"a\": \"password=\", \"b\": \"--token\", \"c\": \"x\", \"secret\": 1}";
    assert_string_equal(masked(line, false, &arena), line);
}

static const char *masked_in_two(const char *line, size_t cut, struct arena *arena)
{
    const char *start = masked(arena_copy(arena, line, cut), true, arena);
    return masked(arena_printf(arena, "%s%s", start, line + cut), false, arena);
}

static void a_line_that_comes_in_two_parts_ends_the_same(void **state)
{
    SCOPED(arena) arena = {0};
    for (size_t i = 0; i < COUNT(leaks); i++) {
        if (strstr(leaks[i], "›&") || strstr(leaks[i], "›;"))
            continue; /* until its = comes, the next name may be more of the secret, and goes too */
        const char *line = spell(leaks[i], NULL, &arena);
        const char *const forms[] = {line, as_rays_json(line, &arena)};
        for (size_t form = 0; form < COUNT(forms); form++)
            for (size_t cut = 0; forms[form][cut]; cut++)
                assert_string_equal(masked_in_two(forms[form], cut, &arena),
                                    masked(forms[form], false, &arena));
    }
}

static void a_cut_line_shows_no_start_of_a_secret(void **state)
{
    SCOPED(arena) arena = {0};
    assert_string_equal(masked("to https://bot:hun", true, &arena), "to https://bot:[redacted]");
    assert_string_equal(masked("hf_Zq7Lm2Xw9", true, &arena), "hf_[redacted]");
    assert_string_equal(masked("{'secret': 'a b", true, &arena), "{'secret': '[redacted]");
    assert_string_equal(masked("at http://host:82", true, &arena), "at http://host:82");
    assert_string_equal(masked("hf_transformers", true, &arena), "hf_transformers");
}

static void the_first_line_with_a_secret_is_found_among_any_bytes(void **state)
{
    static const char text[] = "tokens=1\n\0\xff\n\n\0 TOKEN=a\0b\nKEY=c\n";
    const size_t start = log_find_secret(text, sizeof text - 1);
    assert_int_equal(start, 13);
    SCOPED(buffer) out = {0};
    log_mask_line(&out, text + start, 11, false);
    assert_int_equal(out.size, 20);
    assert_memory_equal(out.data, "\0 TOKEN=[redacted]\0b", 20);
}

static const char *random_text(struct dice *dice, struct arena *arena)
{
    static const char *const parts[] = {
        "password", "TOKEN",    "--token", "key",  "env_vars",   "Authorization",
        "Bearer ",  "https://", "hf_",     RANDOM, "[redacted]", "-----BEGIN PRIVATE KEY-----",
        "-----END", "=",        "=",       ":",    ": ",         "{",
        "}",        ",",        "'",       "'",    "\"",         "\"",
        "\\",       " ",        "\n",      "@",    "/",          "a",
        "n",        "é",        "\x1b[0m"};
    SCOPED(buffer) text = {0};
    for (size_t left = dice_roll(dice, 16); left; left--)
        buffer_puts(&text, parts[dice_roll(dice, COUNT(parts))]);
    return arena_string(arena, buffer_text(&text));
}

static void json_stays_json_and_masking_twice_changes_nothing(void **state)
{
    struct dice dice = {15};
    for (int round = 0; round < 20000; round++) {
        SCOPED(arena) arena = {0};
        const char *name = random_text(&dice, &arena), *text = random_text(&dice, &arena);
        json_auto_t *object = json_pack("{ss,si,ss}", name, text, "secret", 1, "last", text);
        char json[4096];
        const char *line = arena_copy(&arena, json, json_dumpb(object, json, sizeof json, 0));
        const bool may_be_cut = round % 2;
        const char *once = masked(line, may_be_cut, &arena);
        json_auto_t *parsed = json_loads(once, 0, NULL);
        if (json_object_size(parsed) != json_object_size(object))
            fail_msg("%s became %s", line, once);
        assert_string_equal(masked(once, may_be_cut, &arena), once);

        once = masked(arena_copy(&arena, text, strcspn(text, "\n")), may_be_cut, &arena);
        assert_string_equal(masked(once, may_be_cut, &arena), once);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_go_and_the_rest_stays),
        cmocka_unit_test(the_same_go_from_the_message_of_a_json_line),
        cmocka_unit_test(ordinary_output_is_untouched),
        cmocka_unit_test(the_quote_that_ends_a_json_string_opens_no_secret),
        cmocka_unit_test(a_line_that_comes_in_two_parts_ends_the_same),
        cmocka_unit_test(a_cut_line_shows_no_start_of_a_secret),
        cmocka_unit_test(the_first_line_with_a_secret_is_found_among_any_bytes),
        cmocka_unit_test(json_stays_json_and_masking_twice_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
