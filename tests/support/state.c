#include "tests/support/state.h"

#include "store/base/text.h"
#include "store/model/kinds.h"

const struct reply *get_every_page(struct world *world, const char *target)
{
    struct reply *all = ARENA_NEW(&world->arena, struct reply, 1);
    *all = (struct reply){world, 200, .json = strict_json(world, "[]", 2)};
    for (const char *token = ""; !text_equal(token, "null");) {
        const struct reply *page = get(world, text_of(world, "%s&after=%s", target, token));
        assert_status(page, 200);
        json_array_extend(all->json, json_object_get(page->json, "items"));
        token = reply_field(page, "next");
    }
    return all;
}

static const struct reply *list_keys(struct world *world, const struct kind *kind)
{
    return get_every_page(
        world, text_of(world, "/api/v1/%s?fields=id,cluster&sort=id&limit=1000", kind->name));
}

static const struct reply *get_record(struct world *world, const struct kind *kind,
                                      const json_t *key)
{
    SCOPED(buffer) target = {0};
    const char *cluster = json_string_value(json_object_get(key, "cluster"));
    buffer_printf(&target, "/api/v1/%s/", kind->name);
    url_encode(&target, json_string_value(json_object_get(key, "id")));
    if (cluster) {
        buffer_puts(&target, "?cluster=");
        url_encode(&target, cluster);
    }
    const struct reply *record = get(world, buffer_text(&target));
    assert_status(record, 200);
    return record;
}

static bool is_time_of_arrival(const struct kind *kind, const char *member)
{
    return kind == &unparsed_kind &&
           (text_equal(member, "start_time") || text_equal(member, "timeline"));
}

static void assert_same_record(const struct kind *kind, const struct reply *one,
                               const struct reply *other)
{
    const char *name;
    json_t *value;
    json_object_foreach (one->json, name, value)
        if (!json_equal(value, json_object_get(other->json, name)) &&
            !is_time_of_arrival(kind, name))
            fail_msg("%s '%s' differs in %s:\n%s\n%s", kind->singular, reply_field(one, "id"), name,
                     reply_field(one, name), reply_field(other, name));
}

static const char *points_of(struct world *world, const json_t *run)
{
    SCOPED(buffer) target = {0};
    buffer_puts(&target, "/api/v1/series?points=all&run_id=");
    url_encode(&target, json_string_value(json_object_get(run, "id")));
    return get(world, buffer_text(&target))->body.data;
}

void assert_same_state(struct world *world, struct world *other)
{
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        if (kind->part_of || kind == &series_kind)
            continue;
        const struct reply *keys = list_keys(world, kind);
        assert_string_equal(reply_field(keys, "*.id"), reply_field(list_keys(other, kind), "*.id"));
        for (size_t i = 0; i < json_array_size(keys->json); i++) {
            const json_t *key = json_array_get(keys->json, i);
            assert_same_record(kind, get_record(world, kind, key), get_record(other, kind, key));
            if (kind == &run_kind)
                assert_string_equal(points_of(world, key), points_of(other, key));
        }
    }
}

/* No counter can tell when a record was alive, so `since` makes a summary count the records. */
static void assert_recount(struct world *world, const struct kind *kind, field_id group)
{
    const char *target =
        text_of(world, "/api/v1/summary/%s?group_by=%s", kind->name, kind->fields[group].name);
    const struct reply *counted = get(world, target);
    assert_status(counted, 200);
    assert_string_equal(counted->body.data,
                        get(world, text_of(world, "%s&since=1970-01-01", target))->body.data);
}

void assert_counters_are_exact(struct world *world)
{
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        const field_id groups[] = {FIELD_STATUS, FIELD_CLUSTER, kind->group_field, kind->job_field};
        for (size_t i = 0; i < COUNT(groups) && !kind->uncounted; i++)
            if (groups[i])
                assert_recount(world, kind, groups[i]);
    }
    assert_string_equal(sql_column(world, "SELECT count(*) FROM counters WHERE total <= 0"), "0");
}
