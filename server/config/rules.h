/* The rules that diagnose failures: ours, and those of --rules. */
#pragma once

#include "server/config/options.h"
#include "store/model/diagnosis/diagnosis.h"

bool rules_load(struct rulebook **rules, const struct options *options, struct error *err);
