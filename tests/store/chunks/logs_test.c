/* Logs in the store: what is posted comes back, however it was cut, repeated, merged or moved. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/admin/check.h"
#include "store/admin/compact.h"
#include "store/chunks/log_chunk.h"
#include "tests/support/events.h"

#define LINES "/api/v1/runs/r/lines"

static int run_setup(void **state)
{
    world_setup(state);
    assert_status(post(*state, "/api/v1/runs", "{'id': 'r'}"), 201);
    return 0;
}

#define RUN_TEST(test) cmocka_unit_test_setup_teardown(test, run_setup, world_teardown)

static const struct reply *append(struct world *world, const char *text)
{
    return request(world, "POST", LINES, bytes_of(text));
}

static const struct reply *append_at(struct world *world, size_t offset, struct bytes text)
{
    return request(world, "POST", text_of(world, LINES "?offset=%zu", offset), text);
}

static const struct reply *the_log(struct world *world)
{
    const char *id = reply_field(get(world, "/api/v1/logs"), "items.0.id");
    return get(world, text_of(world, "/api/v1/logs/%s", id));
}

static int64_t figure(struct world *world, const char *name)
{
    return strtoll(reply_field(the_log(world), name), NULL, 10);
}

static const struct reply *get_range(struct world *world, const char *range)
{
    const char *target = text_of(world, "/api/v1/logs/%s/text", reply_field(the_log(world), "id"));
    return request(world, "GET", target, .header = {range ? "Range" : NULL, range});
}

static struct bytes text_of_log(struct world *world)
{
    return get_range(world, NULL)->body;
}

static void collect_fault(void *faults, const char *fault)
{
    buffer_put_listed(faults, fault);
}

static const char *faults_of(struct world *world)
{
    SCOPED(buffer) faults = {0};
    struct error err;
    int64_t records;
    assert_ok(check_database(world->options.location, &world->options.scrubber, collect_fault,
                             &faults, &records, &err),
              err);
    return text_of(world, "%s", buffer_text(&faults));
}

static void compact(struct world *world)
{
    struct error err;
    for (bool has_more = true; has_more;)
        assert_ok(compact_some_logs(world->api.store, &has_more, &err), err);
}

static void assert_same_log(struct world *world, struct world *other)
{
    static const char *const fields[] = {"id",   "file",       "run_id",
                                         "size", "line_count", "dropped_bytes"};
    assert_string_equal(text_of_log(other).data, text_of_log(world).data);
    for (size_t i = 0; i < COUNT(fields); i++)
        assert_field(the_log(other), fields[i], reply_field(the_log(world), fields[i]));
    assert_string_equal(faults_of(other), "");
}

static void assert_survives_export(struct world *world)
{
    static const char *const formats[] = {"json", "protobuf"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct world *copy = another_world(world);
        const struct bytes export =
            get(world, text_of(world, "/api/v1/export?logs=true&format=%s", formats[i]))->body;
        for (int times = 0; times < 2; times++)
            assert_field(request(copy, "POST", "/api/v1/events", export), "errors", "[]");
        assert_same_log(world, copy);
    }
}

static const char *numbered_lines(struct world *world, int from, int to)
{
    SCOPED(buffer) text = {0};
    for (int i = from; i < to; i++)
        buffer_printf(&text, "step %07d loss %d\n", i, i * 7919 % 1000);
    return text_of(world, "%s", buffer_text(&text));
}

static void any_bytes_come_back_as_they_were_written(void **state)
{
    struct world *world = *state;
    static const char odd[] = "\x1b[31mred\x1b[0m\r10%\r20%\n\n\xff\xfe\0nul\r\nunfinished";
    const struct bytes text = {odd, sizeof odd - 1};
    const struct reply *reply =
        request(world, "POST", LINES "?world_rank=0&stream=stderr&attempt_id=a", text);

    assert_field(reply, "file", "a/rank-0.err");
    assert_field(reply, "world_rank", "0");
    assert_field(reply, "line_count", "4");
    assert_int_equal(text_of_log(world).size, text.size);
    assert_memory_equal(text_of_log(world).data, odd, text.size);
    assert_survives_export(world);
}

static void a_bad_post_is_refused_and_stores_nothing(void **state)
{
    struct world *world = *state;
    assert_problem(post(world, LINES "?stream=out", "x"), 400, "stream: expected stdout or stderr");
    assert_problem(post(world, LINES "?world_rank=-1", "x"), 400, "world_rank: expected a whole");
    assert_problem(post(world, LINES "?offset=1", "x"), 409, "the log has 0 bytes");
    assert_problem(post(world, "/api/v1/runs/q/lines", "x"), 404, "no run 'q'");
    assert_ids(get(world, "/api/v1/logs"), "");
}

static void a_secret_that_comes_in_two_parts_is_masked(void **state)
{
    struct world *world = *state;
    append(world, "one\nexport PASSWORD=hun");
    append(world, "ter2 && go https://bot:swo");
    assert_field(append(world, "rdfish@host/\ntwo\n"), "line_count", "3");
    assert_string_equal(
        text_of_log(world).data,
        "one\nexport PASSWORD=[redacted] && go https://bot:[redacted]@host/\ntwo\n");
}

static void a_masked_line_that_is_sent_again_in_part_is_stored_once(void **state)
{
    struct world *world = *state;
    static const char *const secrets[] = {"ab", "0123456789012345678901234567890123456789"};
    SCOPED(buffer) expected = {0};
    size_t offset = 0;
    for (size_t i = 0; i < COUNT(secrets); i++) {
        for (size_t from = 0; from <= 8; from += 4) {
            const char *text =
                text_of(world, "one\ntwo and PASSWORD=%s then step 1 of 20\nthree\n", secrets[i]);
            append_at(world, offset, (struct bytes){text, (size_t)(strstr(text, "ep 1") - text)});
            append_at(world, offset + from, bytes_of(text + from));
            offset += strlen(text);
            buffer_puts(&expected, "one\ntwo and PASSWORD=[redacted] then step 1 of 20\nthree\n");
        }
    }
    assert_string_equal(text_of_log(world).data, buffer_text(&expected));
    assert_int_equal(figure(world, "size"), offset);
    assert_string_equal(faults_of(world), "");
}

static void text_that_is_sent_in_any_pieces_and_again_is_stored_once(void **state)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct world *world = another_world(*state), *orderly = another_world(*state);
        assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);
        assert_status(post(orderly, "/api/v1/runs", "{'id': 'r'}"), 201);
        struct dice dice = {seed};
        const struct bytes text =
            bytes_of(text_of(world, "%shttps://u:%s@h/\n%s", numbered_lines(world, 0, 40),
                             repeated(world, "p", 40 * seed), numbered_lines(world, 40, 80)));
        assert_status(append_at(orderly, 0, text), 200);
        for (size_t sent = 0; sent < text.size;) {
            const size_t from = sent - dice_roll(&dice, MIN(sent, 60) + 1),
                         size = 1 + dice_roll(&dice, 90);
            const size_t to = MIN(text.size, from + size);
            assert_status(append_at(world, from, (struct bytes){text.data + from, to - from}), 200);
            sent = MAX(sent, to);
            compact(world);
        }
        assert_same_log(orderly, world);
    }
}

static void small_chunks_are_merged_once_their_log_is_quiet(void **state)
{
    struct world *world = *state;
    for (int i = 0; i < 10; i++)
        append(world, numbered_lines(world, i, i + 1));
    const int64_t stored = figure(world, "stored_bytes");
    compact(world);
    assert_string_equal(sql_column(world, "SELECT count(*) FROM chunks"), "10");

    pass_seconds(world, 301);
    compact(world);

    assert_string_equal(sql_column(world, "SELECT count(*) FROM chunks"), "1");
    assert_string_equal(text_of_log(world).data, numbered_lines(world, 0, 10));
    assert_in_range(figure(world, "stored_bytes"), 1, stored / 2);
    assert_string_equal(faults_of(world), "");
}

static void an_overlong_line_keeps_its_ends(void **state)
{
    struct world *world = *state;
    const char *middle = repeated(world, "0123456789", 70000);
    append(world, "before\nstart");
    for (int i = 0; i < 3; i++)
        append(world, middle);
    append(world, "end\nafter\n");

    const struct bytes text = text_of_log(world);
    const int64_t dropped = figure(world, "dropped_bytes");
    const char *note = text_of(world, "[runledger: %" PRId64 " bytes dropped]", dropped);
    assert_true(bytes_contain(text, "before\nstart0123") && bytes_contain(text, "789end\nafter\n"));
    assert_true(bytes_contain(text, note));
    assert_in_range(text.size, MAX_LOG_LINE - 200, MAX_LOG_LINE + 20);
    assert_int_equal((int64_t)(text.size - strlen(note)) + dropped, figure(world, "size"));
    assert_int_equal(figure(world, "line_count"), 3);
    assert_survives_export(world);
}

static void a_log_past_its_limit_keeps_its_head_and_its_tail(void **state)
{
    enum { LIMIT = 20000, LINE_COUNT = 9000 };
    for (int per_post = 100; per_post <= LINE_COUNT; per_post *= 90) {
        struct world *world = another_world(*state);
        world->options.max_log = LIMIT;
        restart_store(world);
        assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);
        for (int i = 0; i < LINE_COUNT; i += per_post)
            append(world, numbered_lines(world, i, i + per_post));

        const struct bytes text = text_of_log(world);
        const char *note = strstr(text.data, "[runledger: "), *tail = strchr(note, '\n') + 1;
        const int head_lines =
            (int)strtol(memrchr(text.data, 'p', (size_t)(note - text.data)) + 1, NULL, 10) + 1;
        const int first_of_tail = (int)strtol(tail + strlen("step "), NULL, 10);
        const char *gone = numbered_lines(world, head_lines, first_of_tail);
        assert_in_range(text.size, LIMIT * 7 / 8, LIMIT);
        assert_string_equal(text.data,
                            text_of(world, "%s[runledger: %zu bytes dropped, in %d lines]\n%s",
                                    numbered_lines(world, 0, head_lines), strlen(gone),
                                    first_of_tail - head_lines,
                                    numbered_lines(world, first_of_tail, LINE_COUNT)));
        assert_int_equal(figure(world, "dropped_bytes"), strlen(gone));
        assert_int_equal(figure(world, "line_count"), LINE_COUNT);
        assert_string_equal(faults_of(world), "");
        assert_survives_export(world);
    }
}

static void a_range_is_of_the_text_across_its_chunks(void **state)
{
    struct world *world = *state;
    append(world, "012\n");
    append(world, "456\n89");
    assert_string_equal(get_range(world, "bytes=2-5")->body.data, "2\n45");
    assert_string_equal(reply_header(get_range(world, "bytes=2-5"), "Content-Range"),
                        "bytes 2-5/10");
    assert_string_equal(get_range(world, "bytes=4-")->body.data, "456\n89");
    assert_string_equal(get_range(world, "bytes=-3")->body.data, "\n89");
    assert_string_equal(get_range(world, "bytes=9-99999999999999999999")->body.data, "9");
    assert_status(get_range(world, "bytes=0-1,4-5"), 200);
    assert_problem(get_range(world, "bytes=10-"), 416, "only 10 bytes");
    assert_string_equal(reply_header(get_range(world, "bytes=10-"), "Content-Range"), "bytes */10");
}

