/* POST /api/v1/events. A bad event fails neither its neighbours nor the status, because Ray sends
 * a refused batch again for ever. */
#include <inttypes.h>

#include "api/events/decoder.h"
#include "api/handlers/handlers.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"
#include "store/model/teams.h"

enum { MAX_ERRORS_LISTED = 1000 };

bool read_sender(const struct call *call, struct sender *sender, struct error *err)
{
    *sender = (struct sender){call_parameter(call, "cluster"), call_parameter(call, "cluster_name"),
                              call->api->kept_env};
    return request_is_live(&call->request, &sender->is_live, err) &&
           (!sender->cluster || cluster_id_check("cluster", sender->cluster, err)) &&
           (!sender->cluster_name || cluster_id_check("cluster_name", sender->cluster_name, err));
}

static void list_error(struct jw *errors, const struct frame *frame, const struct error *why)
{
    jw_begin_object(errors);
    jw_int(jw_key(errors, "line"), frame->line);
    jw_string(jw_key(errors, "message"), why->message);
    jw_end_object(errors);
}

/* What the reply says, as far as it is known before the commit. */
struct receipt {
    int64_t counts[EVENT_NO_CLUSTER];
    const char *errors;
    struct map clusters;
    int64_t expired; /* in the parts that are stored already */
};

static void note_clusters(struct call *call, const struct decoder *decoder)
{
    struct receipt *receipt = call->parsed;
    for (const struct map_entry *cluster = decoder->clusters.first; cluster;
         cluster = cluster->next)
        if (cluster->value)
            map_entry(&receipt->clusters, &call->arena, cluster->key, strlen(cluster->key));
}

/* Our own types of event can say things that the routes for them would not allow. */
static bool hold_to_rights(struct call *call, struct error *err)
{
    const struct caller *caller = &call->caller;
    struct batch *batch = &call->batch;
    for (struct report *report = batch->reports; report < batch->reports + batch->count; report++) {
        struct value *values = report->values;
        if (caller->team && !value_is_set(values[FIELD_CLUSTER]))
            values[FIELD_CLUSTER] = value_text(cluster_of_strays(caller->team, &batch->arena));
        if (report->kind != &cluster_kind)
            continue;
        if (caller->team || !role_has(caller->role, RIGHT_ADMIN))
            values[CLUSTER_TEAM] = value_null();
        if (report->origin == ORIGIN_CONCLUSION && !role_has(caller->role, RIGHT_END_CLUSTERS))
            return error_set(err, ERROR_FORBIDDEN,
                             "an event ends cluster '%.300s', which needs the role write or admin",
                             values[FIELD_ID].text);
    }
    return true;
}

static bool make_room(struct call *call, struct decoder *decoder, struct error *err)
{
    struct receipt *receipt = call->parsed;
    if (!call_batch_is_full(call))
        return call_claim_room(call, err);
    note_clusters(call, decoder);
    decoder_use_batch(decoder, &call->batch);
    return hold_to_rights(call, err) && call_store_part(call, &receipt->expired, err);
}

static bool decode_all(struct call *call, struct decoder *decoder, struct framer *framer,
                       struct error *err)
{
    struct receipt *receipt = call->parsed = ARENA_NEW(&call->arena, struct receipt, 1);
    SCOPED(buffer) listed = {0};
    struct jw errors = {&listed};
    for (struct frame frame; framer_next(framer, &frame);) {
        const enum outcome outcome = decoder_add(decoder, &frame, err);
        if (outcome == EVENT_NO_CLUSTER)
            return error_invalid(
                err,
                "the event at line %" PRId64 " names no cluster: add ?cluster= with "
                "the name of Ray's session folder. %s",
                frame.line,
                call->has_stored_part ? "Some events before it were stored" : "Nothing was stored");
        if (++receipt->counts[outcome] <= MAX_ERRORS_LISTED && outcome == EVENT_REJECTED)
            list_error(&errors, &frame, err);
        if (!make_room(call, decoder, err))
            return false;
    }
    receipt->errors = arena_printf(&call->arena, "[%s]", buffer_text(&listed));
    note_clusters(call, decoder);
    return true;
}

bool parse_events(struct call *call, struct error *err)
{
    const struct request *request = &call->request;
    SCOPED(decoder) decoder = {.now = store_now(call->api->store)};
    SCOPED(input) input = {0};
    input_open_memory(&input, request->body, request->body_size);
    if (!read_sender(call, &decoder.sender, err))
        return false;
    decoder_use_batch(&decoder, &call->batch);

    struct framer framer = framer_start(input.plain);
    const char *type = request_header(request, "Content-Type");
    if (type && strcasestr(type, "protobuf"))
        framer.format = FORMAT_PROTOBUF;
    struct neighbours neighbours;
    sender_find_neighbours(&decoder.sender, &framer, &neighbours);
    return decode_all(call, &decoder, &framer, err) && hold_to_rights(call, err);
}

bool store_events(struct call *call, struct txn *txn, struct error *err)
{
    const struct receipt *receipt = call->parsed;
    const int64_t *counts = receipt->counts;
    if (!txn_report_batch(txn, &call->batch, err))
        return false;

    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_int(jw_key(&out, "accepted"), counts[EVENT_STORED] + counts[EVENT_UNKNOWN]);
    jw_int(jw_key(&out, "rejected"), counts[EVENT_REJECTED]);
    jw_int(jw_key(&out, "unparsed"), counts[EVENT_UNKNOWN]);
    jw_int(jw_key(&out, "expired"), receipt->expired + call->batch.expired);
    buffer_puts(jw_raw(jw_key(&out, "errors")), receipt->errors);
    jw_begin_array(jw_key(&out, "clusters"));
    for (const struct map_entry *cluster = receipt->clusters.first; cluster;
         cluster = cluster->next)
        jw_string(&out, cluster->key);
    jw_end_array(&out);
    jw_real(jw_key(&out, "lost_after_s"),
            (double)store_lost_after(call->api->store) / (double)SECOND);
    jw_end_object(&out);
    return true;
}
