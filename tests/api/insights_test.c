/* Failures and usage across runs and clusters. */
#include "tests/support/events.h"

#define FAILURES "/api/v1/insights/failures?"
#define LISTED "/api/v1/failures?"
#define USAGE "/api/v1/insights/usage?"

#define CRASH "[Rank 0 Error Snippet]:\\nA worker health check failed."
#define NAN_AT(step) "[Rank 1 Error Snippet]:\\nValueError: nan at step " step

static void given_posted(struct world *world, const char *path, const char *members, int64_t start,
                         int64_t end)
{
    assert_status(post(world, text_of(world, "/api/v1/%s", path),
                       text_of(world, "{%s, 'start_time': '%s', 'end_time': '%s'}", members,
                               time_text(world, start), time_text(world, end))),
                  201);
}

/* Half an hour on four GPUs. Rank 0 is on node e0 at 10.0.0.1, and ranks 1 and 2 at 10.0.0.2. */
static void given_half_hour(struct world *world, const char *run, const char *status,
                            const char *detail, int64_t start)
{
    given_posted(
        world, text_of(world, "runs/%s/attempts", run),
        text_of(world,
                "'status': '%s', 'status_detail': '%s', 'resources': [{'GPU': 4, 'CPU': 2, "
                "'TPU': 1}], 'workers': [{'node_id': 'e0', 'node_ip': '10.0.0.1'}, "
                "{'node_ip': '10.0.0.2'}, {'node_ip': '10.0.0.2'}]",
                status, detail),
        start, start + 1800);
}

static void given_history(struct world *world)
{
    given_posted(world, "runs?cluster=c1&cluster_name=prod",
                 "'id': 'a', 'name': 'bert', 'status': 'ERRORED', 'labels': {'team': 'nlp'}",
                 -90000, -84600);
    given_half_hour(world, "a", "ERRORED", CRASH, -90000);
    given_half_hour(world, "a", "ERRORED", CRASH, -88200);
    given_half_hour(world, "a", "ERRORED", NAN_AT("7"), -86400);
    given_posted(world, "runs?cluster=c2",
                 "'id': 'b', 'name': 'bert', 'status': 'FINISHED', 'labels': {'team': 'vision'}",
                 -3600, 0);
    given_half_hour(world, "b", "ERRORED", CRASH, -3600);
    given_half_hour(world, "b", "FINISHED", "", -1800);
    given_posted(world, "runs?cluster=c2",
                 "'id': 'c', 'name': 'vit', 'status': 'ERRORED', 'status_detail': 'ValueError: nan "
                 "at step 912'",
                 100, 1000);
}

static void failures_are_grouped_by_cause_unless_told_otherwise(void **state)
{
    struct world *world = *state;
    given_history(world);
    const struct reply *reply = get(world, FAILURES);

    assert_string_equal(reply->body.data, get(world, FAILURES "group_by=cause")->body.data);
    assert_field(reply, "failures", "5");
    assert_field(reply, "gpu_hours", "8");
    assert_field(reply, "groups.*.key", "worker_crashed user_error");
    assert_field(reply, "groups.*.failures", "3 2");
    assert_field(reply, "groups.*.gpu_hours", "6 2");
    assert_field(reply, "groups.*.run_count", "2 2");
    assert_field(reply, "groups.0.runs.*.id", "b a");
    assert_field(reply, "groups.0.runs.*.cluster", "c2 c1");
    assert_field(reply, "groups.1.runs.*.name", "vit bert");
    assert_field(reply, "groups.1.latest.message", "ValueError: nan at step 912");
    assert_time(reply, "groups.0.latest_time", -1800);
}

static void a_signature_gathers_one_error_and_finds_its_runs(void **state)
{
    struct world *world = *state;
    given_history(world);
    given_posted(world, "runs", "'status': 'ERRORED', 'status_detail': 'OSError: full'", 1, 2);
    const struct reply *reply = get(world, FAILURES "group_by=signature");

    assert_field(reply, "groups.*.by_cause",
                 "{'worker_crashed':3} {'user_error':2} {'user_error':1}");
    assert_ids(get(world, text_of(world, "/api/v1/runs?failure_signature=%s",
                                  reply_field(reply, "groups.1.key"))),
               "c a");
}

