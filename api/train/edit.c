#include "api/train/edit.h"

#include "api/train/empties.h"
#include "api/train/workers.h"
#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

static bool is_open(const struct state *state)
{
    return state && !state_is_end(state);
}

static bool refuse_reopening(const struct record *known, const struct state *state,
                             struct error *err)
{
    if (!known || known->phase != PHASE_ENDED || !is_open(state))
        return true;
    return error_set(err, ERROR_CONFLICT, "%s '%s' has ended as %s, and cannot be %s again",
                     known->kind->singular, record_id(known), record_text(known, FIELD_STATUS),
                     state->name);
}

/* Of two ends the first stands. What else came with the second still counts. */
static void drop_second_end(const struct record *known, struct report *report)
{
    const struct state *first = record_reported_state(known);
    if (!state_is_end(first) || !state_is_end(report->state) || report->state == first)
        return;
    report->state = NULL;
    report->values[FIELD_END_TIME] = report->values[report->kind->detail_field] = value_null();
}

/* Train V1 has no default for a missing end. */
static void fill_defaults(const struct edit *edit, const struct record *known,
                          struct report *report)
{
    const struct value now = value_int(txn_now(edit->txn));
    struct value *start = &report->values[FIELD_START_TIME], *end = &report->values[FIELD_END_TIME];
    if (!known && !report->state)
        report->state = kind_state(report->kind, "RUNNING");
    if (state_is_end(report->state) && !state_is_end(record_reported_state(known)) &&
        !edit->body->has_v1_keys)
        *end = value_or(*end, now);
    if (!known)
        *start = value_or(*start, value_int(MIN(now.integer, value_or(*end, now).integer)));
}

/* "Only the fields it is given" includes those that a new status would otherwise clear. */
static void keep_omitted(const struct edit *edit, const struct record *known, struct report *report)
{
    const field_id detail = report->kind->detail_field;
    struct value *values = report->values;
    if (!edit->is_patch || !known || known->phase != PHASE_OPEN)
        return;
    if (edit->body->has_v1_keys)
        values[detail] = value_or(values[detail], known->values[detail]);
    if (state_is_end(report->state))
        values[FIELD_END_TIME] = value_or(values[FIELD_END_TIME], known->values[FIELD_END_TIME]);
}

/* A new record is dated by its own times, so that history can be entered afterwards. */
static void stamp(const struct edit *edit, const struct record *known, struct report *report)
{
    const int64_t now = txn_now(edit->txn);
    if (known) {
        report->time = history_next_time(&known->history, now);
    } else {
        const field_id own = state_is_end(report->state) ? FIELD_END_TIME : FIELD_START_TIME;
        report->time = MAX(1, MIN(now, value_or(report->values[own], value_int(now)).integer));
    }
    report->event = (uint32_t)hash_bytes(0, &report->time, sizeof report->time);
    if (edit->is_patch && state_is_end(report->state) &&
        report->state == record_reported_state(known))
        report->state = NULL;
}

/* Only news of something open shows that its cluster is alive. The rest are remarks on the past. */
static bool send(const struct edit *edit, const struct report *report, struct error *err)
{
    const char *cluster = report->values[FIELD_CLUSTER].text;
    return (is_open(report->state) ||
            txn_keep_cluster_ended(edit->txn, cluster, report->time, err)) &&
           txn_report(edit->txn, report, err);
}

static bool send_heartbeat(const struct edit *edit, const struct report *about, struct error *err)
{
    const int64_t now = txn_now(edit->txn);
    struct report heartbeat = report_like(about, edit->arena);
    heartbeat.origin = ORIGIN_MERGED;
    heartbeat.time = now;
    heartbeat.values[RUN_HEARTBEAT_TIME] = value_int(now);
    return txn_report(edit->txn, &heartbeat, err);
}

