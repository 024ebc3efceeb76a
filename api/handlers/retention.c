/* Removing history: POST /api/v1/prune, and DELETE /api/v1/clusters/{id}. */
#include <inttypes.h>

#include "api/handlers/handlers.h"
#include "api/query/parameters.h"
#include "api/render/prune.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"

/* Feeds elsewhere report at least every 10 s. */
#define HEARD_LATELY (30 * SECOND)

static bool parse_duration(struct call *call, const char *name, int64_t *duration,
                           struct error *err)
{
    const char *text = call_parameter(call, name);
    *duration = 0;
    if (text && !duration_check_length(text, err))
        return error_wrap(err, "%s: ", name);
    return !text || duration_parse(text, duration) ||
           error_invalid(err, "%s: expected a duration such as 12h or 90d, not '%.100s'", name,
                         text);
}

bool parse_prune(struct call *call, struct error *err)
{
    struct prune *prune = call->parsed = ARENA_NEW(&call->arena, struct prune, 1);
    struct retain retain;
    if (!parse_duration(call, "retain", &retain.records, err) ||
        !parse_duration(call, "retain_tasks", &retain.tasks, err) ||
        !parse_duration(call, "retain_logs", &retain.logs, err))
        return false;
    if (!retain_shortest(retain))
        return error_invalid(err, "say what to keep, as in ?retain=90d or ?retain_tasks=7d");
    return parse_flag(call, "dry_run", &prune->is_dry_run, err) &&
           (prune_plan(prune, retain, store_now(call->api->store), err) ||
            error_wrap(err, "retain_"));
}

bool run_prune(struct call *call, struct txn *txn, struct error *err)
{
    const struct prune *prune = call->parsed;
    if (!prune_write(call->parsed, txn, err))
        return false;
    if (prune->cluster && !call->deed)
        call->deed = arena_printf(&call->arena, "deleted cluster %s", prune->cluster);
    else if (!prune->cluster && !prune->is_dry_run && prune_is_done(prune))
        call->deed = arena_printf(&call->arena, "pruned %" PRId64 " records", prune_total(prune));
    if (prune_was_outrun(call->parsed))
        return error_set(err, ERROR_CONFLICT,
                         "events keep arriving for cluster '%.300s', so only its older records "
                         "were deleted: stop the sender, and delete it again",
                         call->id);
    if (prune_is_done(call->parsed))
        render_prune(call_json(call), call->parsed);
    return true;
}

bool parse_deletion(struct call *call, struct error *err)
{
    struct prune *prune = call->parsed = ARENA_NEW(&call->arena, struct prune, 1);
    prune->cluster = call->id;
    return parse_flag(call, "forget", &prune->forgets, err);
}

static bool is_running(const struct api *api, const struct record *feed, int64_t now)
{
    for (size_t i = 0; i < api->feed_count; i++)
        if (text_equal(api->feed_ids[i], record_id(feed)))
            return true;
    const bool may_be_elsewhere =
        value_is_set(feed->values[FEED_COLLECTOR]) ||
        (store_is_shared(api->store) && !value_equal(feed->values[FEED_TYPE], value_text("PUSH")));
    return may_be_elsewhere && now - feed->values[FEED_LAST_HEARD_TIME].integer < HEARD_LATELY;
}

/* A name is not enough here, since which cluster it means changes. */
static bool check_deletable(struct call *call, struct txn *txn, struct error *err)
{
    struct db *db;
    const struct record *cluster;
    struct page feeds;
    if (!txn_reader(txn, &db, err) ||
        !select_even_if_damaged(db, &cluster_kind, call->id, call->id, &cluster, &call->arena,
                                err) ||
        !select_page(db, &(struct query){&feed_kind, call->id, .with_damaged = true}, &feeds,
                     &call->arena, err))
        return false;
    bool has_watermarks = false;
    if (!cluster && ((struct prune *)call->parsed)->forgets &&
        !prune_has_watermarks(db, call->id, &has_watermarks, err))
        return false;
    if (!cluster) {
        error_format(err, ERROR_NOT_FOUND,
                     "no cluster with the id '%.300s'; deleting takes no name", call->id);
        return has_watermarks || forbid_if_foreign(call, db, &cluster_kind, call->id, err);
    }
    const bool has_ended = value_equal(cluster->values[FIELD_STATUS], value_text("ENDED"));
    for (size_t i = 0; i < feeds.count && !has_ended; i++)
        if (is_running(call->api, &feeds.records[i], txn_now(txn)))
            return error_set(err, ERROR_CONFLICT,
                             "cluster '%.300s' is still fed by `%.400s`: stop that, or if the "
                             "cluster is gone, POST to its /end",
                             call->id, record_id(&feeds.records[i]));
    return true;
}

bool delete_cluster(struct call *call, struct txn *txn, struct error *err)
{
    return (prune_has_begun(call->parsed, txn) || check_deletable(call, txn, err)) &&
           run_prune(call, txn, err);
}