static void failures_by_node_stand_beside_the_attempts_hosted_in_any_cluster(void **state)
{
    struct world *world = *state;
    given_history(world);
    const struct reply *reply = get(world, FAILURES "group_by=node");

    assert_field(reply, "groups.*.key", "10.0.0.1 null 10.0.0.2");
    assert_field(reply, "groups.*.failures", "3 1 1");
    assert_field(reply, "groups.*.attempts_hosted", "5 null 5");
    assert_field(reply, "groups.0.runs.*.cluster", "c2 c1");
    assert_field(get(world, FAILURES "group_by=node&cluster=prod"), "groups.*.attempts_hosted",
                 "3 3");
}

static void every_group_counts_what_its_list_holds(void **state)
{
    static const char *const groupings[][2] = {{"cause", "cause"},
                                               {"signature", "signature"},
                                               {"node", "host"},
                                               {"category", "category"},
                                               {"blame", "blame"}};
    struct world *world = *state;
    given_history(world);
    /* It cuts run `a` in two. */
    const char *span = text_of(world, "failed_since=%s", time_text(world, -86400));
    for (size_t i = 0; i < COUNT(groupings); i++) {
        const struct reply *reply =
            get(world, text_of(world, FAILURES "%s&group_by=%s", span, groupings[i][0]));
        const json_t *groups = json_object_get(reply->json, "groups");
        assert_field(reply, "failures", "4");
        for (size_t k = 0; k < json_array_size(groups); k++) {
            const json_t *group = json_array_get(groups, k);
            const char *key = json_string_value(json_object_get(group, "key"));
            const struct reply *list = get(
                world, text_of(world, LISTED "%s&%s=%s", span, groupings[i][1], key ? key : ""));
            assert_int_equal(json_array_size(json_object_get(list->json, "items")),
                             json_integer_value(json_object_get(group, "failures")));
            assert_string_equal(reply_field(list, "items.0"),
                                reply_field(reply, text_of(world, "groups.%zu.latest_item", k)));
        }
    }
}

static void failures_are_listed_newest_first_a_page_at_a_time(void **state)
{
    struct world *world = *state;
    given_history(world);
    given_half_hour(world, "b", "ERRORED", CRASH, -3600); /* ties with another */
    const struct reply *all = get(world, LISTED), *page = NULL;
    assert_field(all, "items.*.run_id", "c b b a a a");
    assert_field(all, "items.*.host", "null 10.0.0.1 10.0.0.1 10.0.0.2 10.0.0.1 10.0.0.1");
    assert_field(all, "items.0.kind", "runs");
    for (int i = 0; i < 6; i++) {
        page = get(world, text_of(world, LISTED "limit=1&after=%s",
                                  page ? reply_field(page, "next") : ""));
        assert_field(page, "total", "6");
        assert_ids(page, reply_field(all, text_of(world, "items.%d.id", i)));
    }
    assert_field(page, "next", "null");
    assert_field(get(world, FAILURES "cause=user_error"), "groups.0.runs.*.attempt_id",
                 text_of(world, "null %s", reply_field(all, "items.3.id")));
    assert_field(
        get(world, text_of(world, LISTED "cluster=prod&failed_until=%s", time_text(world, -86400))),
        "total", "2");
}

static void a_job_is_a_failure_of_its_own_unless_a_run_of_it_failed(void **state)
{
    struct world *world = *state;
    given_submission(world, .id = "alone", .state = "FAILED", .at = 30, .start = 1, .end = 30);
    given_submission(world, .id = "trains", .state = "FAILED", .at = 20, .start = 1, .end = 20);
    given_driver(world, .id = "01000000", .submission = "trains", .at = 20, .start = 1, .end = 20);
    given_run(world, .id = "r", .job = "01000000", .state = "ERRORED", .at = 19, .start = 2,
              .end = 19);

    assert_ids(get(world, LISTED), "r");
    assert_ids(get(world, LISTED "kind=attempts,runs,jobs"), "alone r");
    assert_ids(get(world, LISTED "kind=jobs&cluster=other"), "");
    assert_field(get(world, FAILURES "kind=jobs"), "groups.*.run_count", "0");
    assert_problem(get(world, LISTED "kind=jobs&name=x"), 400, "only cluster and team apply");
    assert_problem(get(world, LISTED "kind=tasks"), 400, "expected attempts, runs or jobs");
    assert_problem(get(world, LISTED "failed_since=then"), 400, "failed_since");
    assert_problem(get(world, LISTED "after=x"), 400, "after");
}

