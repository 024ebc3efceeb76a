/* The write API: a trainer reports its own runs and attempts. */
#include "api/events/decoder.h"
#include "api/handlers/handlers.h"
#include "api/render/record.h"
#include "api/train/workers.h"
#include "store/base/crypto.h"
#include "store/base/text.h"
#include "store/model/inference.h"
#include "store/model/kinds.h"
#include "store/model/teams.h"

static bool parse(struct call *call, enum body_type type, struct error *err)
{
    struct sender sender;
    call->parsed = ARENA_NEW(&call->arena, struct train_body, 1);
    return read_sender(call, &sender, err) &&
           train_body_parse(call->parsed, type, call->request.body, call->request.body_size,
                            &sender.kept_env, &call->arena, err);
}

bool parse_run(struct call *call, struct error *err)
{
    if (!call->request.body_size)
        return error_invalid(err, "the body is empty; send JSON, such as {\"name\": \"my-run\"}");
    return parse(call, BODY_RUN, err);
}

bool parse_attempt(struct call *call, struct error *err)
{
    return parse(call, BODY_ATTEMPT, err);
}

bool parse_abort(struct call *call, struct error *err)
{
    return parse(call, BODY_ABORT, err);
}

bool parse_lease(struct call *call, struct error *err)
{
    return parse(call, BODY_LEASE, err);
}

static struct report copy_report(const struct report *report, struct arena *arena)
{
    struct report copy = *report;
    if (report->values) {
        const size_t size = report->kind->field_count * sizeof *report->values;
        copy.values = memcpy(arena_alloc(arena, size), report->values, size);
    }
    return copy;
}

/* An edit fills in its reports, and a write may have to run again. */
static struct train_body *copy_body(const struct train_body *body, struct arena *arena)
{
    struct train_body *copy = ARENA_NEW(arena, struct train_body, 1);
    *copy = *body;
    copy->run = copy_report(&body->run, arena);
    copy->attempt = copy_report(&body->attempt, arena);
    copy->workers = ARENA_NEW(arena, struct report, body->worker_count);
    for (size_t i = 0; i < body->worker_count; i++)
        copy->workers[i] = copy_report(&body->workers[i], arena);
    return copy;
}

static bool start_edit(struct edit *edit, struct call *call, struct txn *txn, struct error *err)
{
    *edit = (struct edit){txn, .arena = &call->arena, .body = copy_body(call->parsed, &call->arena),
                          .is_patch = text_equal(call->route->method, "PATCH")};
    return txn_reader(txn, &edit->db, err);
}

/* As long as Ray's own. */
static void fill_id(struct report *report, struct arena *arena)
{
    if (!value_is_set(report->values[FIELD_ID]))
        report->values[FIELD_ID] = value_text(random_hex(16, arena));
}

/* The path says which record it is. A body may repeat that, but not contradict it. */
static bool aim_at(struct report *report, const struct record *record, struct error *err)
{
    for (field_id key = FIELD_ID; key <= FIELD_CLUSTER; key++) {
        if (!value_equal(value_or(report->values[key], record->values[key]), record->values[key]))
            return error_invalid(err, "%s: it is '%s', and cannot be changed",
                                 record->kind->fields[key].name, record->values[key].text);
        report->values[key] = record->values[key];
    }
    return true;
}

static bool open_run(struct edit *edit, struct call *call, struct txn *txn, struct record *run,
                     struct error *err)
{
    return start_edit(edit, call, txn, err) && find_record(call, edit->db, &run_kind, run, err) &&
           aim_at(&edit->body->run, run, err);
}

/* Always true, so that it can end a chain of steps. */
static bool prepare_answer(struct call *call, const struct report *report, bool created)
{
    const char *cluster = report->values[FIELD_CLUSTER].text, *id = report->values[FIELD_ID].text;
    if (created) {
        SCOPED(buffer) location = {0};
        buffer_printf(&location, "/api/v1/%s/", report->kind->name);
        url_encode(&location, id);
        if (!text_equal(cluster, DEFAULT_CLUSTER)) {
            buffer_puts(&location, "?cluster=");
            url_encode(&location, cluster);
        }
        call->response.status = 201;
        call_add_header(call, "Location", arena_copy(&call->arena, location.data, location.size));
    }
    note_written(call, (struct written){report->kind, cluster, id,
                                        workers_named(call->parsed, &call->arena)});
    return true;
}