static void a_log_of_many_chunks_is_exported_only_when_asked_for(void **state)
{
    struct world *world = *state;
    const char *released = get(world, "/api/v1/export?history=true")->body.data;
    append(world, numbered_lines(world, 0, 120000));
    assert_string_equal(sql_column(world, "SELECT count(*) FROM chunks"), "3");
    assert_string_equal(get(world, "/api/v1/export?history=true")->body.data, released);
    assert_true(
        bytes_contain(get(world, "/api/v1/runs/r/export?logs=true")->body, "RUNLEDGER_LOG"));
    assert_survives_export(world);
}

static void a_pruned_log_comes_back_only_with_what_is_new(void **state)
{
    struct world *world = *state;
    append_at(world, 0, bytes_of("old\n"));
    pass_seconds(world, 120);
    assert_field(post(world, "/api/v1/prune?retain_logs=1m", ""), "total", "0");
    assert_status(patch(world, "/api/v1/runs/r", "{'status': 'FINISHED'}"), 200);
    const struct bytes export = get(world, "/api/v1/export?kind=logs")->body;

    assert_field(post(world, "/api/v1/prune?retain_logs=1m", ""), "by_kind", "{'logs':1}");
    assert_string_equal(sql_column(world, "SELECT owner FROM chunks"), "");
    assert_field(request(world, "POST", "/api/v1/events", export), "errors", "[]");
    assert_ids(get(world, "/api/v1/logs"), "");

    assert_field(append_at(world, 2, bytes_of("d\nnew\n")), "dropped_bytes", "4");
    assert_string_equal(text_of_log(world).data, "[runledger: 4 bytes dropped]\nnew\n");
}

