/* The labelled failures, what must not change their diagnosis, and a site's own rules. */
#include "tests/support/failure_cases.h"

#include "store/base/text.h"
#include "store/model/kinds.h"

#define CUDA_OOM "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate "

static const json_t *answer_by(struct world *world, const struct rulebook *book,
                               const struct failure_evidence *evidence)
{
    const char *json = diagnose(book, evidence, &world->arena).json;
    return strict_json(world, json, strlen(json));
}

static const json_t *answer_to(struct world *world, const struct failure_case *example)
{
    const struct failure_evidence evidence = evidence_of_case(world, example);
    return answer_by(world, rulebook_built_in(), &evidence);
}

static const char *member(struct world *world, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    assert_non_null(value);
    if (json_is_integer(value))
        return text_of(world, "%d", (int)json_integer_value(value));
    return json_is_null(value) ? "null" : json_string_value(value);
}

static const char *verdict(struct world *world, const json_t *answer)
{
    return text_of(world, "%s %s %s", member(world, answer, "category"),
                   member(world, answer, "blame"), member(world, answer, "rank"));
}

static struct failure_case case_of(struct world *world, const char *sections)
{
    return parse_failure_case(world, text_of(world, "x x x: x\n%s", sections));
}

static bool is_as_labelled(struct world *world, const struct failure_case *example,
                           const json_t *answer)
{
    const char *blame = member(world, answer, "blame"), *cause = member(world, answer, "cause");
    const char *label =
        text_of(world, "%s %s %s", example->category,
                text_equal(example->blame, "any") ? blame : example->blame, example->rank);
    if (text_equal(verdict(world, answer), label) &&
        (!example->message || strstr(member(world, answer, "message"), example->message)) &&
        (!example->cause || text_equal(cause, example->cause)) &&
        (text_equal(blame, "user") || !text_equal(cause, "user_error")))
        return true;
    print_error("%s\n  is %s, not %s (%s: %s)\n", example->name, verdict(world, answer), label,
                cause, member(world, answer, "message"));
    return false;
}

static void every_case_is_diagnosed_as_it_is_labelled(void **state)
{
    struct failure_case *cases;
    const size_t count = read_failure_cases(*state, &cases);
    size_t right = 0;
    for (size_t i = 0; i < count; i++)
        right += is_as_labelled(*state, &cases[i], answer_to(*state, &cases[i]));
    print_message("%zu of %zu cases\n", right, count);
    assert_int_equal(right, count);
}

static void every_category_has_several_cases(void **state)
{
    struct failure_case *cases;
    const size_t count = read_failure_cases(*state, &cases);
    for (size_t category = 0; category < CATEGORY_COUNT; category++) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++)
            found += text_equal(cases[i].category, categories[category].name);
        assert_string_equal(found > 1 ? "" : categories[category].name, "");
    }
}

static void evidence_quotes_the_lines_that_it_points_at(void **state)
{
    struct world *world = *state;
    struct failure_case *cases;
    size_t quotes = 0;
    for (size_t i = read_failure_cases(world, &cases); i--;) {
        const struct failure_evidence evidence = evidence_of_case(world, &cases[i]);
        const json_t *entries = json_object_get(answer_to(world, &cases[i]), "evidence"), *entry;
        size_t at;
        json_array_foreach (entries, at, entry) {
            if (!text_equal(member(world, entry, "kind"), "logs"))
                continue;
            const char *id = member(world, entry, "id");
            const struct output *output =
                &evidence.outputs[id[3] == '-' ? CASE_RANKS : id[3] - '0'];
            const json_int_t line = json_integer_value(json_object_get(entry, "line"));
            assert_in_range(line, 1, output->count);
            assert_int_equal(
                strncmp(output->lines[line - 1].text, member(world, entry, "text"), 200), 0);
            quotes++;
        }
    }
    assert_true(quotes > 100);
}

