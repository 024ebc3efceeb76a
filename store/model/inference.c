#include "store/model/inference.h"

#include "store/base/json_writer.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/age.h"
#include "store/model/kinds.h"

static struct report *conclude(const struct record *record, const char *status, const char *reason,
                               int64_t as_of, struct arena *arena)
{
    struct report *report = ARENA_NEW(arena, struct report, 1);
    *report = report_new(record->kind, record_cluster(record), record_id(record), as_of, arena);
    report->origin = ORIGIN_CONCLUSION;
    report->state = kind_state(record->kind, status);
    report->values[FIELD_INFERRED] = value_text(reason);
    return report;
}

/* The evidence is a record, as a user would look it up, and a time. */
static struct value describe(const struct record *evidence, const char *status, int64_t time,
                             struct arena *arena)
{
    SCOPED(buffer) text = {0};
    struct jw out = {&text};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "kind"), kind_shown_as(evidence->kind)->name);
    jw_string(jw_key(&out, "id"), record_id(evidence));
    if (status)
        jw_string(jw_key(&out, "status"), status);
    jw_time(jw_key(&out, status ? "end_time" : "last_heard_time"), time);
    jw_end_object(&out);
    return value_text_copy(arena, text.data, text.size);
}

static const struct record *find_evidence(const struct rule *rule, const struct record *record,
                                          const struct inference_context *context)
{
    const char *id = record_text(record, rule->link);
    return id ? context->find(context->finder, rule->evidence, id) : NULL;
}

static struct value last_report_time(const struct record *record)
{
    return value_int(MAX(record_last_move(record, INT64_MAX), record->sort_time));
}

static const struct report *apply_rule(const struct rule *rule, const struct record *record,
                                       const struct inference_context *context, struct arena *arena)
{
    const struct record *evidence = find_evidence(rule, record, context);
    if (!evidence || evidence->phase == PHASE_OPEN ||
        record_last_move(record, latest_credible_time(context->now)) > evidence->ended_by ||
        (rule->applies && !rule->applies(record, evidence, context)))
        return NULL;

    const char *evidence_status = record_text(evidence, FIELD_STATUS);
    /* It is dated past any move that a wrong clock put in the future, so that it overrules that. */
    const int64_t as_of = MAX(evidence->ended_by, record_last_move(record, INT64_MAX));
    struct report *report =
        conclude(record, rule->status ? rule->status : evidence_status, rule->reason, as_of, arena);
    const struct value end =
        value_or(evidence->values[FIELD_END_TIME], value_int(evidence->ended_by));
    report->values[FIELD_END_TIME] =
        record->kind->ends_at_last_report ? last_report_time(record) : end;
    report->values[FIELD_EVIDENCE] = describe(evidence, evidence_status, end.integer, arena);
    if (record->kind->detail_field)
        report->values[record->kind->detail_field] =
            rule->status ? value_text(rule->detail)
                         : evidence->values[evidence->kind->detail_field];
    return report;
}

/* A conclusion can outlive its evidence: it may have been imported without it, or rest on silence.
 */
static bool can_be_checked(const struct record *record, const struct inference_context *context)
{
    const char *reason = record_text(record, FIELD_INFERRED);
    if (text_equal(reason, REASON_EXPERIMENT_SILENT))
        return true;
    for (size_t i = 0; i < record->kind->rule_count; i++) {
        const struct rule *rule = &record->kind->rules[i];
        if (!text_equal(rule->reason, reason))
            continue;
        const struct record *evidence = find_evidence(rule, record, context);
        /* A cluster exists as soon as anything in it does, so being open proves nothing by itself.
         */
        return evidence && (evidence->kind != &cluster_kind || evidence->history.conclusion);
    }
    return false;
}

static const struct report *expire_lease(const struct record *run, struct arena *arena)
{
    const int64_t heard = run->values[RUN_HEARTBEAT_TIME].integer;
    struct report *report =
        conclude(run, "ABORTED", "lease_expired", heard + run_lease(run), arena);
    report->values[FIELD_END_TIME] = value_int(heard);
    report->values[FIELD_EVIDENCE] = describe(run, NULL, heard, arena);
    report->values[RUN_STATUS_DETAIL] =
        value_text("Run aborted because its lease expired without a heartbeat.");
    return report;
}

