/* Files as people really save them. One bad line never costs its neighbours. */
#include "tests/support/events.h"

#include "api/events/framer.h"

#define ACTOR(base64)                                                                          \
    "{\"source_type\":\"EXPORT_ACTOR\",\"timestamp\":9,\"event_data\":{\"actor_id\":\"" base64 \
    "\"}}"
#define A1 ACTOR("oQ==")
#define A2 ACTOR("og==")
#define PRETTY_A1                                                                             \
    "{\n  \"source_type\": \"EXPORT_ACTOR\",\n  \"timestamp\": 9,\n  \"event_data\": {\n    " \
    "\"actor_id\": \"oQ==\",\n"                                                               \
    "    \"name\": \"} \\\" {\"\n  }\n}\n"

static const struct reply *post_bytes(struct world *world, struct bytes body, struct pair header)
{
    return request(world, "POST", "/api/v1/events?cluster=c1", body, header);
}

static void assert_has_both(struct world *world, const struct reply *reply, const char *bad_lines)
{
    assert_field(reply, "errors.*.line", bad_lines);
    assert_field(reply, "accepted", "2");
    assert_ids(get(world, "/api/v1/actors"), "a1 a2");
}

static void odd_files_read_like_clean_ones(void **state)
{
    struct world *world = *state;
    static const char *const files[] = {A1 "\n" A2,
                                        "\xEF\xBB\xBF" A1 "\n" A2 "\n",
                                        A1 "\r\n" A2 "\r\n",
                                        "\n\n" A1 "\n \t\n" A2 "\n\n",
                                        A1 A2,
                                        A1 "\n\xEF\xBB\xBF" A2,
                                        "[" A1 "," A2 "]",
                                        "[\n" PRETTY_A1 ",\n" A2 "\n]\n",
                                        PRETTY_A1 A2,
                                        "[" A1 "]\n[" A2 "]\n[]"};
    for (size_t i = 0; i < COUNT(files); i++)
        assert_has_both(world, post_events(world, files[i]), "");
}

static void utf16_reads_like_utf8(void **state)
{
    struct world *world = *state;
    SCOPED(buffer) wide = {0};
    buffer_puts(&wide, "\xFF\xFE");
    for (const char *c = A1 "\r\n" A2; *c; c++)
        buffer_append(&wide, (char[]){*c, 0}, 2);
    assert_has_both(world,
                    post_bytes(world, (struct bytes){wide.data, wide.size}, (struct pair){0}), "");
}

static void utf16_keeps_its_pairs_and_replaces_a_lone_surrogate(void **state)
{
    enum { PAIRS = 40000 }; /* more than are converted at once */
    struct world *world = *state;
    SCOPED(buffer) wide = {0};
    buffer_append(&wide, "\xFE\xFF\0a", 4);
    for (int i = 0; i < PAIRS; i++)
        buffer_puts(&wide, "\xD8\x3D\xDD\x25");
    buffer_append(&wide, "\xDD\x25\0b\xD8\x3D", 6);

    SCOPED(input) input = {0};
    input_open_memory(&input, wide.data, wide.size);
    assert_false(stream_fill(input.plain, SIZE_MAX));
    const char *expected = text_of(world, "a%s\uFFFDb\uFFFD", repeated(world, "\U0001F525", PAIRS));
    assert_int_equal(input.plain->available, strlen(expected));
    assert_memory_equal(input.plain->next, expected, strlen(expected));
}

static void a_bad_line_is_reported_alone_with_its_number(void **state)
{
    struct world *world = *state;
    static const char *const lines[] = {"NaN",
                                        "-Infinity",
                                        "Traceback (most recent call last):",
                                        "42",
                                        "\"text",
                                        "{\"a\": NaN}",
                                        "{\"a\": \"cut",
                                        "{\"a\": {\"b\": 1",
                                        "{\"a\":",
                                        "{\"a\": [1,",
                                        "{}",
                                        "}",
                                        "\xff\xfe",
                                        "[WARNING] disk is full",
                                        "[1, 2"};
    for (size_t i = 0; i < COUNT(lines); i++) {
        const struct reply *reply =
            post_events(world, text_of(world, A1 "\n\n%s\n" A2 "\n", lines[i]));
        assert_field(reply, "accepted", "2");
        assert_field(reply, "errors.0.line", "3");
    }
}

static void a_bare_nan_is_explained(void **state)
{
    struct world *world = *state;
    const struct reply *reply = post_events(world, A1 "\n{\"loss\": Infinity}\n" A2);
    assert_has_both(world, reply, "2");
    assert_contains(reply_field(reply, "errors.0.message"), "a bare NaN or Infinity is not JSON");
}

