#include "api/render/failure.h"

#include "api/json/field_json.h"

static void write_as(struct jw *out, const char *key, enum field_type type, struct value value)
{
    field_write(jw_key(out, key), &(struct field){.type = type}, value);
}

void render_failure(struct jw *out, const struct failure_row *row)
{
    jw_begin_object(out);
    jw_string(jw_key(out, "kind"), row->kind->name);
    write_as(out, "id", TYPE_TEXT, row->id);
    write_as(out, "cluster", TYPE_TEXT, row->cluster);
    write_as(out, "run_id", TYPE_TEXT, row->run_id);
    write_as(out, "name", TYPE_TEXT, row->name);
    jw_time(jw_key(out, "time"), row->time);
    write_as(out, "host", TYPE_TEXT, row->traits[TRAIT_HOST]);
    write_as(out, "gpu_hours", TYPE_REAL, row->gpu_hours);
    write_as(out, "lost_gpu_hours", TYPE_REAL, row->lost_gpu_hours);
    write_as(out, "failure", TYPE_JSON, row->failure);
    jw_end_object(out);
}
