#include "api/render/detail.h"

#include "api/render/datasets.h"
#include "api/render/record.h"
#include "api/train/settings.h"
#include "store/base/map.h"
#include "store/model/kinds.h"
#include "store/query/progress.h"
#include "store/query/seen_before.h"

enum { WORKERS_ALWAYS_LISTED = 256 };

static const struct order oldest_first = {FIELD_START_TIME};

static bool render_contents(const struct detail *detail, const struct record *record,
                            struct error *err);

static bool render_list(const struct detail *detail, const char *key, const struct query *query,
                        struct error *err)
{
    struct page page;
    if (!select_page(detail->db, query, &page, detail->arena, err))
        return false;
    render_records(jw_key(detail->out, key), &page, NULL, detail->now);
    return true;
}

static void render_worker(void *context, const struct record *worker, struct arena *scratch)
{
    const struct detail *detail = context;
    jw_begin_object(detail->out);
    render_fields(detail->out, worker, NULL, detail->now);
    jw_end_object(detail->out);
}

static bool add_some_workers(const struct detail *detail, const struct record *attempt,
                             struct error *err)
{
    struct page workers;
    if (!select_workers_by_rank(detail->db, attempt, detail->ranks, &workers, detail->arena, err))
        return false;
    render_records(jw_key(detail->out, "workers"), &workers, NULL, detail->now);
    jw_bool(jw_key(detail->out, "has_more_workers"), true);
    return true;
}

static bool add_worker_count(const struct detail *detail, const struct query *workers,
                             struct error *err)
{
    struct summary summary;
    if (!select_summary(detail->db, workers, FIELD_STATUS, &summary, detail->arena, err))
        return false;
    jw_int(jw_key(detail->out, "worker_count"), summary.tally.total);
    return true;
}

/* If each rank's reply listed all the others, registering them would take quadratic time. */
static bool add_workers(const struct detail *detail, const struct record *attempt,
                        struct error *err)
{
    const struct query query = query_workers(attempt, detail->arena);
    if (detail->only_counts_workers)
        return add_worker_count(detail, &query, err);
    bool is_large = false;
    if (detail->ranks.count &&
        !select_has_more_than(detail->db, query, MAX(detail->ranks.count, WORKERS_ALWAYS_LISTED),
                              &is_large, err))
        return false;
    if (is_large)
        return add_some_workers(detail, attempt, err);
    jw_begin_array(jw_key(detail->out, "workers"));
    const bool ok = select_each(detail->db, query, render_worker, (void *)detail, err);
    jw_end_array(detail->out);
    return ok;
}

static bool add_attempts(const struct detail *detail, const struct record *run, struct error *err)
{
    struct query query = query_children(run, &attempt_kind, ATTEMPT_RUN_ID, detail->arena);
    query.order = oldest_first;
    query.with_history = true;
    struct page attempts;
    if (!select_page(detail->db, &query, &attempts, detail->arena, err))
        return false;
    render_dataset_options(jw_key(detail->out, "dataset_options"), run);
    jw_begin_array(jw_key(detail->out, "attempts"));
    for (size_t i = 0; i < attempts.count; i++) {
        jw_begin_object(detail->out);
        if (!render_contents(detail, &attempts.records[i], err))
            return false;
        jw_end_object(detail->out);
    }
    jw_end_array(detail->out);
    return true;
}

static bool add_progress(const struct detail *detail, const struct record *run, struct error *err)
{
    struct jw *out = detail->out;
    render_field(jw_key(out, "stalls"), run, RUN_STALLS, detail->now);
    render_field(jw_key(out, "losses"), run, RUN_LOSSES, detail->now);
    jw_key(out, "quiet_ranks");
    if (!run->values[RUN_STALLED].integer) {
        jw_null(out);
        return true;
    }
    struct quiet_rank *ranks;
    size_t count;
    if (!select_quiet_ranks(detail->db, run, &ranks, &count, detail->arena, err))
        return false;
    jw_begin_array(out);
    for (size_t i = 0; i < count; i++) {
        jw_begin_object(out);
        jw_int(jw_key(out, "world_rank"), ranks[i].world_rank);
        jw_time(jw_key(out, "last_line_time"), ranks[i].last_line_time);
        jw_string(jw_key(out, "log_id"), ranks[i].log_id);
        jw_end_object(out);
    }
    jw_end_array(out);
    return true;
}

