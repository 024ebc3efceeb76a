/* Each kind is described once, and must agree with its table and its messages. */
#include "tests/support/world.h"

#include "api/events/source.h"
#include "store/admin/copy.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"

/* As "(name TYPE)", in SQLite's words. Text that PostgreSQL would sort by its locale has no type.
 */
static const char *columns_of(struct world *world, const char *table)
{
    static const char in_sqlite[] =
        "SELECT '(' || name || ' ' || type || ')' FROM pragma_table_info('%s')";
    static const char in_postgres[] =
        "SELECT concat('(', column_name, ' ', CASE concat(data_type, collation_name)"
        " WHEN 'textC' THEN 'TEXT' WHEN 'bigint' THEN 'INTEGER' WHEN 'bytea' THEN 'BLOB'"
        " WHEN 'double precision' THEN 'REAL' END, ')') FROM information_schema.columns"
        " WHERE table_schema = current_schema() AND table_name = '%s' ORDER BY ordinal_position";
    return sql_column(
        world, text_of(world, store_is_shared(world->api.store) ? in_postgres : in_sqlite, table));
}

static void every_field_has_a_column_of_its_type(void **state)
{
    struct world *world = *state;
    static const char *const types[] = {
        [TYPE_TEXT] = "TEXT",    [TYPE_HEX] = "TEXT",    [TYPE_WORD] = "TEXT",
        [TYPE_JSON] = "TEXT",    [TYPE_INT] = "INTEGER", [TYPE_BOOL] = "INTEGER",
        [TYPE_TIME] = "INTEGER", [TYPE_REAL] = "REAL"};
    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        const char *columns = columns_of(world, kind->name);
        for (field_id i = 0; i < kind->field_count; i++) {
            const char *type = i == FIELD_CLUSTER ? "INTEGER" : types[kind->fields[i].type];
            if (kind->fields[i].flags & IS_COMPRESSED)
                type = "BLOB";
            if (i != FIELD_DURATION)
                assert_contains(columns, text_of(world, "(%s %s)", kind->fields[i].name, type));
        }

        /* All but duration_s, and beside them serial, phase, sort_time and history. */
        size_t count = 0;
        for (const char *c = columns; *c; c++)
            count += *c == '(';
        assert_int_equal(count, kind->field_count - 1 + 4);
    }
}

/* On SQLite it shows that no table is missing from the list; on PostgreSQL, that the two agree. */
static void a_copy_knows_every_table_and_finds_it_as_in_sqlite(void **state)
{
    struct world *world = *state, *file = another_world(world);
    struct table *tables;
    const size_t count = copy_tables(&tables, &world->arena);
    file->options.location = text_of(file, "%s/test.db", file->folder);
    restart_store(file);

    assert_string_equal(sql_column(file, "SELECT count(*) FROM sqlite_schema WHERE type = 'table'"),
                        text_of(world, "%zu", count));
    for (size_t i = 0; i < count; i++) {
        assert_contains(columns_of(file, tables[i].name), "(");
        assert_string_equal(columns_of(world, tables[i].name), columns_of(file, tables[i].name));
    }
}

static void every_kind_fits_its_bounds_and_concludes_only_ends(void **state)
{

    for (size_t k = 0; k < kind_count; k++) {
        const struct kind *kind = all_kinds[k];
        assert_in_range(kind->field_count, COMMON_FIELD_COUNT, MAX_FIELDS);
        assert_in_range(kind->state_count, 0, MAX_STATES);
        for (size_t i = 0; i < kind->rule_count; i++) {
            const struct rule *rule = &kind->rules[i];
            assert_true(rule->link == FIELD_CLUSTER || kind->fields[rule->link].flags & IS_LINK);
            assert_true(!rule->status || state_is_end(kind_state(kind, rule->status)));
        }
    }
}

static bool can_hold(struct slot slot, enum field_type type)
{
    const ProtobufCType wire = slot.field->type;
    if (slot_is_repeated(slot) || wire == PROTOBUF_C_TYPE_MESSAGE)
        return type == TYPE_JSON;
    if (wire == PROTOBUF_C_TYPE_STRING)
        return type == TYPE_TEXT || type == TYPE_HEX || type == TYPE_WORD || type == TYPE_JSON;
    if (wire == PROTOBUF_C_TYPE_BYTES)
        return type == TYPE_HEX;
    if (wire == PROTOBUF_C_TYPE_ENUM)
        return type == TYPE_WORD;
    return wire == PROTOBUF_C_TYPE_BOOL ? type == TYPE_BOOL : type == TYPE_INT || type == TYPE_TIME;
}

static void every_binding_leads_to_a_message_field_that_can_hold_it(void **state)
{

    SCOPED(arena) arena = {0};
    for (size_t k = 0; k < kind_count; k++) {
        const struct source *source = source_of_kind(all_kinds[k]);
        if (!source) {
            assert_ptr_equal(all_kinds[k], &worker_kind); /* it travels in its attempt */
            continue;
        }
        ProtobufCMessage *event = message_new(&runledger__export_event__descriptor, &arena);
        ProtobufCMessage *payload =
            slot_add_message(slot_find(event, (field_path){source->payload}), &arena);
        for (size_t i = 0; i < source->bindings.count; i++) {
            const struct binding *binding = &source->bindings.items[i];
            const struct field *field = &source->kind->fields[binding->field];
            const struct slot slot = slot_make(payload, binding->path, &arena);
            if (!slot.field || !can_hold(slot, field->type))
                fail_msg("%s.%s does not fit its binding", source->kind->name, field->name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_field_has_a_column_of_its_type),
        WORLD_TEST(a_copy_knows_every_table_and_finds_it_as_in_sqlite),
        cmocka_unit_test(every_kind_fits_its_bounds_and_concludes_only_ends),
        cmocka_unit_test(every_binding_leads_to_a_message_field_that_can_hold_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