/* With no cluster given, an id that exists is that run, wherever it is. */
static bool find_registered(struct edit *edit, struct call *call, const struct record **run,
                            struct error *err)
{
    struct value *key = edit->body->run.values;
    const char *cluster = call_parameter(call, "cluster");
    const bool is_given = cluster || value_is_set(key[FIELD_CLUSTER]);
    key[FIELD_CLUSTER] =
        value_or(key[FIELD_CLUSTER], value_text(cluster ? cluster : DEFAULT_CLUSTER));
    key[FIELD_CLUSTER] =
        value_text(cluster_meant(key[FIELD_CLUSTER].text, call->caller.team, edit->arena));
    if (!select_exactly(edit->db, &run_kind, key[FIELD_CLUSTER].text, key[FIELD_ID].text, run,
                        edit->arena, err))
        return false;
    if (*run || is_given)
        return true;
    struct record *elsewhere = ARENA_NEW(edit->arena, struct record, 1);
    struct error why;
    if (!select_one(edit->db, &run_kind, NULL, key[FIELD_ID].text, elsewhere, edit->arena, &why))
        return why.kind == ERROR_NOT_FOUND || error_set(err, why.kind, "%s", why.message);
    key[FIELD_CLUSTER] = elsewhere->values[FIELD_CLUSTER];
    *run = elsewhere;
    return true;
}

static bool name_cluster(struct call *call, struct txn *txn, const struct report *run,
                         struct error *err)
{
    struct report named =
        cluster_activity(run->values[FIELD_CLUSTER].text, run->time, run->time, &call->arena);
    named.values[CLUSTER_NAME] = value_text(call_parameter(call, "cluster_name"));
    return !value_is_set(named.values[CLUSTER_NAME]) || !run->time || txn_report(txn, &named, err);
}

bool register_run(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    const struct record *run;
    if (!start_edit(&edit, call, txn, err))
        return false;
    fill_id(&edit.body->run, edit.arena);
    return find_registered(&edit, call, &run, err) && edit_run(&edit, run, err) &&
           name_cluster(call, txn, &edit.body->run, err) &&
           prepare_answer(call, &edit.body->run, !run);
}

bool patch_run(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    struct record run;
    return open_run(&edit, call, txn, &run, err) && edit_run(&edit, &run, err) &&
           prepare_answer(call, &edit.body->run, false);
}

bool abort_run(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    struct record run;
    if (!open_run(&edit, call, txn, &run, err))
        return false;
    struct report *report = &edit.body->run;
    report->state = kind_state(&run_kind, "ABORTED");
    report->values[RUN_STATUS_DETAIL] =
        value_text(edit.body->graceful ? DETAIL_INTERRUPTED : DETAIL_DRIVER_DIED);
    if (run.phase == PHASE_ENDED && record_last_transition(&run)->state != report->state)
        return error_set(err, ERROR_CONFLICT, "run '%s' has already ended as %s", record_id(&run),
                         record_text(&run, FIELD_STATUS));
    return (run.phase == PHASE_ENDED || edit_run(&edit, &run, err)) &&
           prepare_answer(call, report, false);
}

/* It answers without the attempts, since heartbeats are many and a run may have many workers. */
bool renew_lease(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    struct record run;
    if (!open_run(&edit, call, txn, &run, err) || !edit_heartbeat(&edit, &run, err) ||
        !txn_reader(txn, &edit.db, err) || !find_record(call, edit.db, &run_kind, &run, err))
        return false;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    render_fields(&out, &run, NULL, txn_now(txn));
    jw_end_object(&out);
    return true;
}

bool register_attempt(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    struct record run;
    const struct record *attempt;
    if (!open_run(&edit, call, txn, &run, err))
        return false;
    struct report *report = &edit.body->attempt;
    fill_id(report, edit.arena);
    report->values[FIELD_CLUSTER] = run.values[FIELD_CLUSTER];
    report->values[ATTEMPT_RUN_ID] = run.values[FIELD_ID];
    if (!select_exactly(edit.db, &attempt_kind, record_cluster(&run), report->values[FIELD_ID].text,
                        &attempt, edit.arena, err))
        return false;
    if (attempt && !value_equal(attempt->values[ATTEMPT_RUN_ID], run.values[FIELD_ID]))
        return error_set(err, ERROR_CONFLICT, "id: attempt '%s' belongs to another run",
                         record_id(attempt));
    return edit_attempt(&edit, &run, attempt, err) && prepare_answer(call, report, !attempt);
}

bool patch_attempt(struct call *call, struct txn *txn, struct error *err)
{
    struct edit edit;
    struct record attempt;
    const struct record *run = NULL;
    if (!start_edit(&edit, call, txn, err) ||
        !find_record(call, edit.db, &attempt_kind, &attempt, err) ||
        !aim_at(&edit.body->attempt, &attempt, err))
        return false;
    const char *run_id = record_text(&attempt, ATTEMPT_RUN_ID);
    if (run_id && !select_exactly(edit.db, &run_kind, record_cluster(&attempt), run_id, &run,
                                  edit.arena, err))
        return false;
    return edit_attempt(&edit, run, &attempt, err) &&
           prepare_answer(call, &edit.body->attempt, false);
}
