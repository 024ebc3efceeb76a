/* Pushed events that name no cluster. */
#include "tests/support/events.h"

/* A node, by its id in base64, with these members in its envelope. */
static const char *node(struct world *world, const char *id, const char *members)
{
    return text_of(world,
                   "{'eventType': 'NODE_DEFINITION_EVENT', 'timestamp': '%s', %s"
                   "'nodeDefinitionEvent': {'nodeId': '%s'}}",
                   time_text(world, 1), members, id);
}

static const char *const *unusable_names(struct world *world)
{
    const char *const names[] = {"",
                                 "'sessionName': '', ",
                                 "'sessionName': null, ",
                                 "'sessionName': 7, ",
                                 text_of(world, "'sessionName': '%s', ", repeated(world, "s", 257)),
                                 NULL};
    return memcpy(arena_alloc(&world->arena, sizeof names), names, sizeof names);
}

static void it_goes_to_the_cluster_before_it_or_else_the_one_after(void **state)
{
    for (const char *const *name = unusable_names(*state); *name; name++) {
        struct world *world = another_world(*state);
        const char *body =
            text_of(world, "[%s, %s, %s, %s]", node(world, "oQ==", *name),
                    node(world, "og==", "'sessionName': 'first', "),
                    node(world, "ow==", "'sessionName': 'second', "), node(world, "pA==", *name));
        assert_field(post(world, "/api/v1/events", body), "errors", "[]");
        assert_field(get(world, "/api/v1/nodes/a1"), "cluster", "first");
        assert_field(get(world, "/api/v1/nodes/a4"), "cluster", "second");
    }
}

static void alone_it_is_kept_as_unparsed_unless_the_url_names_a_cluster(void **state)
{
    for (const char *const *name = unusable_names(*state); *name; name++) {
        struct world *world = another_world(*state);
        post(world, "/api/v1/events", node(world, "og==", "'sessionName': 'earlier', "));
        assert_status(post(world, "/api/v1/events", node(world, "oQ==", *name)), 200);
        assert_contains(reply_field(get(world, "/api/v1/unparsed"), "items.0.reason"),
                        "sessionName");
        post(world, "/api/v1/events?cluster=given", node(world, "oQ==", *name));
        assert_field(get(world, "/api/v1/nodes/a1"), "cluster", "given");
    }
}

static void no_spelling_of_an_unknown_type_fails_its_batch(void **state)
{
    struct world *world = *state;
    static const char *const events[] = {
        "[{'eventType': 42, 'sessionName': ''}]",
        "[{'event_type': 42, 'source_type': 2, 'session_name': ''}]",
        "[{'source_type': 'GCS', 'session_name': ''}]",
        "[{'eventType': 'EXPORT_ACTOR'}]",
    };
    for (size_t i = 0; i < COUNT(events); i++)
        assert_field(post(world, "/api/v1/events", events[i]), "unparsed", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(it_goes_to_the_cluster_before_it_or_else_the_one_after),
        WORLD_TEST(alone_it_is_kept_as_unparsed_unless_the_url_names_a_cluster),
        WORLD_TEST(no_spelling_of_an_unknown_type_fails_its_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