static bool add_profiles(const struct detail *detail, const struct record *task, struct error *err)
{
    const struct query query = query_profiles(task, detail->arena);
    struct page profiles;
    if (!select_page(detail->db, &query, &profiles, detail->arena, err))
        return false;
    jw_begin_array(jw_key(detail->out, "profile_events"));
    for (size_t i = 0; i < profiles.count; i++)
        render_field(detail->out, &profiles.records[i], PROFILE_EVENTS, detail->now);
    jw_end_array(detail->out);
    return true;
}

static bool add_counts(const struct detail *detail, const struct query *query, struct error *err)
{
    const field_id group = query->kind->group_field;
    struct summary summary;
    if (!select_summary(detail->db, query, group ? group : FIELD_STATUS, &summary, detail->arena,
                        err))
        return false;
    render_summary(jw_key(detail->out, query->kind->name), &summary, group);
    return true;
}

/* A run whose controller dies before its first report leaves no other trace. */
static bool add_controllers_without_run(const struct detail *detail, struct query actors,
                                        const struct query *runs, struct error *err)
{
    struct arena *arena = detail->arena;
    query_where(&actors, ACTOR_CLASS_NAME, value_text("TrainController"), arena);
    query_where(&actors, FIELD_STATUS, value_text("DEAD"), arena);
    struct page controllers, found = {0};
    if (!select_page(detail->db, &actors, &controllers, arena, err) ||
        (controllers.count && !select_page(detail->db, runs, &found, arena, err)))
        return false;

    struct map with_run = {0};
    for (size_t i = 0; i < found.count; i++) {
        const struct value id =
            value_or(found.records[i].values[RUN_CONTROLLER_ACTOR_ID], value_text(""));
        map_entry(&with_run, arena, id.text, id.size)->value = &found.records[i];
    }
    size_t kept = 0;
    for (size_t i = 0; i < controllers.count; i++) {
        const struct value id = controllers.records[i].values[FIELD_ID];
        if (!map_entry(&with_run, arena, id.text, id.size)->value)
            controllers.records[kept++] = controllers.records[i];
    }
    controllers.count = kept;
    render_records(jw_key(detail->out, "controllers_without_run"), &controllers, NULL, detail->now);
    return true;
}

static bool add_job_contents(const struct detail *detail, const struct record *job,
                             struct error *err)
{
    struct arena *arena = detail->arena;
    const struct query of_job = query_children(job, &driver_kind, DRIVER_JOB, arena);
    struct page drivers;
    if (!select_page(detail->db, &of_job, &drivers, arena, err))
        return false;
    render_records(jw_key(detail->out, "drivers"), &drivers, NULL, detail->now);

    struct query runs = {&run_kind, .order = oldest_first};
    struct query actors = {&actor_kind, .order = oldest_first};
    struct query *const counted[] = {&runs, &actors, &(struct query){&task_kind},
                                     &(struct query){&dataset_kind}, &(struct query){&trial_kind}};
    for (size_t i = 0; i < COUNT(counted); i++)
        if (!query_confine_to_job(detail->db, counted[i], job, arena, err) ||
            !add_counts(detail, counted[i], err))
            return false;
    return add_controllers_without_run(detail, actors, &runs, err);
}

/* Each feed's list is compact JSON, so theirs are joined by leaving out the brackets. */
static void render_missing(struct jw *out, const struct page *feeds)
{
    jw_begin_array(out);
    for (size_t i = 0; i < feeds->count; i++) {
        const struct value list = feeds->records[i].values[FEED_MISSING];
        if (list.size > strlen("[]") && list.text[0] == '[')
            buffer_append(jw_raw(out), list.text + 1, list.size - 2);
    }
    jw_end_array(out);
}

