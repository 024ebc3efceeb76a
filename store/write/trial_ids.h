/* Tune's ids are unique only within an experiment. In a cluster, the first trial to come keeps its
 * id, one of another experiment gets ID@EXPERIMENT, and one of a namesake of that experiment gets a
 * hash of its folder's name too. For the store's own use. */
#pragma once

#include "store/model/progress/reporter.h"
#include "store/write/workset.h"

/* Gives `trial` the id under which it is stored, or will be. */
bool trial_find_id(struct workset *set, const char *cluster, struct trial_name *trial,
                   struct error *err);

/* A copy of one of the batch's reports on a trial, with that id. */
bool trial_place_report(struct workset *set, const struct batch *batch, size_t index,
                        struct report *placed, struct error *err);
