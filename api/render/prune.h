#pragma once

#include "store/base/json_writer.h"
#include "store/retention/prune.h"

/* What a prune removed, by kind. */
void render_prune(struct jw out, const struct prune *prune);