/* A poll that Ray refuses never learns its session, so only its name says whose feed it is. */
static bool select_feeds(const struct detail *detail, const struct record *cluster,
                         struct page *feeds, struct error *err)
{
    struct query queries[] = {{&feed_kind, record_id(cluster)}, {&feed_kind}};
    query_where(&queries[1], FEED_CLUSTER_NAME, cluster->values[CLUSTER_NAME], detail->arena);
    const bool may_be_meant = cluster->phase == PHASE_OPEN && record_text(cluster, CLUSTER_NAME);
    *feeds = (struct page){0};
    for (size_t i = 0; i < (may_be_meant ? COUNT(queries) : 1); i++) {
        struct page page;
        if (!select_page(detail->db, &queries[i], &page, detail->arena, err))
            return false;
        for (size_t k = 0; k < page.count; k++)
            ARENA_PUSH(detail->arena, feeds->records, feeds->count) = page.records[k];
    }
    return true;
}

static bool add_feeds(const struct detail *detail, const struct record *cluster, struct error *err)
{
    const struct query of_unparsed = {&unparsed_kind, record_id(cluster)};
    struct page feeds;
    struct summary unparsed;
    if (!select_feeds(detail, cluster, &feeds, err) ||
        !select_summary(detail->db, &of_unparsed, UNPARSED_SOURCE_TYPE, &unparsed, detail->arena,
                        err))
        return false;
    render_records(jw_key(detail->out, "feeds"), &feeds, NULL, detail->now);
    render_missing(jw_key(detail->out, "missing"), &feeds);
    render_summary(jw_key(detail->out, "unparsed"), &unparsed, true);
    return true;
}

static bool add_references(const struct detail *detail, const struct record *object,
                           struct error *err)
{
    struct query query = {&object_kind, record_cluster(object)};
    query_where(&query, OBJECT_OBJECT_ID, object->values[OBJECT_OBJECT_ID], detail->arena);
    return render_list(detail, "references", &query, err);
}

static bool render_contents(const struct detail *detail, const struct record *record,
                            struct error *err)
{
    static const struct {
        const struct kind *kind;
        bool (*add)(const struct detail *, const struct record *, struct error *);
    } contents[] = {
        {&run_kind, add_progress},      {&run_kind, add_attempts},
        {&attempt_kind, add_workers},   {&job_kind, add_job_contents},
        {&task_kind, add_profiles},     {&cluster_kind, add_feeds},
        {&object_kind, add_references}, {&run_kind, add_input_datasets},
        {&dataset_kind, add_operators}, {&operator_kind, add_operator_work},
    };

    render_fields(detail->out, record, NULL, detail->now);
    render_timeline(jw_key(detail->out, "timeline"), record, detail->arena);
    for (size_t i = 0; i < COUNT(contents); i++)
        if (contents[i].kind == record->kind && !contents[i].add(detail, record, err))
            return false;
    return true;
}

static bool add_seen_before(const struct detail *detail, const struct record *record,
                            struct error *err)
{
    struct jw *out = jw_key(detail->out, "seen_before");
    struct seen_before seen;
    if (!value_is_set(record_failure(record, FAILURE_SIGNATURE))) {
        jw_null(out);
        return true;
    }
    if (!select_seen_before(detail->db, record, &seen, detail->arena, err))
        return false;
    jw_begin_object(out);
    jw_int(jw_key(out, "count"), seen.count);
    jw_begin_array(jw_key(out, "latest"));
    for (const struct earlier_failure *one = seen.latest; one < seen.latest + seen.latest_count;
         one++) {
        jw_begin_object(out);
        jw_string(jw_key(out, "kind"), one->kind->name);
        jw_string(jw_key(out, "id"), one->id.text);
        jw_string(jw_key(out, "cluster"), one->cluster.text);
        jw_string(jw_key(out, "run_id"), one->run_id.text);
        jw_string(jw_key(out, "name"), one->name.text);
        jw_string(jw_key(out, "node_ip"), one->node_ip.text);
        jw_time(jw_key(out, "time"), one->time);
        jw_end_object(out);
    }
    jw_end_array(out);
    jw_end_object(out);
    return true;
}

bool render_detail(const struct detail *detail, const struct record *record, struct error *err)
{
    jw_begin_object(detail->out);
    if (!render_contents(detail, record, err) ||
        (record->kind->failure_field && !add_seen_before(detail, record, err)))
        return false;
    jw_end_object(detail->out);
    return true;
}
