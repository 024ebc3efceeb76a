#include "store/model/labels.h"

#include "store/base/json_scan.h"
#include "store/base/map.h"

struct label {
    struct token key, value; /* with their quotes */
};

static struct scanner scan_labels(struct value labels)
{
    const char *text = labels.size ? labels.text : "";
    return (struct scanner){text, text + labels.size};
}

static bool next_label(struct scanner *in, struct label *label)
{
    if (!json_scan_take(in, '{') && !json_scan_take(in, ','))
        return false;
    label->key = json_scan_string(in);
    label->value = json_scan_take(in, ':') ? json_scan_value(in) : (struct token){0};
    return label->value.size;
}

static void put_label(struct buffer *out, struct label label)
{
    buffer_put(out, out->size ? ',' : '{');
    buffer_append(out, label.key.text, label.key.size);
    buffer_put(out, ':');
    buffer_append(out, label.value.text, label.value.size);
}

static struct value as_object(struct buffer *labels, struct arena *arena)
{
    return labels->size ? value_text(arena_printf(arena, "%s}", buffer_text(labels)))
                        : value_null();
}

struct value labels_of_metadata(struct value metadata, struct arena *arena)
{
    SCOPED(buffer) labels = {0};
    struct label label;
    for (struct scanner in = scan_labels(metadata); next_label(&in, &label);)
        if (*label.value.text == '"' && !token_is(label.key, "\"job_submission_id\"") &&
            !token_is(label.key, "\"job_name\""))
            put_label(&labels, label);
    return as_object(&labels, arena);
}

struct value labels_join(struct value own, struct value inherited, struct arena *arena)
{
    SCOPED(buffer) labels = {0};
    SCOPED(arena) scratch = {0};
    struct map keys = {0};
    struct label label;
    if (!inherited.size)
        return own;
    for (struct scanner in = scan_labels(own); next_label(&in, &label);) {
        map_entry(&keys, &scratch, label.key.text, label.key.size);
        put_label(&labels, label);
    }
    for (struct scanner in = scan_labels(inherited); next_label(&in, &label);)
        if (!map_find(&keys, label.key.text, label.key.size))
            put_label(&labels, label);
    return as_object(&labels, arena);
}