static void the_order_of_outputs_and_workers_changes_nothing(void **state)
{
    struct world *world = *state;
    struct failure_case *cases;
    for (size_t i = read_failure_cases(world, &cases); i--;) {
        const struct failure_evidence evidence = evidence_of_case(world, &cases[i]);
        struct output outputs[CASE_RANKS + 1];
        struct suspect suspects[CASE_RANKS];
        for (size_t at = 0; at <= CASE_RANKS; at++)
            outputs[at] = evidence.outputs[CASE_RANKS - at];
        for (size_t at = 0; at < CASE_RANKS; at++)
            suspects[at] = evidence.suspects[(at + 1 + i) % CASE_RANKS];
        struct failure_evidence reordered = evidence;
        reordered.outputs = outputs;
        reordered.suspects = suspects;
        assert_string_equal(diagnose(rulebook_built_in(), &reordered, &world->arena).json,
                            diagnose(rulebook_built_in(), &evidence, &world->arena).json);
    }
}

static void assert_changes_nothing(struct world *world, const struct failure_case *plain,
                                   const struct failure_case *changed)
{
    const json_t *answers[] = {answer_to(world, plain), answer_to(world, changed)};
    const char *texts[2];
    for (size_t i = 0; i < 2; i++)
        texts[i] = text_of(world, "%s: %s %s", plain->name, verdict(world, answers[i]),
                           member(world, answers[i], "signature"));
    assert_string_equal(texts[1], texts[0]);
}

static void an_earlier_failure_that_a_rank_trained_on_after_changes_nothing(void **state)
{
    struct world *world = *state;
    struct failure_case *cases;
    struct dice dice = {17};
    const size_t count = read_failure_cases(world, &cases);
    for (size_t i = 0; i < 3 * count; i++) {
        struct failure_case changed = cases[i % count];
        for (size_t rank = 0; rank < CASE_RANKS; rank++)
            if (strstr(changed.logs[rank], " loss"))
                changed.logs[rank] =
                    text_of(world, "%s\nstep 1 loss 9.1\n%s",
                            cases[dice_roll(&dice, count)].logs[dice_roll(&dice, CASE_RANKS)],
                            changed.logs[rank]);
        assert_changes_nothing(world, &cases[i % count], &changed);
    }
}

static void noise_at_shutdown_changes_nothing(void **state)
{
    static const char *const noises[] = {
        "[W930 12:30:00.1 ProcessGroupNCCL.cpp:1250] Warning: WARNING: process group has NOT been "
        "destroyed\n",
        "resource_tracker.py:254: UserWarning: There appear to be 4 leaked semaphore objects\n",
        "Exception ignored in: <function Loader.__del__ at 0x7f3a>\nTraceback (most recent call "
        "last):\n"
        "  File \"loader.py\", line 9, in __del__\n    self.close()\nAttributeError: no attribute "
        "'pool'\n",
        "12:30:00 WARNING upload failed (No space left on device), will retry\n",
        "gpu-1:7:9 [0] NCCL INFO comm 0x1b838b90 rank 1 nranks 4 - Abort COMPLETE\n",
        "*** SIGTERM received at time=1790497750 on cpu 3 ***\n",
    };
    struct world *world = *state;
    struct failure_case *cases;
    struct dice dice = {18};
    const size_t count = read_failure_cases(world, &cases);
    for (size_t i = 0; i < 3 * count; i++) {
        struct failure_case changed = cases[i % count];
        for (size_t rank = 0; rank < CASE_RANKS; rank++) {
            /* A signal is no noise in the log of a rank that then vanished. */
            const size_t choices = COUNT(noises) - (strstr(changed.detail, "health check") != NULL);
            if (*changed.logs[rank])
                changed.logs[rank] =
                    text_of(world, "%s%s", changed.logs[rank], noises[dice_roll(&dice, choices)]);
        }
        assert_changes_nothing(world, &cases[i % count], &changed);
    }
}

static void a_log_that_came_twice_changes_nothing(void **state)
{
    struct world *world = *state;
    struct failure_case *cases;
    for (size_t i = read_failure_cases(world, &cases); i--;) {
        struct failure_case changed = cases[i];
        for (size_t rank = 0; rank < CASE_RANKS; rank++)
            changed.logs[rank] = repeated(world, changed.logs[rank], 2);
        assert_changes_nothing(world, &cases[i], &changed);
    }
}

static void progress_in_another_log_does_not_undo_a_crash(void **state)
{
    struct world *world = *state;
    const struct failure_case example =
        case_of(world, "--- prints 1\nFatal Python error: Segmentation fault\n--- vanishes 1\n");
    struct failure_evidence evidence = evidence_of_case(world, &example);
    const struct output_line late = {"stdout", 1, .text = "step 200 loss 2.17"};
    const struct output outputs[] = {evidence.outputs[1], {1, &late, 1}};
    evidence.outputs = outputs;
    evidence.output_count = COUNT(outputs);

    assert_string_equal(verdict(world, answer_by(world, rulebook_built_in(), &evidence)),
                        "segfault unknown 1");
}

