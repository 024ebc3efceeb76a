#include "api/export/export.h"

#include "api/events/envelope.h"
#include "api/events/export_event.h"
#include "api/export/items.h"
#include "api/export/logs.h"
#include "api/export/series.h"
#include "api/query/parameters.h"
#include "store/model/kinds.h"

enum { RECORDS_PER_PAGE = 500, BYTES_PER_PAGE = 1 << 20 };

static bool is_offered(const struct kind *kind)
{
    return !kind->part_of && !kind->is_bookkeeping;
}

static bool add_kind(struct export_options *options, const char *name, struct error *err)
{
    const struct kind *kind = kind_named(name);
    if (kind && is_offered(kind)) {
        options->kinds |= kind_bit(kind->travels_in ? kind->travels_in : kind);
        return true;
    }
    SCOPED(buffer) names = {0};
    for (size_t i = 0; i < kind_count; i++)
        if (is_offered(all_kinds[i]))
            buffer_put_listed(&names, all_kinds[i]->name);
    return error_invalid(err, "kind: expected one of %s, not '%.100s'", buffer_text(&names), name);
}

bool export_narrow(struct export_options *options, const struct export_request *request,
                   struct db *db, int64_t now, struct arena *arena, struct error *err)
{
    struct value *names;
    size_t count = request->kinds ? split_list(request->kinds, &names, arena) : 0;
    for (size_t i = 0; i < count; i++)
        if (!add_kind(options, names[i].text, err))
            return false;

    count = request->clusters ? split_list(request->clusters, &names, arena) : 0;
    for (size_t i = 0; i < count; i++) {
        struct record cluster;
        if (!select_one(db, &cluster_kind, NULL, names[i].text, &cluster, arena, err))
            return false;
    }
    if (count)
        options->clusters = (struct filter){FIELD_CLUSTER, .values = names, .count = count};
    return parse_moment("since", request->since, now, &options->since, err);
}

static bool is_wanted(const struct export_options *options, const struct kind *kind)
{
    const bool is_usual = kind->exports == EXPORT_ALWAYS || options->history;
    if (kind->exports == EXPORT_WITH_LOGS)
        return options->logs || options->kinds & kind_bit(kind);
    if (kind->exports == EXPORT_WITH_PROGRESS)
        return options->kinds ? options->kinds & kind_bit(kind_shown_as(kind)) : options->progress;
    if (options->run)
        return kind == &run_kind || kind == &attempt_kind;
    if (!source_of_kind(kind) || kind->is_bookkeeping || (kind->part_of && !is_usual))
        return false;
    if (options->kinds)
        return options->kinds & kind_bit(kind_shown_as(kind));
    return is_usual;
}

static field_id link_to_run(const struct kind *kind)
{
    field_id link = FIELD_ID;
    return kind_field(kind, "run_id", &link) ? link : FIELD_ID;
}

/* By id, which never changes, so each record comes once while writes go on. */
static struct query page_query(const struct export *export, struct arena *arena)
{
    const struct export_options *options = &export->options;
    const struct kind *kind = all_kinds[export->kind];
    static const struct value null = {0};
    struct query query = {.kind = kind};
    if (options->run)
        query = query_children(options->run, kind, link_to_run(kind), arena);
    if (options->clusters.count)
        query_add(&query, options->clusters, arena);
    query.since = options->since;
    query.after = export->after;
    query.limit = kind == &attempt_kind ? RECORDS_PER_PAGE / 25 : RECORDS_PER_PAGE;
    if (kind->has_chunks) {
        query.limit = 1;
        query.since = value_null();
    }
    if (kind->has_chunks && value_is_set(options->since))
        query_add(&query,
                  (struct filter){kind->last_heard_field, .comparison = IS_AT_LEAST,
                                  .values = &options->since, .count = 1},
                  arena);
    /* All else that a reporter has follows from its points. */
    if (kind == &reporter_kind)
        query_add(&query, (struct filter){REPORTER_UNWATCHED, NULL, IS_NONE_OF, &null, 1}, arena);
    query.byte_limit = BYTES_PER_PAGE;
    query.with_history = true;
    return query;
}