/* Any write renews a lease. One that says the run is going also overrules an inferred end. */
static bool note_contact(const struct edit *edit, const struct record *run,
                         const struct report *about, bool says_it_goes_on, struct error *err)
{
    const bool has_lease = (run && run_lease(run)) || about->values[RUN_LEASE].real > 0;
    const bool was_concluded = run && run->phase == PHASE_CONCLUDED;
    const bool ends = (run && run->phase == PHASE_ENDED) || state_is_end(about->state);
    const int64_t now = txn_now(edit->txn);
    if (!ends && (was_concluded ? says_it_goes_on : has_lease))
        return send_heartbeat(edit, about, err);
    const struct report activity =
        cluster_activity(about->values[FIELD_CLUSTER].text, now, now, edit->arena);
    return !says_it_goes_on || txn_report(edit->txn, &activity, err);
}

static struct report about_record(const struct record *record, struct arena *arena)
{
    return report_new(record->kind, record_cluster(record), record_id(record), 0, arena);
}

static bool send_attempt(const struct edit *edit, const struct record *known, struct report *report,
                         bool with_given_workers, struct error *err)
{
    if (known) {
        report->values[ATTEMPT_RUN_ID] = known->values[ATTEMPT_RUN_ID];
        report->values[FIELD_START_TIME] =
            value_or(report->values[FIELD_START_TIME], known->values[FIELD_START_TIME]);
    }
    stamp(edit, known, report);
    struct worker_reports workers;
    if (!workers_to_report(edit, known, report, with_given_workers, &workers, err))
        return false;
    if (known && !workers.any_changed && !record_would_change(known, report))
        return true;
    if (!send(edit, report, err))
        return false;
    for (size_t i = 0; i < workers.count; i++)
        if (!txn_report(edit->txn, &workers.items[i], err))
            return false;
    return true;
}

/* Between attempts (RESTARTING, RESIZING) a run's status says nothing about any of them. */
static const struct state *attempt_state_for(const struct state *run_state)
{
    if (!run_state)
        return NULL;
    const bool is_starting =
        text_equal(run_state->name, "INITIALIZING") || text_equal(run_state->name, "SCHEDULING");
    return kind_state(&attempt_kind, is_starting ? "PENDING" : run_state->name);
}

static void copy_outcome(struct report *attempt, const struct report *run)
{
    attempt->state = attempt_state_for(run->state);
    attempt->values[FIELD_END_TIME] = run->values[FIELD_END_TIME];
    attempt->values[ATTEMPT_STATUS_DETAIL] = run->values[RUN_STATUS_DETAIL];
}

/* In Train V1's shape a run has one attempt, with the run's id, that says what the run says. */
static bool follow_with_implicit_attempt(const struct edit *edit, const struct record *run,
                                         const struct record *implicit, const struct report *said,
                                         struct error *err)
{
    struct report report = edit->body->attempt;
    struct value *values = report.values;
    values[FIELD_ID] = values[ATTEMPT_RUN_ID] = said->values[FIELD_ID];
    values[FIELD_CLUSTER] = said->values[FIELD_CLUSTER];
    values[FIELD_START_TIME] = said->values[FIELD_START_TIME];
    values[ATTEMPT_SCHEMA_VERSION] = said->values[RUN_SCHEMA_VERSION];
    values[ATTEMPT_RAY_TRAIN_VERSION] = said->values[RUN_RAY_TRAIN_VERSION];
    copy_outcome(&report, said);
    if (!implicit && !report.state)
        report.state = attempt_state_for(record_reported_state(run));
    if (!implicit)
        fill_defaults(edit, NULL, &report);

    /* An attempt that has ended by itself keeps its own outcome. */
    const bool ended_apart =
        implicit && implicit->phase == PHASE_ENDED &&
        !value_equal(implicit->values[FIELD_STATUS], run->values[FIELD_STATUS]);
    return ended_apart || send_attempt(edit, implicit, &report, true, err);
}

static const struct record *find_implicit_attempt(const struct page *attempts,
                                                  const struct report *run)
{
    for (size_t i = 0; i < attempts->count; i++)
        if (value_equal(attempts->records[i].values[FIELD_ID], run->values[FIELD_ID]))
            return &attempts->records[i];
    return NULL;
}

