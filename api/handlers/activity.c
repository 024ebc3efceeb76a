/* A job's tasks over time, by node. */
#include "store/query/activity.h"

#include <math.h>

#include "api/handlers/handlers.h"
#include "store/base/text.h"
#include "store/base/timestamp.h"
#include "store/model/kinds.h"

enum { DEFAULT_BUCKETS = 120, MAX_BUCKETS = 1000 };

static void write_buckets(struct jw *out, const struct activity_bucket *buckets, size_t count)
{
    jw_begin_array(jw_key(out, "tasks"));
    for (size_t i = 0; i < count; i++)
        jw_int(out, buckets[i].tasks);
    jw_end_array(out);
    jw_begin_array(jw_key(out, "running"));
    for (size_t i = 0; i < count; i++)
        jw_real(out, round(buckets[i].running * 1e4) / 1e4);
    jw_end_array(out);
    jw_begin_array(jw_key(out, "failures"));
    for (size_t i = 0; i < count; i++)
        jw_int(out, buckets[i].failures);
    jw_end_array(out);
}

static bool write_node(struct call *call, const char *cluster, const struct node_activity *busy,
                       size_t bucket_count, struct jw *out, struct error *err)
{
    const struct record *node = NULL;
    if (busy->node_id.size && !select_even_if_damaged(call->db, &node_kind, cluster,
                                                      busy->node_id.text, &node, &call->arena, err))
        return false;
    jw_begin_object(out);
    jw_string(jw_key(out, "node_id"), busy->node_id.text);
    jw_string(jw_key(out, "node_ip"), node ? record_text(node, NODE_IP) : NULL);
    jw_string(jw_key(out, "hostname"), node ? record_text(node, NODE_HOSTNAME) : NULL);
    jw_bool(jw_key(out, "is_rest"), busy->is_rest);
    jw_int(jw_key(out, "total"), busy->total);
    jw_int(jw_key(out, "failed"), busy->failed);
    write_buckets(out, busy->buckets, bucket_count);
    jw_end_object(out);
    return true;
}

static bool write_activity(struct call *call, const char *cluster, const struct activity *activity,
                           struct error *err)
{
    const int64_t count = (int64_t)activity->bucket_count;
    int64_t total = 0, failed = 0;
    struct jw out = call_json(call);
    jw_begin_object(&out);
    jw_time(jw_key(&out, "since"), activity->since);
    jw_time(jw_key(&out, "until"), activity->since + count * activity->width);
    jw_real(jw_key(&out, "bucket_s"), seconds_between(0, activity->width));
    jw_int(jw_key(&out, "buckets"), count);
    jw_begin_array(jw_key(&out, "nodes"));
    for (size_t i = 0; i < activity->node_count; i++) {
        total += activity->nodes[i].total;
        failed += activity->nodes[i].failed;
        if (!write_node(call, cluster, &activity->nodes[i], activity->bucket_count, &out, err))
            return false;
    }
    jw_end_array(&out);
    jw_int(jw_key(&out, "total"), total);
    jw_int(jw_key(&out, "failed"), failed);
    jw_end_object(&out);
    return true;
}

bool get_job_activity(struct call *call, struct error *err)
{
    const char *text = call_parameter(call, "buckets");
    int64_t buckets = DEFAULT_BUCKETS;
    struct record job;
    struct query tasks;
    struct activity activity;
    if (text && (!text_to_int(text, &buckets) || buckets < 1 || buckets > MAX_BUCKETS))
        return error_invalid(err, "buckets: expected a number from 1 to %d, not '%.100s'",
                             MAX_BUCKETS, text);
    if (!find_tasks_of_job(call, &job, &tasks, err))
        return false;
    if (value_is_set(tasks.until) && tasks.since.integer > tasks.until.integer)
        return error_invalid(err, "until: expected a time after `since`");
    const int64_t end = job.phase == PHASE_OPEN ? tasks.now : job.ended_by;
    return select_activity(call->db, tasks, end, (size_t)buckets, &activity, &call->arena, err) &&
           write_activity(call, tasks.cluster, &activity, err);
}
