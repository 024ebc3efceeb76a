#include "store/write/trial_ids.h"

#include <inttypes.h>

#include "store/base/hash.h"
#include "store/base/text.h"
#include "store/model/kinds.h"

enum { CANDIDATE_COUNT = 3 };

static const char *fit_id(const char *id, struct arena *arena)
{
    return strlen(id) <= MAX_ID_SIZE ? id : arena_printf(arena, "%016" PRIx64, hash_text(0, id));
}

static void list_candidates(const struct trial_name *trial, const char *ids[CANDIDATE_COUNT],
                            struct arena *arena)
{
    const char *suffix = arena_printf(arena, "@%s", trial->experiment);
    const char *added = strstr(trial->id, suffix); /* an export has the id as it was stored */
    const char *own = added && added > trial->id
                          ? arena_copy(arena, trial->id, (size_t)(added - trial->id))
                          : trial->id;
    const uint32_t of_folder = (uint32_t)hash_text(0, trial->folder ? trial->folder : "");
    ids[0] = own;
    ids[1] = fit_id(arena_printf(arena, "%s%s", own, suffix), arena);
    ids[2] = fit_id(arena_printf(arena, "%s%s@%08" PRIx32, own, suffix, of_folder), arena);
}

static bool may_be_same(struct value known, const char *given)
{
    return !known.size || !given || text_equal(known.text, given);
}

/* Release 1 named an experiment after its staging folder, if it was read from there. */
static bool is_same_trial(const struct history *known, const struct trial_name *trial)
{
    if (!known->count)
        return true;
    const struct value *values = known->reports->values;
    return (may_be_same(values[TRIAL_EXPERIMENT], trial->experiment) ||
            may_be_same(values[TRIAL_EXPERIMENT], STAGING_FOLDER)) &&
           may_be_same(values[TRIAL_FOLDER], trial->folder);
}

/* Retention may have freed an id before the one that the trial has, so all are tried. */
bool trial_find_id(struct workset *set, const char *cluster, struct trial_name *trial,
                   struct error *err)
{
    const char *ids[CANDIDATE_COUNT], *unused = NULL;
    if (!trial->experiment)
        return true;
    list_candidates(trial, ids, &set->arena);
    for (size_t i = 0; i < CANDIDATE_COUNT; i++) {
        struct entry *entry;
        if (!workset_get(set, &trial_kind, cluster, ids[i], &entry, err))
            return false;
        const struct record *known = &entry->record;
        if (history_is_empty(&known->history) && !known->damaged_part) {
            unused = !unused || text_equal(ids[i], trial->id) ? ids[i] : unused;
        } else if (is_same_trial(&known->history, trial)) {
            trial->id = ids[i];
            return true;
        }
    }
    trial->id = unused ? unused : ids[CANDIDATE_COUNT - 1];
    return true;
}

/* An exported conclusion says whose it is only by following the report that it overrules. */
static const struct report *naming_report(const struct batch *batch, size_t index)
{
    const struct report *report = &batch->reports[index];
    const bool follows = index && report->origin == ORIGIN_CONCLUSION &&
                         report[-1].kind == &trial_kind &&
                         values_equal(report[-1].values, report->values, FIELD_CLUSTER + 1);
    return follows ? report - 1 : report;
}

bool trial_place_report(struct workset *set, const struct batch *batch, size_t index,
                        struct report *placed, struct error *err)
{
    const struct value *names = naming_report(batch, index)->values;
    struct trial_name trial = {names[FIELD_ID].text, names[TRIAL_EXPERIMENT].text,
                               names[TRIAL_FOLDER].text};
    if (!trial_find_id(set, names[FIELD_CLUSTER].text, &trial, err))
        return false;
    const size_t size = TRIAL_FIELD_COUNT * sizeof *names;
    *placed = batch->reports[index];
    placed->values = memcpy(arena_alloc(&set->arena, size), placed->values, size);
    placed->values[FIELD_ID] = value_text(trial.id);
    return true;
}
