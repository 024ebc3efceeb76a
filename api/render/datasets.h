/* What Ray Data adds to the whole of a record. Each writes members of its object. */
#pragma once

#include "api/render/detail.h"

bool add_operators(const struct detail *detail, const struct record *dataset, struct error *err);
bool add_operator_work(const struct detail *detail, const struct record *stage, struct error *err);
bool add_input_datasets(const struct detail *detail, const struct record *run, struct error *err);