static bool find_workers(struct db *db, const struct record *record, struct page *workers,
                         struct arena *arena, struct error *err)
{
    *workers = (struct page){0};
    if (record->kind != &attempt_kind)
        return true;
    struct query query = query_workers(record, arena);
    query.with_history = true;
    return select_page(db, &query, workers, arena, err);
}

/* Ray often sends the same payload twice. The second is no transition. */
static bool repeats(const Runledger__ExportEvent *event, struct buffer *previous)
{
    Runledger__ExportEvent content = *event;
    content.event_id = "";
    content.timestamp = content.timestamp_ns = 0;
    struct buffer packed = {0};
    message_pack(&packed, &content.base);
    const bool same = previous->data && packed.size == previous->size &&
                      memcmp(packed.data, previous->data, packed.size) == 0;
    buffer_release(previous);
    *previous = packed;
    return same;
}

static bool write_record(const struct export *export, struct db *db, struct record *record,
                         struct mapping *mapping, struct buffer *out, struct error *err)
{
    struct page workers, itself = {record, 1};
    if (!find_workers(db, record, &workers, mapping->arena, err))
        return false;
    if (export->options.history && (!select_whole_histories(db, &itself, mapping->arena, err) ||
                                    !select_whole_histories(db, &workers, mapping->arena, err)))
        return false;
    struct export_item *items;
    const size_t count = (export->options.history
                              ? export_items_of_history
                              : export_items_of_present)(record, &workers, &items, mapping->arena);

    SCOPED(buffer) previous = {0};
    for (size_t i = 0; i < count; i++) {
        const Runledger__ExportEvent *event = export_event_write(&items[i], i, mapping);
        if (count == 1 || !repeats(event, &previous))
            envelope_write(mapping, export->options.format, event, out);
    }
    return true;
}

bool export_step(struct export *export, struct buffer *out, struct error *err)
{
    while (!export_is_done(export) && !is_wanted(&export->options, all_kinds[export->kind]))
        export->kind++;
    if (export_is_done(export))
        return true;

    SCOPED(arena) arena = {0};
    SCOPED(snapshot) snapshot = {0};
    const struct query query = page_query(export, &arena);
    struct page page;
    if (!call_snapshot(export->call, &snapshot, err) ||
        !select_page(snapshot.db, &query, &page, &arena, err))
        return false;

    SCOPED(arena) scratch = {0};
    SCOPED(mapping) mapping = {&scratch};
    for (size_t i = 0; i < page.count; i++) {
        struct record *record = &page.records[i];
        arena_reset(&scratch);
        mapping_reset(&mapping);
        if (!(record->kind->has_chunks
                  ? (record->kind == &log_kind ? export_log_part : export_series_part)(
                        snapshot.db, record, &export->next_position, export->options.format,
                        &mapping, out, err)
                  : write_record(export, snapshot.db, record, &mapping, out, err)))
            return false;
    }
    if (page.count && export->next_position)
        return true;
    export->next_position = 0;
    arena_reset(&export->cursor_arena);
    export->after = cursor_copy(page.next, &export->cursor_arena);
    export->kind += !page.next;
    return true;
}

bool export_is_done(const struct export *export)
{
    return export->kind == kind_count;
}

void export_mark_failure(const struct export *export, struct buffer *out)
{
    buffer_puts(out, export->options.format == FORMAT_JSON ? "{\"the export failed here" : "\x7f");
}

void export_release(struct export *export)
{
    arena_release(&export->cursor_arena);
}

bool export_bare_message(struct db *db, const struct record *record, struct buffer *out,
                         struct error *err)
{
    SCOPED(arena) arena = {0};
    SCOPED(mapping) mapping = {&arena};
    struct page workers;
    struct export_item *item;
    if (!find_workers(db, record, &workers, &arena, err))
        return false;
    export_items_of_present(record, &workers, &item, &arena);
    message_pack(out, export_event_payload(export_event_write(item, 0, &mapping)));
    return true;
}
