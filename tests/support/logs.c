#include "tests/support/logs.h"

#include <inttypes.h>

#include "store/admin/compact.h"
#include "store/admin/pair.h"
#include "store/base/text.h"
#include "store/chunks/log_piece.h"
#include "store/model/kinds.h"

static bool write_batch(void *batch, struct txn *txn, struct error *err)
{
    return txn_report_batch(txn, batch, err);
}

static int64_t size_of_log(struct world *world, const char *id)
{
    int64_t size = 0;
    text_to_int(sql_column(world, text_of(world, "SELECT size FROM logs WHERE id = '%s'", id)),
                &size);
    return size;
}

const char *append_to_log(struct world *world, struct log_spec spec)
{
    enum { FIRST_PID = 7000 };
    const char *id = log_id("c", "", spec.file, &world->arena), *ending = strrchr(spec.file, '.');
    const int64_t time = time_at(spec.found ? spec.found : NOW);
    struct report log = report_new(&log_kind, "c", id, time, &world->arena);
    const bool is_json = text_equal(ending, ".json");
    log.values[LOG_FILE] = value_text(spec.file);
    log.values[LOG_SOURCE] = value_text(spec.source ? spec.source
                                        : is_json   ? "train_worker"
                                                    : "worker");
    log.values[LOG_STREAM] = value_text(is_json                      ? NULL
                                        : text_equal(ending, ".err") ? "stderr"
                                                                     : "stdout");
    log.values[LOG_RUN_ID] = value_text("r");
    if (spec.rank >= 0) {
        log.values[LOG_WORLD_RANK] = value_int(spec.rank);
        log.values[LOG_PID] = value_int(FIRST_PID + spec.rank);
        log.values[LOG_WORKER_ID] = value_text(text_of(world, "%056x", spec.rank));
    }
    SCOPED(batch) batch = {0};
    const struct log_text text = log_text_of(spec.text, strlen(spec.text), time, &batch.arena);
    batch_add_log_text(&batch, log, spec.lost ? size_of_log(world, id) + spec.lost : LOG_AT_END,
                       &text);
    struct error err;
    assert_ok(store_write(world->api.store, write_batch, &batch, &err), err);
    return id;
}

const char *logged(struct world *world, int64_t seconds, const char *level, const char *message)
{
    return text_of(
        world,
        "{\"asctime\": \"2027-01-15 08:00:00,000\", \"levelname\": \"%s\", \"message\": \"%s\", "
        "\"filename\": \"train.py\", \"timestamp_ns\": %" PRId64 "}\n",
        level, message, time_at(seconds));
}

void settle_logs(struct world *world)
{
    struct error err;
    for (bool has_more = true; has_more;)
        assert_ok(compact_some_logs(world->api.store, &has_more, &err), err);
    for (bool has_more = true; has_more;)
        assert_ok(pair_some_logs(world->api.store, &has_more, &err), err);
}

const char *lines_field(struct world *world, const char *parameters, const char *field)
{
    SCOPED(buffer) all = {0};
    for (const char *next = ""; !text_equal(next, "null");) {
        const struct reply *page =
            get(world, text_of(world, "/api/v1/lines?%s&after=%s", parameters, next));
        assert_status(page, 200);
        for (size_t i = 0; i < json_array_size(json_object_get(page->json, "items")); i++)
            buffer_printf(&all, "%s|", reply_field(page, text_of(world, "items.%zu.%s", i, field)));
        next = reply_field(page, "next");
    }
    return text_of(world, "%s", buffer_text(&all));
}
