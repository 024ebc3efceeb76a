#include "api/render/datasets.h"

#include "api/render/record.h"
#include "store/model/kinds.h"
#include "store/query/operator_work.h"

enum { MOST_INPUTS_LISTED = 100 };

bool add_operator_work(const struct detail *detail, const struct record *stage, struct error *err)
{
    struct jw *out = detail->out;
    struct operator_work work;
    if (!select_operator_work(detail->db, stage, detail->now, &work, err))
        return false;
    jw_begin_object(jw_key(out, "tasks"));
    jw_int(jw_key(out, "total"), work.tasks);
    jw_int(jw_key(out, "failed"), work.failed);
    jw_real(jw_key(out, "time_s"), work.seconds);
    jw_end_object(out);
    return true;
}

bool add_operators(const struct detail *detail, const struct record *dataset, struct error *err)
{
    const struct query query = query_operators(dataset, detail->arena);
    struct page operators;
    if (!select_page(detail->db, &query, &operators, detail->arena, err))
        return false;
    jw_begin_array(jw_key(detail->out, "operators"));
    for (size_t i = 0; i < operators.count; i++) {
        jw_begin_object(detail->out);
        render_fields(detail->out, &operators.records[i], NULL, detail->now);
        if (!add_operator_work(detail, &operators.records[i], err))
            return false;
        jw_end_object(detail->out);
    }
    jw_end_array(detail->out);
    return true;
}

/* Ray does not say which run an execution is for, but a driver waits while its run trains. */
bool add_input_datasets(const struct detail *detail, const struct record *run, struct error *err)
{
    struct arena *arena = detail->arena;
    const struct value start = value_int(run->sort_time), end = run->values[FIELD_END_TIME];
    struct query query = {&dataset_kind, record_cluster(run), .until = end, .order = NEWEST_FIRST,
                          .limit = MOST_INPUTS_LISTED};
    struct page datasets = {0};
    query_where(&query, DATASET_JOB_ID, run->values[RUN_JOB_ID], arena);
    query_add(&query, (struct filter){FIELD_START_TIME, NULL, IS_AT_LEAST, &start, 1}, arena);
    if (run->values[RUN_JOB_ID].size && !select_page(detail->db, &query, &datasets, arena, err))
        return false;

    /* Its settings take kilobytes, and are the same in every epoch. */
    struct columns columns = {0};
    for (field_id i = 0; i < dataset_kind.field_count; i++)
        if (!(dataset_kind.fields[i].flags & IS_COMPRESSED))
            ARENA_PUSH(arena, columns.items, columns.count) =
                (struct list_column){dataset_kind.fields[i].name, i};
    render_records(jw_key(detail->out, "input_datasets"), &datasets, &columns, detail->now);
    return true;
}