static bool follow_with_attempts(const struct edit *edit, const struct record *run,
                                 const struct page *attempts, const struct report *said,
                                 struct error *err)
{
    const struct record *implicit = find_implicit_attempt(attempts, said);
    for (size_t i = 0; i < attempts->count; i++) {
        const struct record *attempt = &attempts->records[i];
        if (attempt != implicit && state_is_end(said->state) && attempt->phase != PHASE_ENDED) {
            struct report end = about_record(attempt, edit->arena);
            copy_outcome(&end, said);
            if (!send_attempt(edit, attempt, &end, false, err))
                return false;
        }
    }
    const bool needs_implicit_attempt =
        edit->body->has_attempt || (!run && edit->body->has_v1_keys);
    return (!implicit && !needs_implicit_attempt) ||
           follow_with_implicit_attempt(edit, run, implicit, said, err);
}

static bool find_attempts(const struct edit *edit, const struct record *run, struct page *attempts,
                          struct error *err)
{
    const struct value *key = edit->body->run.values;
    const struct record *namesake;
    if (!select_exactly(edit->db, &attempt_kind, key[FIELD_CLUSTER].text, key[FIELD_ID].text,
                        &namesake, edit->arena, err))
        return false;
    const bool is_foreign =
        namesake && !value_equal(namesake->values[ATTEMPT_RUN_ID], key[FIELD_ID]);
    if (is_foreign && (edit->body->has_attempt || edit->body->has_v1_keys))
        return error_set(err, ERROR_CONFLICT, "id: an attempt of another run has the id '%s'",
                         key[FIELD_ID].text);
    if (!run)
        return true;
    struct query query = query_children(run, &attempt_kind, ATTEMPT_RUN_ID, edit->arena);
    query.with_history = true;
    return select_page(edit->db, &query, attempts, edit->arena, err);
}

bool edit_run(struct edit *edit, const struct record *run, struct error *err)
{
    struct train_body *body = edit->body;
    struct report *report = &body->run;
    struct page attempts = {0};
    if (!refuse_reopening(run, report->state, err) || !find_attempts(edit, run, &attempts, err) ||
        !settle_empties(edit, run, find_implicit_attempt(&attempts, report), err))
        return false;
    if (!run && !report->state && value_is_set(report->values[FIELD_END_TIME]))
        return error_invalid(err, "%s: missing; a run that has an end needs to say how it ended",
                             body->has_v1_keys ? "run_status" : "status");
    drop_second_end(run, report);

    if (!run && body->has_v1_keys)
        report->values[RUN_SCHEMA_VERSION] = report->values[RUN_RAY_TRAIN_VERSION] = value_int(1);
    keep_omitted(edit, run, report);
    fill_defaults(edit, run, report);
    const struct report said = *report;
    stamp(edit, run, report);
    if ((!run || record_would_change(run, report)) && !send(edit, report, err))
        return false;
    return follow_with_attempts(edit, run, &attempts, &said, err) &&
           note_contact(edit, run, &said, is_open(said.state), err);
}

bool edit_attempt(struct edit *edit, const struct record *run, const struct record *attempt,
                  struct error *err)
{
    struct report *report = &edit->body->attempt;
    if (!settle_empties(edit, NULL, attempt, err))
        return false;
    keep_omitted(edit, attempt, report);
    drop_second_end(attempt, report);
    fill_defaults(edit, attempt, report);
    const bool goes_on = is_open(report->state);
    if (!refuse_reopening(attempt, report->state, err) ||
        !refuse_reopening(run, report->state, err) ||
        !send_attempt(edit, attempt, report, true, err))
        return false;
    if (!run)
        return true;
    const struct report about = about_record(run, edit->arena);
    return note_contact(edit, run, &about, goes_on, err);
}

bool edit_heartbeat(struct edit *edit, const struct record *run, struct error *err)
{
    struct report *report = &edit->body->run;
    if (run->phase == PHASE_ENDED)
        return error_set(err, ERROR_CONFLICT, "run '%s' has ended as %s", record_id(run),
                         record_text(run, FIELD_STATUS));
    stamp(edit, run, report);
    return (!record_would_change(run, report) || txn_report(edit->txn, report, err)) &&
           send_heartbeat(edit, report, err);
}
