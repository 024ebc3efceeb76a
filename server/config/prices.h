#pragma once

#include "api/http/call.h"
#include "server/config/options.h"

/* Reads --price. */
bool prices_parse(const struct options *options, struct prices *prices, struct arena *arena,
                  struct error *err);
