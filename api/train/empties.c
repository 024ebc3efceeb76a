#include "api/train/empties.h"

#include <inttypes.h>

#include "api/train/workers.h"
#include "store/model/kinds.h"

static bool settle(struct report *report, const struct record *patched, struct error *err)
{
    for (field_id i = FIELD_START_TIME; i < report->kind->field_count; i++) {
        const struct field *field = &report->kind->fields[i];
        const struct value given = report->values[i];
        if (patched && field->merge == MERGE_LATEST && value_is_set(given) &&
            !value_equal(field_merge(field, patched->values[i], given), given))
            return error_invalid(err, "%s: once set, it can be changed but not made %s",
                                 field->name, given.type == VALUE_TEXT ? "empty" : "zero");
        if (field->type == TYPE_HEX && !given.size)
            report->values[i] = value_null();
    }
    return true;
}

/* Both lists are sorted by rank. */
static bool settle_workers(struct train_body *body, const struct page *patched, struct error *err)
{
    for (size_t g = 0, k = 0; g < body->worker_count; g++) {
        const int64_t rank = body->workers[g].values[WORKER_WORLD_RANK].integer;
        const struct record *known = NULL;
        for (; k < patched->count && patched->records[k].values[WORKER_WORLD_RANK].integer <= rank;
             k++)
            if (patched->records[k].values[WORKER_WORLD_RANK].integer == rank)
                known = &patched->records[k];
        if (!settle(&body->workers[g], known, err))
            return error_wrap(err, "the worker of world_rank %" PRId64 ": ", rank);
    }
    return true;
}

bool settle_empties(struct edit *edit, const struct record *run, const struct record *attempt,
                    struct error *err)
{
    struct train_body *body = edit->body;
    struct page workers = {0};
    if (!edit->is_patch)
        run = attempt = NULL;
    if (attempt && !select_workers_by_rank(edit->db, attempt, workers_named(body, edit->arena),
                                           &workers, edit->arena, err))
        return false;
    return settle(&body->run, run, err) && settle(&body->attempt, attempt, err) &&
           settle_workers(body, &workers, err);
}
