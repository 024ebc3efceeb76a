#include "api/webhooks/message.h"

#include "api/render/record.h"
#include "api/webhooks/filter.h"
#include "api/webhooks/slack.h"
#include "store/base/text.h"
#include "store/model/kinds.h"
#include "store/model/notices.h"

static struct jw begin_json(struct buffer *text, const char *type, int64_t time)
{
    struct jw out = {text};
    jw_begin_object(&out);
    jw_string(jw_key(&out, "type"), type);
    jw_time(jw_key(&out, "timestamp"), time);
    jw_begin_object(jw_key(&out, "data"));
    return out;
}

static const char *end_json(struct jw *out, struct arena *arena)
{
    jw_end_object(out);
    jw_end_object(out);
    return arena_copy(arena, out->out->data, out->out->size);
}

static bool is_for_slack(const struct webhook *webhook)
{
    return text_equal(webhook->format, "slack");
}

/* A run that went on has its failure in an attempt. */
static bool find_failure(struct db *db, const struct notice_type *type, const struct record *record,
                         struct value *failure, struct arena *arena, struct error *err)
{
    *failure = record_failure(record, FAILURE_JSON);
    if (type != &notice_types[NOTICE_RUN_RESTARTED])
        return true;
    struct query query = query_children(record, &attempt_kind, ATTEMPT_RUN_ID, arena);
    struct page attempts;
    query.order.field = FIELD_START_TIME;
    query.with_damaged = true;
    if (!select_page(db, &query, &attempts, arena, err))
        return false;
    for (size_t i = 0; i < attempts.count; i++)
        *failure = value_or(attempts.records[i].values[ATTEMPT_FAILURE], *failure);
    return true;
}

bool message_write(const struct api *api, struct db *db, const struct webhook *webhook,
                   struct delivery *delivery, struct arena *arena, struct error *err)
{
    const struct notice_type *type = notice_named(delivery->type);
    SCOPED(arena) scratch = {0};
    SCOPED(buffer) text = {0};
    struct query query;
    struct page page;
    struct value failure;
    if (!type || !webhook_filter_parse(api, webhook->filter, type->kind, &query, &scratch, err))
        return true;
    query.cluster = delivery->cluster;
    query.with_damaged = true;
    query_where(&query, FIELD_ID, value_text(delivery->record), &scratch);
    db_set_team(db, webhook->team);
    const bool ok = select_page(db, &query, &page, &scratch, err);
    db_set_team(db, NULL);
    if (!ok || !page.count)
        return ok;
    if (is_for_slack(webhook)) {
        if (!find_failure(db, type, page.records, &failure, &scratch, err))
            return false;
        delivery->body = slack_message(type, page.records, failure, webhook->dashboard_url, arena);
        return true;
    }
    struct jw out = begin_json(&text, type->name, delivery->time);
    render_fields(&out, page.records, NULL, query.now);
    delivery->body = end_json(&out, arena);
    return true;
}

const char *message_of_test(const struct webhook *webhook, int64_t time, struct arena *arena)
{
    if (is_for_slack(webhook))
        return slack_test_message(webhook->dashboard_url, arena);
    SCOPED(buffer) text = {0};
    struct jw out = begin_json(&text, NOTICE_OF_A_TEST, time);
    jw_string(jw_key(&out, "id"), webhook->id);
    return end_json(&out, arena);
}
