/* After a field is added to its kind's table, this lists what is still to do for it. */
#include <ctype.h>

#include "store/model/kinds.h"
#include "tests/support/requests.h"

#include <glob.h>

struct checklist {
    struct world *world;
    const char *sqlite, *postgres; /* all their migrations */
    json_t *schemas;
    struct buffer to_do;
};

static const char *migrations_of(struct world *world, const char *engine)
{
    const char *text = "";
    glob_t paths;
    assert_int_equal(
        glob(text_of(world, SOURCE_DIR "/migrations/%s/*.sql", engine), 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        text = text_of(world, "%s%s", text, read_file(world, paths.gl_pathv[i]).data);
    globfree(&paths);
    return text;
}

/* Whether some statement that contains `head` names the field after it. */
static bool names_field(const char *sql, const char *head, const char *name)
{
    for (const char *at = sql; (at = strstr(at, head));) {
        at += strlen(head);
        for (const char *end = strchr(at, ';'), *word = at;
             (word = strstr(word, name)) && word < end; word++)
            if (strchr(" (", word[-1]) && strchr(" ,)", word[strlen(name)]))
                return true;
    }
    return false;
}

static void check_migrations(struct checklist *list, const char *engine, const char *sql,
                             const struct kind *kind, field_id i)
{
    struct world *world = list->world;
    const struct field *field = &kind->fields[i];
    if (!names_field(sql, text_of(world, "TABLE %s ", kind->name), field->name))
        buffer_printf(&list->to_do, "\n  %s.%s: add its column in a new file of migrations/%s/",
                      kind->name, field->name, engine);
    if (field->flags & (IS_LINK | IS_INDEXED) && i != kind->stem_field &&
        !names_field(sql, text_of(world, " ON %s", kind->name), field->name))
        buffer_printf(&list->to_do, "\n  %s.%s: add its index in a new file of migrations/%s/",
                      kind->name, field->name, engine);
}

/* As in "PlacementGroup". */
static const char *schema_name(struct world *world, const struct kind *kind)
{
    char *name = text_of(world, "%s", kind->singular), *end = name;
    for (const char *c = kind->singular; *c; c++)
        if (isalpha(*c))
            *end++ = (char)(c == kind->singular || !isalpha(c[-1]) ? toupper(*c) : *c);
    *end = '\0';
    return name;
}

static void check_field_of(struct checklist *list, const struct kind *kind, field_id i)
{
    const struct field *field = &kind->fields[i];
    check_migrations(list, "sqlite", list->sqlite, kind, i);
    check_migrations(list, "postgres", list->postgres, kind, i);
    const char *schema = schema_name(list->world, kind);
    const json_t *properties =
        json_object_get(json_object_get(list->schemas, schema), "properties");
    const bool is_shown_as_a_record = kind != &profile_kind && kind_shown_as(kind) != &series_kind;
    if (!(field->flags & IS_HIDDEN) && is_shown_as_a_record &&
        !json_object_get(properties, field->name))
        buffer_printf(&list->to_do, "\n  %s.%s: describe it in the schema %s of docs/openapi.json",
                      kind->name, field->name, schema);
}

static struct checklist new_checklist(struct world *world)
{
    const json_t *document = get(world, "/api/v1/openapi.json")->json;
    return (struct checklist){world, migrations_of(world, "sqlite"),
                              migrations_of(world, "postgres"),
                              json_object_get(json_object_get(document, "components"), "schemas")};
}

static const char *take_to_do(struct checklist *list)
{
    const char *text = text_of(list->world, "%s", buffer_text(&list->to_do));
    buffer_release(&list->to_do);
    return text;
}

static void nothing_is_missing_for_any_field(void **state)
{
    struct checklist list = new_checklist(*state);
    for (size_t k = 0; k < kind_count; k++)
        for (field_id i = COMMON_FIELD_COUNT; i < all_kinds[k]->field_count; i++)
            check_field_of(&list, all_kinds[k], i);
    const char *to_do = take_to_do(&list);
    if (*to_do)
        fail_msg("still to do:%s", to_do);
}

static void a_field_that_is_only_in_its_table_gets_a_whole_list(void **state)
{
    struct checklist list = new_checklist(*state);
    const struct field fields[] = {{"id"}, {"job", TYPE_TEXT, IS_LINK}};
    const struct kind runs = {"runs", "run", SLICE(fields)};

    check_field_of(&list, &runs, 1);

    assert_string_equal(take_to_do(&list),
                        "\n  runs.job: add its column in a new file of migrations/sqlite/"
                        "\n  runs.job: add its index in a new file of migrations/sqlite/"
                        "\n  runs.job: add its column in a new file of migrations/postgres/"
                        "\n  runs.job: add its index in a new file of migrations/postgres/"
                        "\n  runs.job: describe it in the schema Run of docs/openapi.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(nothing_is_missing_for_any_field),
        WORLD_TEST(a_field_that_is_only_in_its_table_gets_a_whole_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
