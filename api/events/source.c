#include "api/events/source.h"

#include "store/model/kinds.h"

#define OWN_SOURCE(name, ...)                                                                 \
    (&(const struct source){RUNLEDGER__EXPORT_EVENT__SOURCE_TYPE__RUNLEDGER_##name, "record", \
                            __VA_ARGS__})

/* Tasks come before profiles, which share their type. A kind is exported by its first source. */
static const struct source *const sources[] = {
    &task_source,
    &profile_source,
    &node_source,
    &actor_source,
    &driver_source,
    &submission_source,
    &run_source,
    &attempt_source,
    &log_source,
    &series_source,
    &checkpoint_source,
    OWN_SOURCE(REPORTER, &reporter_kind),
    OWN_SOURCE(CLUSTER, &cluster_kind),
    OWN_SOURCE(UNPARSED, &unparsed_kind, .may_lack_cluster = true),
    OWN_SOURCE(TRIAL, &trial_kind),
    OWN_SOURCE(PLACEMENT_GROUP, &placement_group_kind),
    OWN_SOURCE(PROCESS, &process_kind),
    OWN_SOURCE(OBJECT, &object_kind),
    OWN_SOURCE(DATASET, &dataset_kind),
    OWN_SOURCE(OPERATOR, &operator_kind),
    &dataset_source,
    &operator_warning_source,
    &operator_schema_source,
    OWN_SOURCE(FEED, &feed_kind, .may_lack_cluster = true),
    OWN_SOURCE(BOOKMARK, &bookmark_kind),
};

const struct source *source_of_type(int type)
{
    for (size_t i = 0; i < COUNT(sources); i++)
        if ((int)sources[i]->type == type)
            return sources[i];
    return NULL;
}

const struct source *source_of_kind(const struct kind *kind)
{
    for (size_t i = 0; i < COUNT(sources); i++)
        if (sources[i]->kind == kind)
            return sources[i];
    return NULL;
}
