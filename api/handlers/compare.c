/* GET /api/v1/compare: some runs, and the settings in which they differ. */
#include <stdlib.h>

#include "api/handlers/handlers.h"
#include "api/json/field_json.h"
#include "api/render/record.h"
#include "store/base/map.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

enum { MAX_RUNS = 50 };

struct settings_table {
    struct map settings; /* by key: its JSON text in each run, or null */
    size_t run_count;
    struct arena *arena;
};

static void note(struct settings_table *table, size_t run, const char *key, struct value json)
{
    struct map_entry *row = map_entry(&table->settings, table->arena, key, strlen(key));
    if (!row->value)
        row->value = ARENA_NEW(table->arena, struct value, table->run_count);
    ((struct value *)row->value)[run] = json;
}

/* The train loop's config goes by the name that filters have for it. */
static void note_leaves(struct settings_table *table, size_t run, const char *key, json_t *json)
{
    const char *name;
    json_t *member;
    if (json && !json_is_object(json) && !json_is_null(json))
        note(table, run, key, json_to_text(json, table->arena));
    json_object_foreach (json, name, member) {
        const bool is_config =
            text_equal(key, "run_settings") && text_equal(name, run_kind.config_root);
        note_leaves(table, run,
                    is_config ? "config" : arena_printf(table->arena, "%s.%s", key, name), member);
    }
}

static void note_field(struct settings_table *table, size_t run, const char *key,
                       const struct record *record, field_id field)
{
    SCOPED(buffer) text = {0};
    field_write(&(struct jw){&text}, &record->kind->fields[field], record->values[field]);
    struct error ignored;
    json_auto_t *json = json_parse(text.data, text.size, JSON_STRICT_NUMBERS, &ignored);
    note_leaves(table, run, key, json);
}

static bool note_run(struct call *call, struct settings_table *table, size_t place,
                     const struct record *run, struct error *err)
{
    const struct record *cluster;
    if (!select_even_if_damaged(call->db, &cluster_kind, record_cluster(run), record_cluster(run),
                                &cluster, &call->arena, err))
        return false;
    note_field(table, place, "run_settings", run, RUN_SETTINGS);
    note_field(table, place, "framework_versions", run, RUN_FRAMEWORK_VERSIONS);
    note_field(table, place, "label", run, RUN_LABELS);
    note_field(table, place, "gpus", run, RUN_GPUS);
    if (cluster)
        note_field(table, place, "ray_version", cluster, CLUSTER_RAY_VERSION);
    return true;
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const struct map_entry *)left)->key, ((const struct map_entry *)right)->key);
}

static void write_differences(struct jw *out, const struct settings_table *table)
{
    static const struct field any = {.type = TYPE_JSON};
    struct map_entry *rows = ARENA_NEW(table->arena, struct map_entry, table->settings.count);
    size_t count = 0;
    for (const struct map_entry *row = table->settings.first; row; row = row->next) {
        const struct value *values = row->value;
        if (!values_equal(values, values + 1, table->run_count - 1))
            rows[count++] = *row;
    }
    qsort(rows, count, sizeof *rows, by_key);
    jw_begin_array(out);
    for (size_t i = 0; i < count; i++) {
        jw_begin_object(out);
        jw_string(jw_key(out, "key"), rows[i].key);
        jw_begin_array(jw_key(out, "values"));
        for (size_t run = 0; run < table->run_count; run++)
            field_write(out, &any, ((const struct value *)rows[i].value)[run]);
        jw_end_array(out);
        jw_end_object(out);
    }
    jw_end_array(out);
}

bool compare_runs(struct call *call, struct error *err)
{
    struct filter ids = {0};
    if (!parse_list(call, "run_id", MAX_RUNS, &ids, err))
        return false;
    if (ids.count < 2)
        return error_invalid(err, "run_id: expected two runs or more, as in run_id=a,b");
    struct page runs = {ARENA_NEW(&call->arena, struct record, ids.count), ids.count};
    struct settings_table table = {.run_count = ids.count, .arena = &call->arena};
    for (size_t i = 0; i < ids.count; i++)
        if (!select_one(call->db, &run_kind, call_parameter(call, "cluster"), ids.values[i].text,
                        &runs.records[i], &call->arena, err) ||
            !note_run(call, &table, i, &runs.records[i], err))
            return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    render_records(jw_key(&out, "runs"), &runs, NULL, store_now(call->api->store));
    write_differences(jw_key(&out, "differences"), &table);
    jw_end_object(&out);
    return true;
}