static void a_run_with_the_id_of_a_pruned_one_keeps_all_that_it_posts(void **state)
{
    struct world *world = *state;
    append_at(world, 0, bytes_of("the old run\n"));
    assert_status(patch(world, "/api/v1/runs/r", "{'status': 'FINISHED'}"), 200);
    pass_seconds(world, 120);
    assert_field(post(world, "/api/v1/prune?retain=1m", ""), "by_kind.logs", "1");

    assert_status(post(world, "/api/v1/runs", "{'id': 'r'}"), 201);
    assert_status(append_at(world, 0, bytes_of("new\n")), 200);
    assert_status(append_at(world, 4, bytes_of("run\n")), 200);
    assert_string_equal(text_of_log(world).data, "new\nrun\n");
}

static void deleting_its_cluster_takes_a_large_log_in_steps(void **state)
{
    struct world *world = *state;
    const struct bytes part =
        bytes_of(repeated(world, text_of(world, "%s\n", repeated(world, " ", 65535)), 440));
    for (int i = 0; i < 5; i++)
        assert_status(request(world, "POST", LINES, part), 200);
    assert_field(request(world, "DELETE", "/api/v1/clusters/default"), "by_kind.logs", "1");
    assert_string_equal(sql_column(world, "SELECT owner FROM chunks"), "");
}