static void the_attempts_that_a_host_held_can_be_listed(void **state)
{
    struct world *world = *state;
    given_history(world);
    const char *since = time_text(world, -86400);
    assert_field(
        get(world, text_of(world, FAILURES "group_by=node&host=10.0.0.1&failed_since=%s", since)),
        "groups.*.attempts_hosted", "4");
    assert_field(get(world, text_of(world, "/api/v1/attempts?host=10.0.0.1&since=%s", since)),
                 "items.*.run_id", "b b a a");
    assert_field(get(world, "/api/v1/summary/attempts?host=10.0.0.2,10.0.0.1"), "total", "5");
    assert_ids(get(world, "/api/v1/attempts?host=10.0.0"), "");
    assert_ids(get(world, "/api/v1/attempts?host!=10.0.0.1"), "");
}

static void a_host_name_outranks_an_address(void **state)
{
    struct world *world = *state;
    given_history(world);
    for (int cluster = 1; cluster <= 2; cluster++)
        given(world,
              double_quoted(world, text_of(world,
                                           "{'source_type': 'RUNLEDGER_POLLED', 'cluster': 'c%d', "
                                           "'list': 'hosts', 'timestamp_ns': 1800000200000000000, "
                                           "'event_data': {'nodeId': 'e0', 'hostname': 'gpu-7'}}",
                                           cluster)));
    const struct reply *reply = get(world, FAILURES "group_by=node");

    assert_field(reply, "groups.0.key", "gpu-7");
    assert_field(reply, "groups.0.failures", "3");
    assert_field(reply, "groups.0.attempts_hosted", "5");
}

static void a_group_lists_its_newest_runs_and_counts_them_all(void **state)
{
    struct world *world = *state;
    for (int i = 1; i <= 25; i++)
        given_posted(world, "runs", text_of(world, "'id': 'r%d', 'status': 'ERRORED'", i), 0, i);
    const struct reply *reply = get(world, FAILURES);

    assert_field(reply, "groups.0.run_count", "25");
    assert_field(reply, "groups.0.runs.0.id", "r25");
    assert_field(reply, "groups.0.runs.19.id", "r6");
    assert_field(reply, "groups.0.runs.20.id", "(missing)");
}

static void both_take_the_filters_of_the_list_of_runs(void **state)
{
    static const struct {
        const char *filter, *failures, *runs;
    } cases[] = {
        {"cluster=prod", "3", "1"},    {"name=bert", "4", "2"},
        {"status!=errored", "1", "1"}, {"label.team=vision", "1", "1"},
        {"since=3h", "2", "2"},        {"until=3h", "3", "1"},
        {"q=912", "1", "1"},           {"gpu_hours.gte=5", "3", "1"},
        {"restarts.gte=1", "4", "2"},  {"failure_cause=user_error", "4", "2"},
        {"id=b,c&goodput=", "2", "2"}, {"job_id=nightly", "0", "0"},
    };
    struct world *world = *state;
    given_history(world);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_field(get(world, text_of(world, FAILURES "group_by=node&%s", cases[i].filter)),
                     "failures", cases[i].failures);
        assert_field(get(world, text_of(world, USAGE "%s", cases[i].filter)), "total",
                     cases[i].runs);
    }
}

static void usage_is_summed_in_all_and_by_cluster(void **state)
{
    struct world *world = *state;
    given_history(world);
    const struct reply *reply = get(world, USAGE);

    assert_field(reply, "group_by", "cluster");
    assert_field(reply, "by_status", "{'FINISHED':1,'ERRORED':2}");
    assert_field(reply, "restarts", "3");
    assert_field(reply, "duration_s", "9900");
    assert_field(reply, "goodput", "null");
    assert_field(reply, "resource_hours", "{'CPU':5,'GPU':10,'TPU':2.5}");
    assert_field(reply, "failed_resource_hours", "{'CPU':4,'GPU':8,'TPU':2}");
    assert_field(reply, "groups.*.key", "c1 c2");
    assert_field(reply, "groups.*.total", "1 2");
    assert_field(reply, "groups.*.gpu_hours", "6 4");
    assert_field(reply, "groups.*.cpu_hours", "3 2");
    assert_field(reply, "groups.*.failed_gpu_hours", "6 2");
    assert_field(reply, "groups.*.failed_cpu_hours", "3 1");
}

