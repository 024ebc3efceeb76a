#include "store/model/kinds.h"

#include "store/base/text.h"

const struct kind *const all_kinds[] = {
    &cluster_kind,  &node_kind,       &driver_kind,   &job_kind,
    &actor_kind,    &run_kind,        &attempt_kind,  &worker_kind,
    &profile_kind,  &task_kind,       &trial_kind,    &placement_group_kind,
    &dataset_kind,  &operator_kind,   &process_kind,  &object_kind,
    &log_kind,      &checkpoint_kind, &reporter_kind, &series_kind,
    &unparsed_kind, &feed_kind,       &bookmark_kind,
};
const size_t kind_count = COUNT(all_kinds);
_Static_assert(COUNT(all_kinds) <= MAX_KINDS, "kind_set needs a wider type");

size_t kind_index(const struct kind *kind)
{
    size_t index = 0;
    while (index < kind_count - 1 && all_kinds[index] != kind)
        index++;
    return index;
}

const struct kind *kind_named(const char *name)
{
    for (size_t i = 0; i < kind_count; i++)
        if (text_equal(all_kinds[i]->name, name))
            return all_kinds[i];
    return NULL;
}

const struct kind *kind_shown_as(const struct kind *kind)
{
    return kind->part_of ? kind->part_of : kind;
}
