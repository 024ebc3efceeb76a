/* Tune's snapshots of an experiment, as trials. */
#include "tests/support/events.h"

#include "api/events/progress_events.h"
#include "api/events/stream.h"
#include "api/events/tune.h"

#define OLDER "experiment_state-2027-01-15_08-00-00.json"
#define NEWER "experiment_state-2027-01-15_08-30-00.json"

static void note_rejection(void *rejections, const struct error *why)
{
    buffer_puts(rejections, why->message);
}

/* Returns what was wrong with the snapshot or its trials. */
static const char *import(struct world *world, const char *file_name, struct bytes contents)
{
    SCOPED(input) input = {0};
    SCOPED(buffer) events = {0};
    SCOPED(buffer) rejections = {0};
    struct error err;
    input_open_memory(&input, contents.data, contents.size);
    const struct tune_state_file saved = {file_name, "sweep", input.plain, .reject = note_rejection,
                                          .context = &rejections};
    SCOPED(batch) trials = {0};
    if (!tune_read_state(&saved, &trials, &(int64_t){0}, &err))
        return text_of(world, "%s", err.message);
    progress_events_write(&trials, &events);
    given(world, buffer_text(&events));
    return text_of(world, "%s", buffer_text(&rejections));
}

/* Tune writes each half of a trial as JSON inside a string. */
static struct bytes snapshot_of(struct world *world, const char *trial, const char *run)
{
    json_auto_t *json = json_pack("{s[[ss]]}", "trial_data", double_quoted(world, trial),
                                  double_quoted(world, run));
    char *text = json_dumps(json, 0);
    const struct bytes bytes = bytes_of(text_of(world, "%s", text));
    free(text);
    return bytes;
}

static void given_trial(struct world *world, const char *file_name, const char *status,
                        int result_at)
{
    const char *trial = text_of(world, "{'trial_id': 't', 'status': '%s'}", status);
    const char *run = text_of(world, "{'last_result_time': %d}", EPOCH + result_at);
    assert_string_equal(import(world, file_name, snapshot_of(world, trial, run)), "");
}

static void a_recorded_snapshot_gives_its_trials(void **state)
{
    struct world *world = *state;
    const struct bytes recorded =
        read_file(world, SOURCE_DIR "/tests/fixtures/recordings/train-v1/"
                                    "session_2026-12-25_05-19-36_864288_7/lr-sweep/"
                                    "experiment_state-2026-12-25_05-20-21.json");

    assert_string_equal(import(world, OLDER, recorded), "");

    assert_field(get(world, "/api/v1/trials/e197b_00001"), "trainable_name", "objective");
    assert_field(get(world, "/api/v1/trials/e197b_00001"), "config.x", "2");
    assert_field(get(world, "/api/v1/summary/trials?experiment=sweep"), "groups.*.key", "sweep");
}

static void a_running_trial_would_resume_as_pending(void **state)
{
    struct world *world = *state;
    given_trial(world, OLDER, "RUNNING", 5);
    assert_field(get(world, "/api/v1/trials/t"), "resume_status", "PENDING");
    given_trial(world, OLDER, "PAUSED", 6);
    assert_field(get(world, "/api/v1/trials/t"), "resume_status", "PAUSED");
}

static void the_newest_snapshot_wins_whenever_it_is_read(void **state)
{
    struct world *world = *state;
    given_trial(world, NEWER, "RUNNING", 5);
    given_trial(world, OLDER, "ERROR", 5);
    assert_field(get(world, "/api/v1/trials/t"), "status", "RUNNING");

    given_trial(world, NEWER, "TERMINATED", 2000);
    given_trial(world, NEWER, "RUNNING", 1900);
    assert_field(get(world, "/api/v1/summary/trials"), "by_status", "{'TERMINATED':1}");
}

static void nan_is_read_pickles_stay_hex_and_secrets_go(void **state)
{
    struct world *world = *state;
    const struct bytes snapshot = snapshot_of(
        world,
        "{'trial_id': 't', 'status': 'ERROR', 'config': {'env_vars': {'K': 'v'}, "
        "'f': {'_type': 'CLOUDPICKLE_FALLBACK', 'value': '8005'}}}",
        "{'num_failures': 2, 'last_result': {'loss': NaN, 'best': -Infinity, 'text': 'NaN'}}");

    assert_string_equal(import(world, OLDER, snapshot), "");

    const struct reply *trial = get(world, "/api/v1/trials/t");
    assert_field(trial, "last_result", "{'loss':'NaN','best':'-Infinity','text':'NaN'}");
    assert_field(trial, "config.f.value", "8005");
    assert_field(trial, "config.env_vars.K", "[redacted]");
    assert_field(trial, "num_failures", "2");
}

static void a_trial_with_a_status_that_we_do_not_know_has_none(void **state)
{
    struct world *world = *state;
    assert_string_equal(
        import(world, OLDER, snapshot_of(world, "{'trial_id': 't', 'status': 'ODD'}", "{}")), "");
    assert_field(get(world, "/api/v1/trials/t"), "status", "null");
}

static void what_cannot_be_read_is_named(void **state)
{
    struct world *world = *state;
    assert_contains(
        import(world, OLDER, snapshot_of(world, "{'trial_id': 't', 'status': []}", "{}")),
        "trial_data[0]: status: expected");
    assert_contains(import(world, OLDER, bytes_of("{}")), "trial_data: missing");
    assert_contains(import(world, OLDER, bytes_of("{\"trial_data\": [")), "invalid JSON");
    assert_ids(get(world, "/api/v1/trials"), "");
}

static void a_snapshot_is_known_by_its_name(void **state)
{

    assert_true(tune_is_state_file(OLDER));
    assert_true(tune_is_state_file(OLDER ".gz"));
    assert_false(tune_is_state_file("basic-variant-state-2027.json"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_recorded_snapshot_gives_its_trials),
        WORLD_TEST(a_running_trial_would_resume_as_pending),
        WORLD_TEST(the_newest_snapshot_wins_whenever_it_is_read),
        WORLD_TEST(nan_is_read_pickles_stay_hex_and_secrets_go),
        WORLD_TEST(a_trial_with_a_status_that_we_do_not_know_has_none),
        WORLD_TEST(what_cannot_be_read_is_named),
        cmocka_unit_test(a_snapshot_is_known_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