static const struct report *abandon(const struct record *trial, int64_t as_of, struct arena *arena)
{
    struct report *report = conclude(trial, "ABORTED", REASON_EXPERIMENT_SILENT, as_of, arena);
    const struct value end = report->values[FIELD_END_TIME] = last_report_time(trial);
    report->values[FIELD_EVIDENCE] = describe(trial, NULL, end.integer, arena);
    report->values[TRIAL_STATUS_DETAIL] =
        value_text("Trial aborted because nothing was heard of its experiment for a week.");
    return report;
}

/* The earliest evidence wins, so that the order in which it arrives does not matter. */
static void consider(struct verdict *verdict, const struct report *conclusion, bool at_once)
{
    if (conclusion && (!verdict->conclusion || conclusion->time < verdict->conclusion->time)) {
        verdict->conclusion = conclusion;
        verdict->at_once = at_once;
    }
}

struct verdict infer(const struct record *record, const struct inference_context *context,
                     struct arena *arena)
{
    struct verdict verdict = {0};
    if (record->phase == PHASE_CONCLUDED && !can_be_checked(record, context))
        consider(&verdict, record->history.conclusion, true);

    for (size_t i = 0; i < record->kind->rule_count; i++) {
        const struct rule *rule = &record->kind->rules[i];
        consider(&verdict, apply_rule(rule, record, context, arena), rule->at_once);
    }

    if (record->kind->lease_field && run_lease(record)) {
        const int64_t heard = record->values[RUN_HEARTBEAT_TIME].integer;
        const int64_t expiry = MAX(heard, context->listening_since) + run_lease(record);
        if (expiry > context->now)
            verdict.expires = expiry;
        else if (!record_moved_since(record, heard + run_lease(record)))
            consider(&verdict, expire_lease(record, arena), false);
    }

    const int64_t abandoned = record->kind == &trial_kind ? trial_abandoned_at(record) : 0;
    if (abandoned > context->now)
        verdict.expires = abandoned;
    else if (abandoned)
        consider(&verdict, abandon(record, abandoned, arena), true);
    return verdict;
}

bool evidence_changed(const struct record *before, const struct record *after)
{
    const field_id evidence = after->kind->evidence_field;
    if (evidence && before->values[evidence].integer != after->values[evidence].integer)
        return true;
    if (before->phase == PHASE_OPEN && after->phase == PHASE_OPEN)
        return false;
    const field_id detail = after->kind->detail_field;
    /* A remark on an ended cluster moves its end's date, but shows nothing new of what was in it.
     */
    const bool was_redated = after->kind->ends_by_silence ? after->ended_by < before->ended_by
                                                          : after->ended_by != before->ended_by;
    return before->phase != after->phase || was_redated ||
           !value_equal(before->values[FIELD_STATUS], after->values[FIELD_STATUS]) ||
           !value_equal(before->values[FIELD_END_TIME], after->values[FIELD_END_TIME]) ||
           !value_equal(before->values[detail], after->values[detail]);
}

struct report conclude_from_silence(const struct record *record, const char *status,
                                    const char *reason, struct arena *arena)
{
    const int64_t heard =
        value_or(record->values[record->kind->last_heard_field], value_int(record->sort_time))
            .integer;
    struct report *report = conclude(record, status, reason, heard, arena);
    report->values[FIELD_END_TIME] = value_int(heard);
    report->values[FIELD_EVIDENCE] = describe(record, NULL, heard, arena);
    return *report;
}

bool cluster_is_lost(const struct record *record, const struct record *cluster,
                     const struct inference_context *context)
{
    return text_equal(record_text(cluster, FIELD_STATUS), "LOST");
}

bool cluster_has_ended(const struct record *record, const struct record *cluster,
                       const struct inference_context *context)
{
    return !cluster_is_lost(record, cluster, context);
}