static void usage_is_grouped_by_name_day_or_label(void **state)
{
    struct world *world = *state;
    given_history(world);

    assert_field(get(world, USAGE "group_by=name"), "groups.*.key", "bert vit");
    assert_field(get(world, USAGE "group_by=name"), "groups.*.gpu_hours", "10 0");
    assert_field(get(world, USAGE "group_by=day"), "groups.*.key", "2027-01-14 2027-01-15");
    assert_field(get(world, USAGE "group_by=day"), "groups.*.total", "1 2");
    assert_field(get(world, USAGE "group_by=label.team"), "groups.*.key", "nlp vision null");
    assert_field(get(world, USAGE "group_by=label.none"), "groups.*.total", "3");
}

static void goodput_of_many_runs_is_weighted_by_time_and_leaves_out_the_unseen(void **state)
{
    struct world *world = *state;
    given_run(world, "unseen", "FINISHED", 2000, 1, 2000);
    given_run(world, "stuck", "SCHEDULING", NOW - 100, NOW - 100);
    given_run(world, "busy", "RUNNING", NOW - 300, NOW - 300);

    assert_field(get(world, USAGE), "goodput", "0.75");
    assert_field(get(world, USAGE), "running_s", "300");
}

static void an_empty_history_has_no_groups(void **state)
{
    struct world *world = *state;
    assert_field(get(world, FAILURES "group_by=node"), "",
                 "{'failures':0,'gpu_hours':0,'lost_gpu_hours':0,'wasted_gpu_hours':0,'group_by':'"
                 "node','groups':[]}");
    assert_field(get(world, USAGE), "groups", "[]");
    assert_field(get(world, USAGE), "resource_hours", "{}");
}

static void bad_parameters_are_named(void **state)
{
    struct world *world = *state;
    assert_problem(get(world, FAILURES "group_by=day"), 400,
                   "cause, signature, node, category or blame");
    assert_problem(get(world, FAILURES "group_by="), 400, "group_by");
    assert_problem(get(world, FAILURES "colour=red"), 400, "colour");
    assert_problem(get(world, FAILURES "since=soon"), 400, "since");
    assert_problem(get(world, USAGE "group_by=cause"), 400,
                   "cluster, name, team, day or label.KEY");
    assert_problem(get(world, USAGE "group_by=label."), 400, "label.KEY");
    assert_problem(get(world, USAGE "goodput.gte=high"), 400, "goodput");
    assert_problem(get(world, USAGE "limit=1"), 400, "limit");
    assert_problem(get(world, USAGE "gpu_rate=1"), 400, "gpu_rate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(failures_are_grouped_by_cause_unless_told_otherwise),
        WORLD_TEST(a_signature_gathers_one_error_and_finds_its_runs),
        WORLD_TEST(failures_by_node_stand_beside_the_attempts_hosted_in_any_cluster),
        WORLD_TEST(every_group_counts_what_its_list_holds),
        WORLD_TEST(failures_are_listed_newest_first_a_page_at_a_time),
        WORLD_TEST(a_job_is_a_failure_of_its_own_unless_a_run_of_it_failed),
        WORLD_TEST(the_attempts_that_a_host_held_can_be_listed),
        WORLD_TEST(a_host_name_outranks_an_address),
        WORLD_TEST(a_group_lists_its_newest_runs_and_counts_them_all),
        WORLD_TEST(both_take_the_filters_of_the_list_of_runs),
        WORLD_TEST(usage_is_summed_in_all_and_by_cluster),
        WORLD_TEST(usage_is_grouped_by_name_day_or_label),
        WORLD_TEST(goodput_of_many_runs_is_weighted_by_time_and_leaves_out_the_unseen),
        WORLD_TEST(an_empty_history_has_no_groups),
        WORLD_TEST(bad_parameters_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