static const char *signature_of(struct world *world, const char *sections)
{
    const struct failure_case example = case_of(world, sections);
    return member(world, answer_to(world, &example), "signature");
}

static void signatures_join_repeats_and_separate_causes(void **state)
{
#define CRASH(rank, frame)                                                    \
    "--- prints " rank "\nFatal Python error: Segmentation fault\n\nStack:\n" \
    "  File " frame "\n--- vanishes " rank "\n"
    static const char *const repeats[][2] = {
        {"--- raises 0\n" CUDA_OOM "2 GiB. GPU 0 has 3 MiB free.\n",
         "--- raises 3\n" CUDA_OOM "9 MiB. Process 7 has the rest.\n"},
        {"--- raises 1\nOSError: [Errno 28] No space left on device: 'a.pt'\n",
         "--- raises 2\nOSError: [Errno 28] No space left on device\n"},
        {"--- prints 1\nNCCL WARN NET/IB : Got completion from peer alpha<1> with status=12\n--- "
         "aborts 1\n",
         "--- prints 2\nNCCL WARN NET/IB : Got completion from peer bravo<2> with status=12\n--- "
         "aborts 2\n"},
        {"--- times-out 0,1,2\n--- aborts 0\n", "--- times-out 1,2,3\n--- aborts 3\n"},
        {CRASH("1", "\"/a/ops.py\", line 8 in pack"), CRASH("2", "\"/b/ops.py\", line 9 in pack")},
        {CRASH("1", "\"/a/ops.py\", line 8 in decode"),
         CRASH("0", "\"/a/ops.py\", line 8 in decode")},
        {"--- vanishes 1\n", "--- vanishes 2\n"},
        {"--- raises 1\nModuleNotFoundError: No module named 'a'\n",
         "--- raises 0,1,2,3\nModuleNotFoundError: No module named 'a'\n"},
        {"--- raises 1\nModuleNotFoundError: No module named 'b'\n",
         "--- raises 2\nModuleNotFoundError: No module named 'b'\n"},
    };
    for (size_t i = 0; i < COUNT(repeats); i++) {
        const char *signature = signature_of(*state, repeats[i][0]);
        assert_string_equal(signature_of(*state, repeats[i][1]), signature);
        for (size_t other = 0; other < i; other++)
            assert_string_not_equal(signature_of(*state, repeats[other][0]), signature);
    }
}

static void a_hang_is_told_with_the_culprits_last_line_and_who_reported_it(void **state)
{
    struct world *world = *state;
    const struct failure_case example = case_of(world, "--- times-out 0,1,3\n--- aborts 0\n");
    const json_t *answer = answer_to(world, &example),
                 *evidence = json_object_get(answer, "evidence");

    assert_string_equal(verdict(world, answer), "collective_timeout unknown 2");
    assert_string_equal(member(world, answer, "node_id"), "e1");
    assert_string_equal(member(world, answer, "reported_by_rank"), "0");
    assert_int_equal(json_array_size(evidence), 3);
    assert_contains(member(world, json_array_get(evidence, 1), "text"), "Watchdog caught");
    assert_string_equal(member(world, json_array_get(evidence, 2), "world_rank"), "2");
    assert_contains(member(world, json_array_get(evidence, 2), "text"), "step 200");
}

static void one_silent_rank_is_found_among_thousands(void **state)
{
    enum { RANKS = 4096, SILENT = 2777 };
    struct world *world = *state;
    const struct failure_case example = case_of(world, "--- times-out 0\n--- aborts 0\n");
    struct failure_evidence evidence = evidence_of_case(world, &example);
    struct output *outputs = ARENA_NEW(&world->arena, struct output, RANKS);
    for (int64_t rank = 0; rank < RANKS; rank++) {
        outputs[rank] = evidence.outputs[rank == SILENT];
        outputs[rank].rank = rank;
    }
    evidence.outputs = outputs;
    evidence.output_count = RANKS;

    assert_string_equal(verdict(world, answer_by(world, rulebook_built_in(), &evidence)),
                        "collective_timeout unknown 2777");
}