static void a_last_line_that_is_cut_anywhere_is_reported_with_its_number(void **state)
{
    struct world *world = *state;
    for (int size = 1; size < (int)strlen(A1); size++) {
        const struct reply *reply =
            post_events(world, text_of(world, PRETTY_A1 A2 "\n%.*s", size, A1));
        assert_has_both(world, reply, "10");
        assert_field(reply, "errors.0.message", "the event is cut off before its end");
    }
}

static void an_array_that_is_cut_off_keeps_its_whole_items(void **state)
{
    struct world *world = *state;
    assert_has_both(world, post_events(world, "[" A1 ",\n" A2 ",\n"), "3");
}

static void an_event_past_a_limit_is_rejected_alone(void **state)
{
    struct world *world = *state;
    const struct reply *reply =
        post_events(world, text_of(world, A1 "\n{\"a\": \"%s\"}\n{\"a\": %s%s}\n" A2,
                                   repeated(world, "x", MAX_EVENT_SIZE), repeated(world, "[", 64),
                                   repeated(world, "]", 64)));

    assert_has_both(world, reply, "2 3");
    assert_contains(reply_field(reply, "errors.0.message"), "limit of 64 MiB");
    assert_contains(reply_field(reply, "errors.1.message"), "limit of 64");
}

static void gzip_is_read_with_or_without_its_header(void **state)
{
    struct world *world = *state;
    const struct bytes zipped = gzipped(world, bytes_of(A1 "\n" A2));
    assert_has_both(world, post_bytes(world, zipped, (struct pair){"Content-Encoding", "gzip"}),
                    "");
    assert_has_both(world, post_bytes(world, zipped, (struct pair){0}), "");
}

static void a_body_that_cannot_be_unzipped_is_refused_whole(void **state)
{
    struct world *world = *state;
    const struct pair gzip = {"Content-Encoding", "gzip"};
    const struct bytes zipped = gzipped(world, bytes_of(repeated(world, A1 "\n", 100)));

    assert_problem(post_bytes(world, (struct bytes){zipped.data, zipped.size - 9}, gzip), 400,
                   "the gzip data is cut off");
    assert_problem(post_bytes(world, bytes_of(A1), gzip), 400, "but the body is not");
    assert_problem(post_bytes(world, zipped, (struct pair){"Content-Encoding", "br"}), 415,
                   "expected gzip, not 'br'");
    world->api.max_body = 1000;
    assert_problem(post_bytes(world, zipped, gzip), 413, "limit of 1000 bytes once decompressed");
    assert_ids(get(world, "/api/v1/actors"), "");
}

static void a_protobuf_stream_that_is_cut_off_keeps_its_whole_messages(void **state)
{
    struct world *world = *state;
    struct world *source = another_world(world);
    given(source, A1 A2 ACTOR("ow=="));
    struct bytes stream = get(source, "/api/v1/export?kind=actors&format=protobuf")->body;
    stream.size--;

    assert_has_both(
        world, post_bytes(world, stream, (struct pair){"Content-Type", "application/x-protobuf"}),
        "3");
}

static void an_empty_body_is_no_error(void **state)
{
    struct world *world = *state;
    assert_field(post_events(world, ""), "accepted", "0");
    assert_ids(get(world, "/api/v1/clusters"), "");
}

static void an_event_with_too_many_values_is_rejected_before_it_is_parsed(void **state)
{
    struct world *world = *state;
    const char *commas = repeated(world, "0,", MAX_EVENT_VALUES);
    const struct reply *reply =
        post_events(world, text_of(world, A1 "\n{\"a\": [%s0]}\n" A2, commas));
    assert_has_both(world, reply, "2");
    assert_contains(reply_field(reply, "errors.0.message"), "limit of 3,000,000 values");

    const char *text = text_of(world, "{\"a\": \"\\\"%s\"}", commas);
    assert_false(has_too_many_values(text, strlen(text)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(odd_files_read_like_clean_ones),
        WORLD_TEST(utf16_reads_like_utf8),
        WORLD_TEST(utf16_keeps_its_pairs_and_replaces_a_lone_surrogate),
        WORLD_TEST(a_bad_line_is_reported_alone_with_its_number),
        WORLD_TEST(a_bare_nan_is_explained),
        WORLD_TEST(a_last_line_that_is_cut_anywhere_is_reported_with_its_number),
        WORLD_TEST(an_array_that_is_cut_off_keeps_its_whole_items),
        WORLD_TEST(an_event_past_a_limit_is_rejected_alone),
        WORLD_TEST(gzip_is_read_with_or_without_its_header),
        WORLD_TEST(a_body_that_cannot_be_unzipped_is_refused_whole),
        WORLD_TEST(a_protobuf_stream_that_is_cut_off_keeps_its_whole_messages),
        WORLD_TEST(an_empty_body_is_no_error),
        WORLD_TEST(an_event_with_too_many_values_is_rejected_before_it_is_parsed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
