#include "api/webhooks/slack.h"

#include "api/http/http.h"
#include "api/json/json.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

enum { LONGEST_TEXT = 500 };

/* With markup off, only these three can make a link or a mention. It stays on one line. */
static void put_text(struct buffer *out, const char *text)
{
    SCOPED(buffer) printable = {0};
    size_t size = strnlen(text, LONGEST_TEXT);
    while ((text[size] & 0xC0) == 0x80)
        size--;
    text_put_printable(&printable, text, size);
    for (const char *c = buffer_text(&printable); *c; c++) {
        if (*c == '&' || *c == '<' || *c == '>')
            buffer_puts(out, *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;");
        else
            buffer_put(out, *c);
    }
    buffer_puts(out, text[size] ? "..." : "");
}

static void put_line(struct buffer *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    buffer_printf(out, "\n%s: ", label);
    put_text(out, text);
}

static json_t *parse(struct value json)
{
    return json.size ? json_parse(json.text, json.size, JSON_STRICT_NUMBERS, &(struct error){0})
                     : NULL;
}

static void put_headline(struct buffer *out, const struct notice_type *type,
                         const struct record *record)
{
    static const char *const verbs[NOTICE_COUNT] = {
        [NOTICE_RUN_ENDED] = "ended",         [NOTICE_RUN_FAILED] = "failed",
        [NOTICE_RUN_RESTARTED] = "restarted", [NOTICE_RUN_STALLED] = "has stalled",
        [NOTICE_JOB_FAILED] = "failed",       [NOTICE_CLUSTER_LOST] = "is lost"};
    field_id name = FIELD_ID;
    kind_field(record->kind, "name", &name);
    buffer_printf(out, "The %s ", record->kind->singular);
    put_text(out, record->values[record->values[name].size ? name : FIELD_ID].text);
    buffer_printf(out, " %s (%s)", verbs[type - notice_types],
                  value_or(record->values[FIELD_STATUS], value_text("no status")).text);
    put_line(out, "Cluster", record_cluster(record));
}

static void put_failure(struct buffer *out, const json_t *failure, struct arena *arena)
{
    const char *category = json_member_text(failure, "category");
    const char *host = json_member_text(failure, "node_ip");
    const json_t *rank = json_member(failure, "rank");
    put_line(out, "Cause", *category ? category : json_member_text(failure, "cause"));
    put_line(out, "Error", json_member_text(failure, "message"));
    put_line(out, "Blame", json_member_text(failure, "blame"));
    put_line(out, "Culprit",
             rank ? arena_printf(arena, "rank %lld%s%s", json_integer_value(rank),
                                 *host ? " on " : "", host)
                  : host);
    put_line(out, "Operator", json_member_text(failure, "operator"));
    put_line(out, "Advice", json_member_text(failure, "advice"));
}

static void put_progress(struct buffer *out, const struct record *run, struct arena *arena)
{
    json_auto_t *checkpoint = parse(run->values[RUN_LAST_CHECKPOINT]);
    const json_t *step = json_member(checkpoint, "step");
    const char *path = checkpoint ? json_member_text(checkpoint, "path") : "none";
    if (run->values[RUN_STALLED].integer) {
        buffer_puts(out, "\nNo progress since: ");
        time_put(out, run->values[RUN_LAST_PROGRESS_TIME].integer);
        out->size -= strlen(".000000000Z");
        buffer_put(out, 'Z');
    }
    put_line(out, "Last checkpoint",
             step ? arena_printf(arena, "%s (step %lld)", path, json_integer_value(step)) : path);
}

static const char *as_body(struct buffer *text, struct arena *arena)
{
    SCOPED(buffer) body = {0};
    struct jw out = {&body};
    jw_begin_object(&out);
    jw_text(jw_key(&out, "text"), text->data, text->size);
    jw_bool(jw_key(&out, "mrkdwn"), false);
    jw_bool(jw_key(&out, "unfurl_links"), false);
    jw_end_object(&out);
    return arena_copy(arena, body.data, body.size);
}

const char *slack_message(const struct notice_type *type, const struct record *record,
                          struct value failure, const char *dashboard_url, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    json_auto_t *parsed = parse(failure);
    put_headline(&text, type, record);
    put_failure(&text, parsed, arena);
    if (record->kind == &run_kind)
        put_progress(&text, record, arena);
    buffer_put(&text, '\n');
    put_text(&text, dashboard_url);
    buffer_printf(&text, "/#/%s/", record->kind->name);
    url_encode(&text, record_id(record));
    if (record->kind != &cluster_kind) {
        buffer_puts(&text, "?cluster=");
        url_encode(&text, record_cluster(record));
    }
    return as_body(&text, arena);
}

const char *slack_test_message(const char *dashboard_url, struct arena *arena)
{
    SCOPED(buffer) text = {0};
    buffer_puts(&text, "This is a test of a webhook of runledger at ");
    put_text(&text, dashboard_url);
    return as_body(&text, arena);
}