static void check_names_a_log_whose_text_is_damaged_or_missing(void **state)
{
    struct world *world = *state;
    for (int i = 0; i < 3; i++)
        append(world, numbered_lines(world, i, i + 1));
    sql_write(world, "UPDATE chunks SET data = ?1 WHERE position = 2", value_bytes("x", 1));
    assert_contains(faults_of(world), "is damaged from line 3");
    sql_write(world, "DELETE FROM chunks WHERE position = ?1", value_int(2));
    assert_contains(faults_of(world), "has 2 lines stored, of 3");
    sql_write(world, "DELETE FROM chunks WHERE position = ?1", value_int(0));
    assert_contains(faults_of(world), "lacks its text from line 1");
    sql_write(world, "DELETE FROM logs WHERE serial > ?1", value_int(0));
    assert_contains(faults_of(world), "which has no record");
}

static void a_rejected_event_is_kept_without_its_text(void **state)
{
    struct world *world = *state;
    const char *event =
        "{'source_type': 'RUNLEDGER_LOG', 'timestamp': 1, 'event_data': {'id': '01'},"
        " 'log_chunk': {'source_size': 6, 'text': 'c2VjcmV0'}}";
    assert_field(post(world, "/api/v1/events?cluster=c", event), "rejected", "1");
    const struct bytes kept = get(world, "/api/v1/unparsed")->body;
    assert_true(bytes_contain(kept, "log_chunk is damaged"));
    assert_false(bytes_contain(kept, "c2VjcmV0"));
}

static void compaction_passes_over_a_damaged_log(void **state)
{
    struct world *world = *state;
    append(world, "one\n");
    append(world, "two\n");
    sql_write(world, "UPDATE logs SET history = ?1", value_bytes("\xff", 1));
    pass_seconds(world, 301);
    compact(world);
    assert_string_equal(sql_column(world, "SELECT small_chunks FROM logs"), "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN_TEST(any_bytes_come_back_as_they_were_written),
        RUN_TEST(a_bad_post_is_refused_and_stores_nothing),
        RUN_TEST(a_secret_that_comes_in_two_parts_is_masked),
        RUN_TEST(a_masked_line_that_is_sent_again_in_part_is_stored_once),
        WORLD_TEST(text_that_is_sent_in_any_pieces_and_again_is_stored_once),
        RUN_TEST(small_chunks_are_merged_once_their_log_is_quiet),
        RUN_TEST(an_overlong_line_keeps_its_ends),
        WORLD_TEST(a_log_past_its_limit_keeps_its_head_and_its_tail),
        RUN_TEST(a_range_is_of_the_text_across_its_chunks),
        RUN_TEST(a_log_of_many_chunks_is_exported_only_when_asked_for),
        RUN_TEST(a_pruned_log_comes_back_only_with_what_is_new),
        RUN_TEST(a_run_with_the_id_of_a_pruned_one_keeps_all_that_it_posts),
        RUN_TEST(deleting_its_cluster_takes_a_large_log_in_steps),
        RUN_TEST(a_rejected_event_is_kept_without_its_text),
        RUN_TEST(compaction_passes_over_a_damaged_log),
        RUN_TEST(check_names_a_log_whose_text_is_damaged_or_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
