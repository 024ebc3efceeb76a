#include "store/diagnosis/dataset_evidence.h"

#include "store/base/timestamp.h"
#include "store/lines/tails.h"
#include "store/model/kinds.h"

/* A dataset's end and the lines about it are stamped by different machines. */
#define CLOCKS_DIFFER_BY (5 * SECOND)

enum { MOST_OPERATORS_ASKED = 200 };

/* NULL if there is none, or it is damaged. */
static bool select_last_to_end(struct db *db, struct query query, const struct record **record,
                               struct arena *arena, struct error *err)
{
    struct page page;
    query.order = (struct order){FIELD_END_TIME, .descending = true};
    query.limit = 1;
    query.with_damaged = true;
    const bool ok = select_page(db, &query, &page, arena, err);
    *record = ok && page.count && !page.records->damaged_part ? page.records : NULL;
    return ok;
}

static void exclude(struct query *query, field_id field, struct value value, struct arena *arena)
{
    query_where(query, field, value, arena);
    query->filters[query->filter_count - 1].comparison = IS_NONE_OF;
}

/* Earlier failures were retried, and the tasks that still ran were cancelled. */
static bool add_failed_task(struct db *db, struct failure_evidence *found, struct arena *arena,
                            struct error *err)
{
    struct value *ids = NULL;
    size_t count = 0;
    for (size_t i = 0; i < found->operator_count && count < MOST_OPERATORS_ASKED; i++)
        if (!value_equal(found->operators[i].values[FIELD_STATUS], value_text("FINISHED")))
            ARENA_PUSH(arena, ids, count) = found->operators[i].values[FIELD_ID];
    struct query query = {&task_kind, record_cluster(found->record)};
    query_add(&query, (struct filter){TASK_OPERATOR_ID, .values = ids, .count = count}, arena);
    query_where(&query, FIELD_STATUS, value_text("FAILED"), arena);
    query_where(&query, FIELD_INFERRED, value_null(), arena);
    exclude(&query, TASK_ERROR_TYPE, value_text("TASK_CANCELLED"), arena);
    return !count || select_last_to_end(db, query, &found->failed_task, arena, err);
}

static bool add_log(struct db *db, const struct record *dataset, field_id link, struct value id,
                    struct gathered_evidence *evidence, struct arena *arena, struct error *err)
{
    const struct value end = dataset->values[FIELD_END_TIME];
    struct tails_query query = {{&log_kind, record_cluster(dataset)}};
    struct tails tails = {0};
    query_where(&query.logs, link, id, arena);
    if (link != FIELD_ID && value_is_set(end))
        query.until = value_int(end.integer + CLOCKS_DIFFER_BY);
    if (!tails_add(db, &query, &tails, arena, err))
        return false;
    struct output *outputs = (struct output *)evidence->found.outputs;
    if (tails.count)
        ARENA_PUSH(arena, outputs, evidence->found.output_count) = tails.outputs[0];
    evidence->found.outputs = outputs;
    evidence->size += tails.line_count;
    return true;
}

/* Its own log comes first. That is on the node that ran it, which may have had no collector. */
static bool add_logs(struct db *db, const struct record *dataset,
                     struct gathered_evidence *evidence, struct arena *arena, struct error *err)
{
    const char *cluster = record_cluster(dataset), *job = record_text(dataset, DATASET_JOB_ID);
    const char *own = log_id(cluster, "", dataset_log_file(record_id(dataset), arena), arena);
    const struct record *driver = NULL;
    return add_log(db, dataset, FIELD_ID, value_text(own), evidence, arena, err) &&
           (!job || select_even_if_damaged(db, &driver_kind, cluster, job, &driver, arena, err)) &&
           (!driver || add_log(db, dataset, LOG_SUBMISSION_ID, driver->values[DRIVER_JOB], evidence,
                               arena, err));
}

bool dataset_evidence_gather(struct db *db, const struct record *dataset,
                             struct gathered_evidence *evidence, struct arena *arena,
                             struct error *err)
{
    struct query query = query_operators(dataset, arena);
    struct page operators;
    query.with_damaged = true;
    if (!select_page(db, &query, &operators, arena, err))
        return false;
    evidence->found.operators = operators.records;
    evidence->found.operator_count = operators.count;
    if (!add_failed_task(db, &evidence->found, arena, err))
        return false;
    evidence->size = (int64_t)operators.count + (evidence->found.failed_task != NULL);
    return add_logs(db, dataset, evidence, arena, err);
}

bool dataset_evidence_add_to_job(struct db *db, const struct record *job,
                                 struct gathered_evidence *evidence, struct arena *arena,
                                 struct error *err)
{
    struct query query = {&dataset_kind};
    if (!query_confine_to_job(db, &query, job, arena, err))
        return false;
    exclude(&query, DATASET_FAILURE_CATEGORY, value_null(), arena);
    const bool ok = select_last_to_end(db, query, &evidence->found.failed_dataset, arena, err);
    evidence->size += evidence->found.failed_dataset != NULL;
    return ok;
}