static void a_job_takes_the_diagnosis_of_the_run_that_it_died_of(void **state)
{
    struct world *world = *state;
    const struct failure_case of_run =
        case_of(world, "--- run\nOSError: [Errno 28] No space left on device\n");
    const struct failure_evidence run = evidence_of_case(world, &of_run);
    const struct diagnosis known = diagnose(rulebook_built_in(), &run, &world->arena);
    run.record->values[RUN_FAILURE] = value_text(known.json);
    run.record->values[RUN_FAILURE_CAUSE] = value_text(known.cause);
    run.record->values[RUN_FAILURE_SIGNATURE] = value_text(known.signature);
    static const char *const jobs[][2] = {
        {"--- job 1\n(RayTrainWorker pid=7) step 3 loss 1.2\n", "disk_full"},
        {"--- job 1\nray.train.WorkerGroupError: Training failed due to worker errors:\n"
         "[Rank 0 Error Snippet]:\nRuntimeError: x\n",
         "disk_full"},
        {"--- job 1\nKeyError: 'metrics'\n", "user_exception"},
        {"--- job 137\nstep 3 loss 1.2\n", "driver_lost"},
    };
    for (size_t i = 0; i < COUNT(jobs); i++) {
        const struct failure_case example = case_of(world, jobs[i][0]);
        struct failure_evidence job = evidence_of_case(world, &example);
        job.failed_run = run.record;
        const struct diagnosis found = diagnose(rulebook_built_in(), &job, &world->arena);
        assert_string_equal(found.category, jobs[i][1]);
        assert_int_equal(found.is_inherited, i < 2);
    }
}

static void a_job_whose_actor_died_is_explained_by_that_death(void **state)
{
    struct world *world = *state;
    const struct failure_case example =
        case_of(world, "--- job 1\nray.exceptions.ActorDiedError: The actor died unexpectedly\n");
    struct failure_evidence job = evidence_of_case(world, &example);
    struct record actor = record_new(&actor_kind, "c", "a1", &world->arena);
    actor.phase = PHASE_ENDED;
    actor.values[ACTOR_DEATH_CAUSE] = value_text("{\"oom_context\":{}}");
    job.suspects = &(struct suspect){.actor = &actor};
    job.suspect_count = 1;
    const json_t *answer = answer_by(world, rulebook_built_in(), &job);

    assert_string_equal(verdict(world, answer), "host_oom unknown null");
    assert_string_equal(member(world, json_array_get(json_object_get(answer, "evidence"), 1), "id"),
                        "a1");
}

static const json_t *answer_with_rules(struct world *world, const char *rules, const char *sections)
{
    struct rulebook *book;
    struct error err;
    assert_ok(rulebook_new(&book, rules, &err), err);
    const struct failure_case example = case_of(world, sections);
    const struct failure_evidence evidence = evidence_of_case(world, &example);
    const json_t *answer = answer_by(world, book, &evidence);
    rulebook_free(book);
    return answer;
}

static void a_sites_rules_come_first(void **state)
{
    static const char rules[] = "\xEF\xBB\xBF# ours\r\n"
                                "storage_error  # the filer\r\n"
                                "\tblobfs: lease * EXPIRED \r\n"
                                "\t存储不可用\r\n"
                                "\tadvice: Page the storage team.\r\n"
                                "\r\n"
                                "gpu_hardware\n  healthd: rank {rank} is sick\n"
                                "cuda_oom blame=infrastructure\n  out of memory\n"
                                "harmless\n  probe: Input/output error";
    static const char *const cases[][2] = {
        {"--- raises 2\nRuntimeError: BlobFS:  lease 7 expired\n",
         "storage_error infrastructure 2"},
        {"--- raises 2\nRuntimeError: blobfs: lease 7 unexpired\n", "user_exception user 2"},
        {"--- raises 2\nRuntimeError: 错误存储不可用了\n", "storage_error infrastructure 2"},
        {"--- prints 1\nWARNING blobfs: lease 7 expired\n--- vanishes 1\n",
         "storage_error infrastructure 1"},
        {"--- detail\nhealthd: rank 3 is sick\n", "gpu_hardware infrastructure 3"},
        {"--- raises 0\n" CUDA_OOM "1 GiB\n", "cuda_oom infrastructure 0"},
        {"--- prints 1\nprobe: Input/output error\n--- vanishes 1\n", "unknown unknown 1"},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(verdict(world, answer_with_rules(world, rules, cases[i][0])),
                            cases[i][1]);
    assert_string_equal(member(world, answer_with_rules(world, rules, cases[0][0]), "advice"),
                        "Page the storage team.");
}

static void a_mistake_in_a_sites_rules_is_named_with_its_line(void **state)
{
    struct world *world = *state;
    const char *const cases[][2] = {
        {"\ndisk_ful\n  abc", "line 2: 'disk_ful' is no category"},
        {"disk_full\nquota reached", "line 2: 'quota' is no category (a phrase must be indented): "
                                     "use one of unknown, cuda_oom"},
        {"disk_full blame=ops\n  abc",
         "line 1: 'ops' is no blame: use one of unknown, user, infrastructure"},
        {"disk_full cause=disk\n  abc", "line 1: 'disk' is no cause"},
        {"disk_full cause=user_error\n  abc", "line 1: cause=user_error needs blame=user"},
        {"disk_full rank=-1\n  abc", "line 1: '-1' is no rank"},
        {"# old\rdisk_full blame=\r  abc", "line 2: '' is no blame"},
        {"disk_full loud\n  abc", "line 1: 'loud' is no option"},
        {"  abc", "line 1: a phrase needs a category above it"},
        {"advice: x", "line 1: advice needs a category above it"},
        {"disk_full\n  advice:", "line 2: advice must have 1 to 300 bytes"},
        {"disk_full\nsegfault\n  abc", "line 1: this category has no indented phrase under it"},
        {"disk_full\n  abc\n\nsegfault\n", "line 4: this category has no indented phrase under it"},
        {"disk_full\n  * {rank} *", "line 2: a phrase needs at least 3 characters"},
        {"disk_full\n  caf\xE9", "line 2: this is not UTF-8"},
        {text_of(world, "disk_full\n  %0201d", 1), "line 2: a phrase can have at most 200 bytes"},
        {text_of(world, "disk_full\n%s", repeated(world, " abc\n", 1001)),
         "line 1002: a file can have at most 1000 phrases"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct rulebook *book;
        struct error err;
        assert_false(rulebook_new(&book, cases[i][0], &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static int64_t version_with(const char *rules)
{
    struct rulebook *book;
    struct error err;
    assert_ok(rulebook_new(&book, rules, &err), err);
    const int64_t version = rulebook_version(book);
    rulebook_free(book);
    assert_true(version > 0);
    return version;
}

static void the_version_changes_with_any_rule_but_not_with_a_comment(void **state)
{
    static const char *const files[] = {NULL,
                                        "segfault\n abc",
                                        "segfault\n abd",
                                        "disk_full\n abc",
                                        "segfault vague\n abc",
                                        "segfault blame=user\n abc",
                                        "segfault\n abc\n advice: x"};
    for (size_t i = 0; i < COUNT(files); i++)
        for (size_t other = 0; other < i; other++)
            assert_int_not_equal(version_with(files[i]), version_with(files[other]));
    assert_int_equal(version_with("# none yet\n"), rulebook_version(rulebook_built_in()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_case_is_diagnosed_as_it_is_labelled),
        WORLD_TEST(every_category_has_several_cases),
        WORLD_TEST(evidence_quotes_the_lines_that_it_points_at),
        WORLD_TEST(the_order_of_outputs_and_workers_changes_nothing),
        WORLD_TEST(an_earlier_failure_that_a_rank_trained_on_after_changes_nothing),
        WORLD_TEST(noise_at_shutdown_changes_nothing),
        WORLD_TEST(a_log_that_came_twice_changes_nothing),
        WORLD_TEST(progress_in_another_log_does_not_undo_a_crash),
        WORLD_TEST(signatures_join_repeats_and_separate_causes),
        WORLD_TEST(a_hang_is_told_with_the_culprits_last_line_and_who_reported_it),
        WORLD_TEST(one_silent_rank_is_found_among_thousands),
        WORLD_TEST(a_job_takes_the_diagnosis_of_the_run_that_it_died_of),
        WORLD_TEST(a_job_whose_actor_died_is_explained_by_that_death),
        WORLD_TEST(a_sites_rules_come_first),
        WORLD_TEST(a_mistake_in_a_sites_rules_is_named_with_its_line),
        WORLD_TEST(the_version_changes_with_any_rule_but_not_with_a_comment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
